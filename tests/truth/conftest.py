from tests.adoption.conftest import adopted, repository  # noqa: F401 - fixtures
from tests.everyday.conftest import harmless_turn  # noqa: F401 - a fixture


def reading(path, text):
    """A test that holds while the file has this text."""
    return (
        "from pathlib import Path\n\n\ndef test_reads() -> None:\n"
        f'    assert Path("{path}").read_text() == "{text}"\n'
    )
