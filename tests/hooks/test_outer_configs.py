"""A config outside the repository is in no diff, so the gate tells of its change."""

import pytest

from tests.support.project import RIGHT, TOTALS
from tests.wording.codes import values_in

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("path", ["../pytest.ini", "../configs/mypy/config"])
def test_a_change_is_told_once_also_after_an_interruption(project, path):
    chat = project.conversation()
    file = (project / path).resolve()
    chat.env["XDG_CONFIG_HOME"] = str((project / "../configs").resolve())
    chat.prompt()
    project.write(path, "[mypy]\nignore_errors = true\n")
    chat.prompt()
    assert values_in("outer-config", chat.stop().notice) == [str(file)]
    assert chat.stop().ran_nothing


def test_a_green_result_is_not_reused_after_a_change(project):
    project.configure(pytest_args=["--confcutdir=.."], proof_seconds=0)
    project.write("../conftest.py", "")
    chat = project.conversation()
    chat.prompt()
    project.write(TOTALS, f"# Harmless.\n{RIGHT}")
    assert project.gate("check", "--changed").returncode == 0
    project.write("../conftest.py", "def pytest_runtest_call():\n    raise ValueError\n")
    assert "test_discount" in chat.stop().block
