import pytest

from tests.adoption.conftest import adopted, repository  # noqa: F401 - fixtures
from tests.fence.conftest import postgres, service  # noqa: F401 - fixtures
from tests.support.project import RIGHT, TOTALS
from tests.weakening.conftest import real_turn  # noqa: F401 - a fixture


@pytest.fixture
def harmless_turn():
    """Call it with a project for the reply to a turn that breaks nothing."""

    def take(project, chat=None):
        chat = chat or project.conversation()
        chat.prompt()
        (chat.cwd / TOTALS).write_text(f"# In turn {chat.turn}.\n{RIGHT}")
        return chat.stop()

    return take
