import pytest

from tests.adoption.conftest import repository  # noqa: F401 - a fixture
from tests.fence.servers import Listener, postgres_in_a_temporary_folder
from tests.plan.conftest import shop  # noqa: F401 - a fixture


@pytest.fixture
def service():
    with Listener() as listener:
        yield listener


@pytest.fixture
def postgres():
    with postgres_in_a_temporary_folder() as server:
        yield server
