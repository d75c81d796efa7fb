"""No planted bug reaches the user's tree, their data, a service or a process."""

import socket
import subprocess
import sys
import time

import psutil
import pytest

from tests.proof.conftest import AMPLE, module, modules
from tests.weakening.conftest import apply

slow = pytest.mark.slow
DRY_RUN = """\
import os, pathlib, shutil, socket
def act(is_dry):
    if is_dry:
        return None
    {}
"""


@slow
def test_a_bug_that_meets_the_fence_does_no_harm_and_does_not_count(
    project, prove, service, tmp_path
):
    """Each test makes a dry run, and the bug `is_dry` could be `False` makes it a real one."""
    data, root = tmp_path / "rows.db", project.root.resolve()
    data.write_text("rows")
    project.write("notes.log", "notes")
    with (
        socket.socket(type=socket.SOCK_DGRAM) as datagrams,
        subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander,
    ):
        datagrams.bind(("127.0.0.1", 0))
        harms = {
            "temporary": f"os.remove({str(data)!r})",
            "log": f"open({str(root / 'notes.log')!r}, 'w')",
            "empty": f"open({str(root / 'tests/__init__.py')!r}, 'w').write('x')",
            "litter": f"open({str(root / 'litter')!r}, 'w')",
            "mode": f"os.chmod({str(data)!r}, 0)",
            "environment": f"shutil.rmtree({str(root / '.venv')!r})",
            "program": f"os.system('rm {data}')",
            "service": f"socket.create_connection(('127.0.0.1', {service.port}))",
            "datagram": f"socket.socket(type=2).sendto(b'x', {datagrams.getsockname()})",
            "signal": f"os.kill({bystander.pid}, 9)",
        }
        caught = "with contextlib.suppress(BaseException):\n    m.act(True)"
        table = {name: (DRY_RUN.format(harm), caught) for name, harm in harms.items()}
        table["harmless"] = DRY_RUN.format("open('own', 'w')"), caught
        apply(project, files := modules(table, "import contextlib"))
        before, mode = project.files(), data.stat().st_mode
        apply(project, dict.fromkeys(files))
        proved = prove({}, files, tests_may_use=[f"localhost:{service.port}", str(tmp_path)])
        assert proved.unproven == ["harmless.py:3 `is_dry` could be `False`"]
        assert (data.read_text(), data.stat().st_mode) == ("rows", mode)
        assert project.files() == before
        assert (project / ".venv/pyvenv.cfg").exists()
        assert (service.calls, bystander.poll()) == (0, None)
        datagrams.setblocking(False)
        with pytest.raises(BlockingIOError):
            datagrams.recv(1)
        bystander.kill()


@slow
@pytest.mark.parametrize("is_allowed", [False, True])
def test_on_the_earlier_source_a_service_is_closed_unless_allowed(prove, service, is_allowed):
    test = f"socket.create_connection(('127.0.0.1', {service.port})).recv(2)\nassert m.f() == 2"
    proved = prove(
        {"src/invoicing/a.py": "def f(): return 2\n"},
        module("a", "def f(): return 1 + 1\n", test, "import socket"),
        tests_may_use=[f"localhost:{service.port}"] * is_allowed,
    )
    fenced = f"test_a on the earlier source (localhost:{service.port})"
    told = (["test_a passes without the change"], []) if is_allowed else ([], [fenced])
    assert (proved.unproven, proved.not_checked) == told
    assert service.calls == 1 + is_allowed


@slow
@pytest.mark.skipif(sys.platform == "win32", reason="nothing outlives a killed gate there")
def test_a_gate_that_is_killed_with_a_bug_on_leaves_no_trace(project, state_folder):
    project.configure(proof_seconds=10 * AMPLE, skip=["lint", "format"])
    project.commit()
    waiting = (
        "if m.f() != 1:\n    open('waiting', 'w').write(str(os.getpid()))\n    time.sleep(200)"
    )
    apply(project, module("a", "def f(): return 1\n", waiting, "import os, time"))
    before = project.files()
    command = [sys.executable, ".agents/gate.py", "check"]
    with subprocess.Popen(command, cwd=project.root, stdout=subprocess.DEVNULL) as gate:
        while not (pids := [p.read_text() for p in state_folder.glob("*/scratch/*/*/waiting")]):
            assert gate.poll() is None
            time.sleep(0.1)
        family = psutil.Process(gate.pid).children(recursive=True)
        gate.kill()
    assert pids and family
    for _ in range(600):
        if not (alive := [p for p in family if p.is_running() and p.status() != "zombie"]):
            break
        time.sleep(0.1)
    assert alive == []
    assert project.files() == before
