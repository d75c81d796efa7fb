"""Where there is no gate yet, `uv-gate check` runs the tests behind the fence."""

import pytest

from tests.support.project import Project
from tests.template.test_package import uv_gate

pytestmark = pytest.mark.slow


def test_a_test_that_meets_the_fence_is_not_red_and_the_way_on_is_named(
    template, tmp_path, service
):
    project = Project(tmp_path / "shop")
    project.write("requirements.txt", "pytest\n")
    connecting = f"socket.create_connection(('127.0.0.1', {service.port}))"
    project.write("tests/test_a.py", f"import socket\n\n\ndef test_a():\n    {connecting}\n")
    project.commit()
    said = uv_gate(template, project, "check").stdout
    assert said.summary == {"NOT VERIFIED": ["tests"]}
    assert "tests_may_use" in said
    assert service.calls == 0


def test_a_write_in_c_reaches_no_file_outside_the_copy(template, tmp_path, system_fence):
    project = Project(tmp_path / "shop")
    project.write("requirements.txt", "pytest\n")
    project.write("../rows", "rows")
    emptying = f"ctypes.CDLL(None).truncate({bytes(tmp_path / 'rows')!r}, 0)"
    project.write("tests/test_a.py", f"import ctypes\n\n\ndef test_a():\n    {emptying}\n")
    project.commit()
    assert uv_gate(template, project, "check").stdout.test_counts == [(1, 1, 0)]
    assert project.read("../rows") == "rows"
