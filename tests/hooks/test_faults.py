"""On a bad day the agent is not locked out, the gate does not loop, and nothing passes silently."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.support import wheel
from tests.support.project import STILL_WRONG, TOTALS, WRONG, Project
from tests.wording.codes import phrase
from uv_gate.base.slots import Slot
from uv_gate.base.store import DAY, Store
from uv_gate.git import snapshot
from uv_gate.git.repository import Repository

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals or names")


def broken_turn(project, **options):
    chat = project.conversation(**options)
    chat.prompt()
    project.write(TOTALS, WRONG)
    return chat


@pytest.mark.parametrize(
    "text", ["", "not JSON", "[1]", '{"hook_event_name": 5}', "[" * 100_000], ids=len
)
def test_an_unreadable_payload_is_told_and_refuses_nothing(project, text):
    assert "not verified" in project.conversation().send_raw("PreToolUse", text).notice


def test_odd_but_readable_payloads(project, tmp_path):
    chat = project.conversation()
    assert chat.send_raw("Stop", '{"hook_event_name": "FromANewerClient"}') == {}
    for shape in (None, 7, ["pytest"], {"command": ["pytest"], "file_path": {}}):
        assert (chat.send("command", tool_input=shape), chat.send("edit", tool_input=shape)) == (
            {},
            {},
        )
    with_bom = "\ufeff" + json.dumps(chat.payload("command", tool_input={"command": "pytest"}))
    assert chat.send_raw("PreToolUse", with_bom).refusal
    assert "F821" in chat.edit("--fix.py", "print(undefined)\n").context

    chat.id = f"../../../../../../..{tmp_path}/escaped"
    chat.prompt()
    project.write(TOTALS, WRONG)
    chat.cwd = project / "deleted/meanwhile"
    reply = chat.stop(last_assistant_message=None, background_tasks=7, new={})
    assert reply.block_number == (1, 3)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
@posix_only
def test_uv_git_or_the_gate_missing(project, tmp_path):
    chat = broken_turn(project)
    chat.env["PATH"] = str(tmp_path)
    assert chat.stop().ran_nothing, "without uv the gate cannot start"

    (tmp_path / "uv").symlink_to(shutil.which("uv"))
    assert f"not verified: {phrase('git-cannot-start')}" in chat.stop().notice

    del chat.env["PATH"]
    wheel.edit(project / ".agents/gate", "verdict/runner.py", lambda text: f"{text}=======\n")
    assert "not verified" in chat.stop().notice
    assert chat.command("ls") == {}
    for command in ("check", "doctor"):
        done = project.gate(command)
        assert (done.returncode, "runner.py" in done.stdout + done.stderr) == (1, True)

    shutil.rmtree(project / ".agents/gate")
    done = project.run(*chat.launcher("PreToolUse"), stdin=json.dumps(chat.payload("command")))
    assert (done.returncode, done.stdout) == (0, "")
    assert "git restore .agents/gate" in project.gate("doctor").stderr


@posix_only
def test_a_tool_that_cannot_start_is_not_verified(project):
    chat = project.conversation()
    chat.prompt()
    project.write("data.txt", "1")
    ruff = project / ".venv/bin/ruff"
    ruff.rename(ruff.with_name("kept"))
    try:
        ruff.write_text("#!/no/such/interpreter\n")
        ruff.chmod(0o755)
        reasons = chat.stop().notice.not_verified
        for check in ("format", "lint"):
            assert reasons[check].startswith(phrase("tool-cannot-start"))
    finally:
        ruff.with_name("kept").replace(ruff)


@pytest.mark.slow
@pytest.mark.parametrize("junk", [b"\0junk", b'{"format": 2, "data": [1]}', b'{"format": 99}'])
def test_damaged_state_blocks_once_and_then_heals(project, junk):
    chat = broken_turn(project)
    assert chat.stop().block_number == (1, 3)
    for path in Store.open(project.root.resolve()).folder.rglob("*"):
        if path.is_file():
            path.chmod(0o600)
            path.write_bytes(junk)
    assert "test_discount" in chat.stop().notice
    chat.prompt()
    project.write(TOTALS, "print(undefined)\n")
    assert chat.stop().block_number == (1, 3)


@posix_only
def test_with_nowhere_to_keep_state_it_blocks_once_and_then_tells(project, tmp_path):
    from uv_gate.base.store import digest

    (tmp_path / "file").touch()
    (tmp_path / f"uv-gate-{digest(os.path.expanduser('~'))}").touch()
    project.env |= {"XDG_CACHE_HOME": str(tmp_path / "file"), "TMPDIR": str(tmp_path)}
    project.configure(skip=["tests"])
    chat = project.conversation()
    chat.prompt()
    project.write(TOTALS, "print(undefined)\n")
    assert chat.stop().block_number == (1, 1)
    assert "F821" in chat.stop().notice
    assert phrase("no-state") in project.gate("doctor").stdout


def test_old_state_is_pruned(project, state_folder):
    store = Store.open(project.root)
    slot = Slot("turns", int)
    slot.write(store, 1, "old")
    slot.write(store, 1, "new")
    gone = Store.open(project.root / "another checkout").folder
    for path in (slot.file(store, "old"), gone / "used", gone):
        os.utime(path, (time.time() - 30 * DAY,) * 2)
    store.prune()
    assert (slot.read(store, "old"), slot.read(store, "new"), gone.exists()) == (None, 1, False)


def test_two_conversations_keep_their_own_budgets(project):
    first, second = project.conversation(), project.conversation("codex")
    first.prompt()
    second.prompt()
    project.write(TOTALS, WRONG)
    assert first.stop().block_number == (1, 3)
    with ThreadPoolExecutor() as pool:
        numbers = list(pool.map(lambda chat: chat.stop().block_number, (first, second)))
    assert numbers == [(2, 3), (1, 3)]


HANG = """\
import os
import subprocess
import sys
from pathlib import Path


def test_hang():
    nap = [sys.executable, "-c", "import time; time.sleep(200)"]
    child = subprocess.Popen(nap, start_new_session=True)
    Path(os.environ["PIDS"]).write_text(f"{os.getpid()} {child.pid}")
    child.wait()
"""


def assert_ended(pids):
    for pid in map(int, pids.read_text().split()):
        for _ in range(100):
            if not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                break
            time.sleep(0.1)
        else:
            pytest.fail(f"process {pid} outlived the gate")


@pytest.mark.slow
def test_a_timeout_ends_the_whole_process_tree_and_is_told(project, tmp_path):
    assert project.gate("check").returncode == 0  # Warms the bytecode, so the test gets to start.
    project.env["PIDS"] = str(tmp_path / "pids")
    project.configure(timeout=4)
    chat = project.conversation()
    chat.prompt()
    project.write("tests/test_hang.py", HANG)
    reason = chat.stop().notice.not_verified["tests"]
    assert reason.startswith(phrase("timed-out"))
    assert "`timeout`" in reason
    assert phrase("hung-at", "tests/test_hang.py::test_hang") in reason
    assert_ended(tmp_path / "pids")

    chat.prompt()
    project.write("tests/test_first.py", "def test_it():\n    assert 1 / 0\n")
    assert "test_it: ZeroDivisionError" in chat.stop().block, "what failed before the hang is red"


@pytest.mark.slow
@posix_only
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_a_gate_killed_halfway_takes_its_tools_along_and_misses_nothing(project, tmp_path, name):
    pids = tmp_path / "pids"
    chat = broken_turn(project)
    project.write("tests/test_hang.py", HANG)
    env = os.environ | chat.env | {"PIDS": str(pids)}
    with subprocess.Popen(
        chat.launcher("Stop"),
        cwd=project.root,
        env=env,
        stdin=subprocess.PIPE,
        start_new_session=True,
    ) as hook:
        hook.stdin.write(json.dumps(chat.payload("stop")).encode())
        hook.stdin.close()
        while hook.poll() is None and not (pids.exists() and pids.read_text()):
            time.sleep(0.05)
        os.killpg(hook.pid, getattr(signal, name))
    assert_ended(pids)
    (project / "tests/test_hang.py").unlink()
    chat.prompt("What happened?")
    assert "test_discount" in chat.stop().notice


def test_tests_that_read_input_flood_or_leave_a_child(project):
    project.configure(pytest_args=["-s"])
    chat = project.conversation()
    chat.prompt()
    project.write(
        "tests/test_unruly.py",
        """\
        import subprocess
        import sys


        def test_input():
            input()


        def test_child():
            subprocess.Popen([sys.executable, "-c", "import time; time.sleep(1000)"])


        def test_flood():
            sys.stdout.buffer.write(b"\\xff\\x1b" * 25_000_000)
            raise ValueError("größer \\udcff")


        def test_long_word():
            raise ValueError("x" * 5_000_000)
        """,
    )
    reason = chat.stop().block
    assert "test_input: EOFError" in reason
    assert "test_long_word: ValueError: xxx" in reason
    assert "test_flood: ValueError: größer" in reason
    assert len(reason.encode()) < 4000


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_utf_8_in_an_ascii_locale(project):
    project.env |= {"LC_ALL": "POSIX", "LANG": "POSIX"}
    chat = project.conversation()
    chat.prompt()
    project.write(os.fsdecode(b"caf\xe9\n.txt"), "data")
    project.write("src/invoicing/größe.py", "print(undefined)\n")
    reason = chat.stop().block
    assert "src/invoicing/größe.py:1 F821" in reason


def snapshot_of(root):
    return snapshot.take(Repository.open(root)).id


@posix_only
def test_the_snapshot_sees_links_submodules_and_big_files_without_reading_them(project, tmp_path):
    library = Project(tmp_path / "library")
    library.write("a.txt", "1")
    library.commit()
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "lib")
    project.commit()
    objects = set(project.root.glob(".git/objects/*/*"))
    seen = [snapshot_of(project.root)]

    def is_new():
        seen.append(snapshot_of(project.root))
        return seen[-1] not in seen[:-1] and snapshot_of(project.root) == seen[-1]

    (project / "loop").symlink_to(".")
    (project / "dangling").symlink_to("nowhere")
    assert is_new()
    for content in ("2", "33"):
        project.write("lib/a.txt", content)
        assert is_new()
    with (project / "huge.bin").open("wb") as huge:
        huge.truncate(1 << 40)  # Sparse. Reading it would outlast any test run.
    assert is_new()
    (project / "huge.bin").unlink()
    (project / "README.md").unlink()
    project.write("README.md/now a folder", "")
    assert is_new()
    os.mkfifo(project / "pipe")
    project.write("src/invoicing/__pycache__/x.pyc", "")
    assert not is_new()
    assert set(project.root.glob(".git/objects/*/*")) == objects


@pytest.mark.slow
@pytest.mark.parametrize("operation", ["merge", "rebase"])
def test_a_merge_or_rebase_under_way(project, operation):
    project.git("switch", "-qc", "side")
    project.write(TOTALS, WRONG)
    project.commit()
    project.git("switch", "-q", "main")
    project.write(TOTALS, STILL_WRONG)
    project.commit()
    assert project.run("git", operation, "side").returncode == 1
    status = project.git("status")
    chat = project.conversation()
    chat.prompt()
    assert chat.stop().ran_nothing
    chat.prompt()
    project.write(TOTALS, WRONG)
    assert "test_discount" in chat.stop().block
    assert project.git("status") == status


@pytest.mark.parametrize("ignored", ["", "services/"], ids=["tracked", "ignored"])
def test_a_project_inside_a_larger_repository(project, tmp_path, ignored):
    outer = Project(tmp_path)
    skipped = shutil.ignore_patterns(".git", ".venv")
    inner = Project(shutil.copytree(project.root, tmp_path / "services/api", ignore=skipped))
    outer.write(".gitignore", ignored)
    outer.commit()
    inner.configure(skip=["tests"])
    chat = inner.conversation()
    chat.prompt()
    inner.write(TOTALS, "print(undefined)\n")
    assert f"\n  {TOTALS}:1 F821" in chat.stop().block
    chat.prompt("Interrupted")
    assert chat.stop().notice
    chat.prompt()
    outer.write("elsewhere.py", "")
    assert chat.stop().ran_nothing
