import pytest

from tests.adoption.conftest import repository  # noqa: F401 - a fixture
from tests.fence.servers import Listener, postgres_in_a_temporary_folder
from tests.plan.conftest import shop  # noqa: F401 - a fixture
from uv_gate.base.store import Store
from uv_gate.fence import system


@pytest.fixture
def service():
    with Listener() as listener:
        yield listener


@pytest.fixture
def postgres():
    with postgres_in_a_temporary_folder() as server:
        yield server


@pytest.fixture
def system_fence(tmp_path):
    if why := system.why_down(Store.open(tmp_path), is_offline=True):
        pytest.skip(f"the system's fence does not come up here: {why}")
