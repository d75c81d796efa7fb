"""The system's fence stops what no audit hook sees, and without it no bug is planted."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.mutation.conftest import AMPLE, module
from tests.support.confined import WITHOUT_LANDLOCK
from tests.support.project import apply
from tests.wording.codes import phrase
from uv_gate.fence import confine

pytestmark = pytest.mark.usefixtures("system_fence")
slow = pytest.mark.slow
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it is about Landlock")
NOBODY = 65534
WAYS = """
import ctypes, os, socket, subprocess, sys
own, other, port = sys.argv[1:]
ways = {
    "own file": lambda: open(f"{own}/a", "w").close(),
    "own move": lambda: (os.mkdir(f"{own}/d"), os.rename(f"{own}/a", f"{own}/d/a")),
    "write": lambda: open(f"{other}/rows", "a"),
    "in C": lambda: 1 / bool(ctypes.CDLL(None).open(f"{other}/rows".encode(), 1) + 1),
    "truncate": lambda: os.truncate(f"{other}/rows", 0),
    "create": lambda: open(f"{other}/new", "w"),
    "link": lambda: os.link(f"{other}/rows", f"{own}/twin"),
    "symlink": lambda: (os.symlink(f"{other}/rows", f"{own}/to"), open(f"{own}/to", "w")),
    "child": lambda: subprocess.run(["rm", f"{other}/rows"], check=True),
    "connect": lambda: socket.create_connection(("127.0.0.1", int(port))),
}
for name, way in ways.items():
    try:
        way()
        print(name)
    except Exception:
        pass
"""


@on_linux
@pytest.mark.parametrize("user", ["root", "ordinary"])
def test_a_confined_process_writes_only_in_its_own_folder(user):
    is_root = os.geteuid() == 0
    if user == "root" and not is_root:
        pytest.skip("the tests do not run as root")
    # The usual Python may lie in root's home, which nobody else can enter.
    uid, python = (
        (NOBODY, "/usr/bin/python3") if is_root and user != "root" else (None, sys.executable)
    )
    if not os.path.exists(python):
        pytest.skip("there is no Python here that an ordinary user can run")
    with tempfile.TemporaryDirectory() as top, socket.create_server(("127.0.0.1", 0)) as server:
        own, other = Path(top, "own"), Path(top, "other")
        own.mkdir(), other.mkdir()
        (other / "rows").write_text("rows")
        script = shutil.copy(confine.__file__, top)
        for path in (top, own, other, other / "rows", script):
            os.chmod(path, 0o777)
        policy = {"writable": [str(own)], "is_offline": True, "forbidden": str(other / "rows")}
        policy["success"] = str(own / "success")
        ways = [python, "-c", WAYS, own, other, str(server.getsockname()[1])]
        command = [python, "-IS", script, json.dumps(policy), *ways]
        done = subprocess.run(command, user=uid, capture_output=True, text=True, check=True)
        assert done.stdout.splitlines() == ["own file", "own move"]
        assert [(file.name, file.read_text()) for file in other.iterdir()] == [("rows", "rows")]


SOCKETS = """
import asyncio, socket, sys
path, tcp, udp = sys.argv[1:]
ways = {
    "event loop": lambda: asyncio.run(asyncio.sleep(0)),
    "unix": lambda: socket.socket(socket.AF_UNIX).connect(path),
    "tcp": lambda: socket.create_connection(("127.0.0.1", int(tcp))),
    "udp": lambda: socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", ("127.0.0.1", int(udp))),
}
for name, way in ways.items():
    try:
        way()
        print(name)
    except PermissionError:
        pass
"""
ON_AN_OLDER_KERNEL = """
import runpy, sys
main = runpy.run_path(sys.argv.pop(1))["main"]
abi = min(int(sys.argv.pop(1)), main.__globals__["landlock_abi"]())
main.__globals__["landlock_abi"] = lambda: abi
main()
"""


@on_linux
@pytest.mark.parametrize(
    ("abi", "is_offline", "possible"),
    [
        (3, True, []),
        *((abi, True, ["event loop"]) for abi in (4, 8, 9, 10)),
        (4, False, ["event loop", "unix", "tcp", "udp"]),
    ],
)
def test_an_offline_run_reaches_no_socket_on_any_kernel_or_does_not_start(
    abi, is_offline, possible
):
    with (
        tempfile.TemporaryDirectory() as top,
        socket.socket(socket.AF_UNIX) as unix,
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
    ):
        unix.bind(f"{top}/database"), unix.listen(), udp.bind(("127.0.0.1", 0))
        Path(top, "own").mkdir(), Path(top, "rows").touch()
        policy = {"writable": [f"{top}/own"], "is_offline": is_offline, "forbidden": f"{top}/rows"}
        policy["success"] = f"{top}/own/success"
        ports = [str(server.getsockname()[1]) for server in (tcp, udp)]
        fence = [sys.executable, "-c", ON_AN_OLDER_KERNEL, confine.__file__, str(abi)]
        ways = [sys.executable, "-c", SOCKETS, f"{top}/database", *ports]
        command = [*fence, json.dumps(policy), *ways]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.stdout.splitlines() == possible, done.stderr
        assert os.path.exists(policy["success"]) == bool(possible)


def test_a_fence_that_lets_a_write_through_starts_nothing(tmp_path):
    (tmp_path / "rows").touch()
    policy = {"writable": [str(tmp_path)], "is_offline": False, "forbidden": str(tmp_path / "rows")}
    policy["success"] = str(tmp_path / "success")
    command = [
        sys.executable,
        confine.__file__,
        json.dumps(policy),
        sys.executable,
        "-c",
        "print(1)",
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.stdout, done.stderr.strip()) == ("", "it let a write through")
    assert not (tmp_path / "success").exists()


STORE = """\
import duckdb, os, subprocess, sys
def replace(path=None):
    target = path if path else os.environ["ORDERS"]
    with duckdb.connect(target) as db:
        db.execute("create or replace table orders as select 1")
def export(is_dry):
    code = "import duckdb; duckdb.sql(\\"copy (select 1) to 'data/sales.csv'\\")"
    if is_dry:
        return
    subprocess.run([sys.executable, "-c", code], check=True)
"""


@pytest.fixture
def real_data(project, tmp_path):
    """A folder outside the project, to which `data` in it is a link."""
    (tmp_path / "sales.csv").write_text("precious")
    project.append(".gitignore", "/data\n")
    (project / "data").symlink_to(tmp_path)
    project.env["ORDERS"] = str(tmp_path / "orders.duckdb")
    skip = ["lint", "format", "imports"]  # The project does not declare DuckDB.
    project.configure(proof_seconds=AMPLE, skip=skip, test_packages=["duckdb"])
    return tmp_path


@slow
@pytest.mark.parametrize("options", [[], ["-n", "2"]], ids=["plain", "xdist"])
def test_a_planted_bug_reaches_no_real_file_through_duckdb_or_a_child(project, real_data, options):
    project.configure(pytest_args=options, test_packages=["duckdb", "pytest-xdist"])
    chat = project.conversation()
    chat.prompt()
    test = "m.replace(tempfile.mkdtemp() + '/t.duckdb')\nm.export(True)"
    apply(project, module("store", STORE, test, "import tempfile"))
    assert "planted bug" in chat.stop().receipt
    assert [(f.name, f.read_text()) for f in real_data.iterdir()] == [("sales.csv", "precious")]


CHECK_AS_ON_AN_OLDER_KERNEL = """
import os, sys
from uv_gate import commands
from uv_gate.fence import confine
abi = int(sys.argv.pop(1))
confine.landlock_abi = lambda: abi
commands.main(os.getcwd())
"""


@slow
@on_linux
@pytest.mark.parametrize(("abi", "is_named"), [(5, True), (6, False)])
def test_compiled_code_beside_a_planted_bug_is_named_if_it_could_signal(project, abi, is_named):
    project.configure(proof_seconds=AMPLE, skip=["lint", "format", "imports"])
    project.configure(test_packages=["markupsafe"])
    project.commit()
    source = "import markupsafe\ndef is_short(text):\n    return len(markupsafe.escape(text)) < 3\n"
    apply(project, module("text", source, "assert m.is_short('a')"))
    done = project.run(sys.executable, "-c", CHECK_AS_ON_AN_OLDER_KERNEL, str(abi), "check")
    assert "planted bug" in done.stdout, done.stderr
    assert (phrase("unseen-in-a-copy", "markupsafe") in done.stdout) == is_named


@slow
@pytest.mark.parametrize("options", [[], ["-n", "2"]], ids=["plain", "xdist"])
def test_an_earlier_test_that_overwrote_a_real_file_in_c_is_not_held_against_the_fix(
    project, real_data, options
):
    project.configure(pytest_args=options, test_packages=["duckdb", "pytest-xdist"])
    test = (
        "import duckdb\ndef test_export(tmp_path):\n    duckdb.sql(f\"copy (select 1) to '{}'\")\n"
    )
    project.write("tests/test_export.py", test.format(real_data / "sales.csv"))
    chat = project.conversation()
    chat.prompt()
    project.write("tests/test_export.py", test.format("{tmp_path}/sales.csv"))
    reply = chat.stop()
    assert reply.is_green
    assert f"Not checked: {phrase('earlier-tests-fenced', '')}" in reply.receipt
    assert (real_data / "sales.csv").read_text() == "precious"


@slow
@on_linux
def test_without_the_systems_fence_no_bug_is_planted_and_the_hook_still_guards(project):
    project.write("../rows", "rows")
    removing = f"import os\ndef test_it():\n    os.remove({str(project / '../rows')!r})\n"
    project.write("tests/test_rows.py", removing)
    project.configure(proof_seconds=AMPLE, skip=["lint", "format"])
    project.commit()
    chat = project.conversation(shell=(*WITHOUT_LANDLOCK, "sh", "-c"))
    chat.prompt()
    project.write("tests/test_rows.py", "import os\ndef test_it():\n    os.getcwd()\n")
    apply(project, module("fee", "def fee(n): return n * 2\n", "assert m.fee(1)"))
    reply = chat.stop()
    assert reply.is_green
    assert f"Not checked: {phrase('no-system-fence')}" in reply.receipt
    assert project.read("../rows") == "rows"
    doctor = project.run(*WITHOUT_LANDLOCK, "uv", "run", "-q", ".agents/gate.py", "doctor")
    assert f"note  {phrase('no-bug-here')}" in doctor.stdout
