"""No planted bug reaches the user's tree, their data, a service or a process."""

import socket
import subprocess
import sys
import time

import psutil
import pytest

from tests.mutation.conftest import AMPLE, module, modules
from tests.support.project import apply
from tests.wording.codes import phrase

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
        assert f"src/invoicing/harmless.py:3 {phrase('could-be', 'is_dry', False)}" in proved.missed
        assert not any("caught" in each and not each.startswith("0 ") for each in proved.counted)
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
    fenced = phrase("fenced-on-earlier-source", "test_a", f"localhost:{service.port}")
    told = ([phrase("passes-without-the-change", "test_a")], []) if is_allowed else ([], [fenced])
    assert (proved.unproven, proved.not_checked[1:]) == told
    reason = phrase("no-test-passed-in-a-copy")
    assert proved.not_checked[0] == phrase("bugs-not-planted", "`f`", reason)
    assert service.calls == 1 + is_allowed


@slow
@pytest.mark.skipif(sys.platform == "win32", reason="nothing outlives a killed gate there")
def test_a_gate_that_is_killed_with_a_bug_on_leaves_no_trace(project, state_folder, system_fence):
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


@slow
def test_a_process_with_a_session_of_its_own_does_not_outlive_proof(prove, tmp_path):
    source = f"""\
        import subprocess, sys
        def start():
            code = "import time; time.sleep(200) # {tmp_path}"
            return subprocess.Popen([sys.executable, "-c", code], start_new_session=True)
        def finish(worker):
            worker.kill()
            worker.wait(0.5)
        """
    test = "m.finish(worker := m.start())\nassert worker.returncode"
    assert prove({}, module("worker", source, test)).counted == ["2 of 2 planted bugs caught"]
    commands = [" ".join(each.info["cmdline"] or ()) for each in psutil.process_iter(["cmdline"])]
    assert not [command for command in commands if str(tmp_path) in command]


@slow
def test_a_run_that_proofs_time_cuts_short_ends_with_its_teardown(prove, service):
    """The fixture tells a server when it begins and when it ends, and is slower than proof."""
    conftest = f"""\
        import socket, time, pytest
        @pytest.fixture(scope="session", autouse=True)
        def database():
            socket.create_connection(("127.0.0.1", {service.port})).recv(2)
            time.sleep(3)
            yield
            socket.create_connection(("127.0.0.1", {service.port})).recv(2)
        """
    before = {"conftest.py": conftest, "src/invoicing/a.py": "def f(): return 1\n"}
    after = module("a", "def f(): return 2\n", "assert m.f() == 2")
    proved = prove(before, after, tests_may_use=[f"localhost:{service.port}"], proof_seconds=2.5)
    assert phrase("proof-out-of-time") in proved.counted
    assert service.calls in (2, 4), "each set-up has its teardown"


@slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a limit on memory")
def test_a_bug_that_asks_for_much_memory_does_not_get_it(prove):
    source = """\
        import mmap
        def reserve(is_small):
            size = 1 if is_small else 2 << 30
            mmap.mmap(-1, size, mmap.MAP_PRIVATE).close()  # pragma: no mutate
        """
    proved = prove({}, module("big", source, "m.reserve(True)"))
    assert proved.counted == ["1 of 1 planted bug caught"]
