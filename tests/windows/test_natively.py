"""The gate on Windows, in a checkout with CRLF whose path has an accent."""

import os
import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.project import RIGHT, TEST, TEST_TOTALS, TOTALS, WRONG, Conversation, Project
from tests.windows import projects
from tests.wording.codes import phrase

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="test_under_wine.py runs these")


class Chat(Conversation):
    def launcher(self, event, index=0):
        """With no shell: Wine's git has no sh."""
        return shlex.split(self.entries(event)[index]["command"].removesuffix("; exit 0"))


class Checkout(Project):
    def write(self, path, content):
        text = content if isinstance(content, str) else content.decode()
        super().write(path, text.replace("\r\n", "\n").replace("\n", "\r\n").encode())

    def turn(self):
        chat = Chat(self, "claude")
        assert chat.prompt() == {}
        return chat


@pytest.fixture(scope="module")
def rendered(request, tmp_path_factory):
    if given := os.environ.get(projects.VARIABLE):
        return Path(given)
    return projects.render_both(request.getfixturevalue("template"), tmp_path_factory.mktemp("r"))


def checked_out(source, folder):
    root = folder / "José Müller" / "shop"
    shutil.copytree(source, root)
    project = Checkout(root, {"XDG_CACHE_HOME": str(folder.parent / "c")})
    project.git("init", "-qb", "main")
    project.git("config", "core.autocrlf", "true")
    return project


@pytest.fixture(scope="module")
def pristine(rendered, tmp_path_factory):
    project = checked_out(rendered / "new", tmp_path_factory.mktemp("new"))
    project.write(TOTALS, RIGHT)
    project.write(TEST_TOTALS, TEST)
    project.configure(proof_seconds=0)
    project.run("uv", "sync", "-q", check=True)
    project.commit()
    project.git("tag", "start")
    return project


@pytest.fixture
def new(pristine):
    pristine.git("reset", "-q", "--hard", "start")
    pristine.git("clean", "-qfd")
    return pristine


def test_the_worked_run(new):
    new.run("uv", "run", "pytest", "-q", check=True)
    chat = new.turn()
    pip = r".venv\Scripts\pip.exe install httpx"
    assert "uv add httpx" in chat.command(pip, tool_name="PowerShell").refusal
    assert "F821" in chat.edit(TOTALS, RIGHT.replace("price *", "prize *")).context
    new.write(TOTALS, WRONG)
    assert "test_discount" in chat.stop().block
    new.write(TOTALS, f"# Mended.\n{RIGHT}")
    reply = chat.stop()
    assert reply.receipt == "Gate green: 2 tests, types, lint, format, lock."
    assert (phrase("non-ascii-path") in str(reply)) == (sys.version_info < (3, 13))


def test_git_bashs_path_leads_the_redirect(new, tmp_path):
    chat, (drive, rest) = new.turn(), tmp_path.as_posix().split(":")
    assert chat.command(f"cd '/{drive.lower()}{rest}' && python tool.py") == {}
    assert chat.command("python tool.py").refusal


def test_adoption_and_the_fence(rendered, tmp_path):
    project = checked_out(rendered / "old", tmp_path)
    project.write("dev.db", "rows")
    project.write("test_db.py", "def test_db():\n    assert open('dev.db', 'w')\n")
    project.commit()
    done = project.gate("adopt")
    assert (done.returncode, project.read("dev.db")) == (1, "rows"), done.stdout + done.stderr
    assert 'tests_may_use = ["dev.db"]' in done.stdout, done.stdout
    (project / "test_db.py").unlink()
    assert (done := project.gate("adopt")).returncode == 0, done.stdout
    chat = project.turn()
    project.replace("shop.py", "* 2", "* 3")
    assert "test_double" in (reason := chat.stop().block)
    assert "undefined" not in reason


def test_the_quick_look_and_the_full_check_behind_it(new):
    new.configure(select_tests="always", extra_checks=['python -c "exit(7)"'])
    new.write("tests/conftest.py", "import platform\n\nSYSTEM = platform.win32_ver()\n")
    new.commit()
    chat = new.turn()
    new.replace(TOTALS, "quantity * price", "price * quantity")
    assert chat.stop().receipt.startswith("Gate green so far:")
    new.wait_for_the_full_check()
    assert "exit(7)" in str(chat.prompt())


def test_no_bug_is_planted_without_the_systems_fence(new):
    new.configure(proof_seconds=120)
    chat = new.turn()
    new.write("src/invoicing/pay.py", "def fee(amount: int) -> int:\n    return amount // 50\n")
    test = "def test_fee() -> None:\n    assert fee(500) is not None\n"
    new.write("tests/test_pay.py", f"from invoicing.pay import fee\n\n\n{test}")
    assert chat.stop().receipt.not_checked[0].startswith(phrase("no-system-fence"))


@pytest.mark.parametrize("ending", ["assert not port", "time.sleep(999)"])
def test_neither_a_failure_nor_a_timeout_leaves_a_server_running(new, ending):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    serving = (
        f"import socket, time; s = socket.create_server(('127.0.0.1', {port})); print(flush=True); "
    )
    new.configure(timeout=20, skip=["lint", "format", "types"])
    chat = new.turn()
    new.write(
        "tests/test_server.py",
        f"import subprocess, sys, time\ndef test_server(port={port}):\n"
        f"    words = [sys.executable, '-c', {serving + 'time.sleep(999)'!r}]\n"
        f"    subprocess.Popen(words, stdout=subprocess.PIPE).stdout.readline()\n    {ending}\n",
    )
    assert "test_server" in str(chat.stop())
    with pytest.raises(OSError):
        socket.create_connection(("127.0.0.1", port), timeout=5)


def test_restore(new):
    new.write(TOTALS, f"# Mine.\n{RIGHT}")
    mine, chat = (new / TOTALS).read_bytes(), new.turn()
    chat.command(f"git checkout {TOTALS}")
    new.git("checkout", TOTALS)
    assert f"restore {TOTALS}" in chat.stop().notice
    assert new.gate("restore", TOTALS).returncode == 0
    assert (new / TOTALS).read_bytes() == mine
    assert new.git("status", "--porcelain").split() == ["M", TOTALS]


def test_a_rename_by_letter_case_alone(new):
    def rename(to):
        """In two steps: in one, Wine leaves the name as it was."""
        (new / TOTALS).rename(new / "moving").rename(new / to)

    chat = new.turn()
    rename("src/invoicing/Totals.py")
    try:
        assert "invoicing.totals" in chat.stop().block
    finally:
        rename(TOTALS)


def test_a_missing_program_is_not_verified(new):
    new.configure(extra_checks=["no-such-program --check"])
    chat = new.turn()
    new.write("notes.txt", "A change")
    assert phrase("could-not-start") in chat.stop().notice


def test_a_venv_that_is_held_open_and_outdated_stays_whole(new):
    before = sorted(path.name for path in (new / ".venv/Scripts").iterdir())
    with subprocess.Popen([new / ".venv/Scripts/ty.exe", "server"], stdin=subprocess.PIPE):
        chat = new.turn()
        new.replace("pyproject.toml", '"ty>=', '# "ty>=')
        new.run("uv", "lock", "-q", check=True)
        new.write(TOTALS, WRONG)
        assert "test_discount" in chat.stop().block
    assert sorted(path.name for path in (new / ".venv/Scripts").iterdir()) == before
