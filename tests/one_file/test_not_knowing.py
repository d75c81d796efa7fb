"""A one-file gate is neither green nor silent over what it could not check."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest

from tests.one_file.commands import CHECK, run
from tests.one_file.test_rendered import SCRIPTS
from tests.support.project import TEST_TOTALS, TOTALS, WRONG
from tests.wording.codes import phrase

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("gate_script", SCRIPTS)]
CONFLICT = "<<<<<<< before updating\nmine\n=======\ntheirs\n>>>>>>> after updating\n"
HANGING = """\
import time
from pathlib import Path


def test_hangs() -> None:
    Path("../hanging").touch()
    time.sleep(600)
"""


@pytest.fixture
def chat(gated):
    (gated / "../hanging").unlink(missing_ok=True)
    chat = gated.conversation()
    chat.prompt()
    return chat


def test_what_an_update_left_unmerged_is_red(gated, gate_script):
    gated.append(".claude/settings.json", CONFLICT)
    gated.append("AGENTS.md", CONFLICT)
    gated.write(".codex/hooks.json.rej", "A change that did not apply\n")
    done = run(gated, CHECK[gate_script])
    assert (done.returncode, done.stdout.last_line.summary) == (1, {"RED": ["conflicts"]})
    for path in (".claude/settings.json:", "AGENTS.md:", ".codex/hooks.json.rej"):
        assert path in done.stdout


@pytest.mark.skipif(sys.platform == "win32", reason="it builds a PATH out of symbolic links")
def test_a_script_that_cannot_start_is_told(gated, gate_script, chat, tmp_path):
    sent = json.dumps(chat.payload("stop"))
    assert chat.send_raw("Stop", sent, index=1) == {}
    gated.replace(SCRIPTS[gate_script], "\n\n", f"\n{CONFLICT}")
    assert phrase("script-cannot-start") in chat.send_raw("Stop", sent, index=1).notice
    gated.git("restore", ".")
    for name in ("git", "grep"):
        (tmp_path / name).symlink_to(shutil.which(name))
    chat.env["PATH"] = str(tmp_path)
    assert phrase("script-cannot-start") in chat.send_raw("Stop", sent, index=1).notice


def test_an_exit_before_any_test_is_red_and_a_very_quiet_run_is_green(gated, chat):
    gated.write("tests/conftest.py", "import sys\n\nsys.exit(0)\n")
    assert phrase("exit-before-summary") in chat.stop().block
    (gated / "tests/conftest.py").unlink()
    gated.append("pyproject.toml", 'addopts = "-q"\n')
    assert chat.stop().receipt.tests == {"ran": 2}


def test_tests_may_go_only_with_the_last_of_the_code(gated, chat):
    for path in (TEST_TOTALS, "tests/test_greet.py", TOTALS):
        (gated / path).unlink()
    assert "no tests ran" in chat.stop().block
    gated.write("src/invoicing/__init__.py", "")
    assert chat.stop().receipt.tests == {"ran": 0}


def test_a_page_that_code_reads_is_checked(gated):
    gated.write("GREETING.md", "Hello")
    gated.write(
        "tests/test_page.py",
        """\
        from pathlib import Path


        def test_page() -> None:
            assert Path("GREETING.md").read_text() == "Hello"
        """,
    )
    chat = gated.conversation()
    chat.prompt()
    gated.write("GREETING.md", "Bye")
    assert "test_page" in chat.stop().block


def test_where_git_cannot_add_every_turn_is_checked(gated):
    gated.git("config", "filter.broken.clean", "false")
    gated.git("config", "filter.broken.required", "true")
    gated.append(".gitattributes", "*.bin filter=broken\n")
    gated.write("model.bin", "Weights")
    chat = gated.conversation()
    chat.prompt()
    assert "`git add --all`" in chat.stop().receipt
    chat.prompt()
    gated.write(TOTALS, WRONG)
    assert "test_discount" in chat.stop().block


def test_a_temp_folder_that_cannot_be_made_is_told(gated, chat):
    chat.env |= dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(gated / "README.md/tmp"))
    assert phrase("no-temp-folder") in chat.stop().notice


def test_a_hanging_test_is_ended_and_a_question_does_not_start_it_again(gated, gate_script, chat):
    script = gated.read(SCRIPTS[gate_script])
    gated.write(SCRIPTS[gate_script], re.sub(r"(seconds ?= ?)300", r"\g<1>8", script).encode())
    gated.write("tests/test_hangs.py", HANGING)
    assert phrase("ended-after", 8) in chat.stop().notice
    chat.prompt("Why?")
    assert chat.stop().ran_nothing


@pytest.mark.skipif(sys.platform == "win32", reason="it ends a process group")
def test_a_stop_that_the_client_cut_off_is_told_and_not_repeated(gated, chat):
    gated.write("tests/test_hangs.py", HANGING)
    env = os.environ | gated.env | chat.env
    with subprocess.Popen(
        chat.launcher("Stop"), cwd=gated.root, env=env, stdin=subprocess.PIPE
    ) as hook:
        hook.stdin.write(json.dumps(chat.payload("stop")).encode())
        hook.stdin.close()
        while hook.poll() is None and not (gated / "../hanging").exists():
            time.sleep(0.1)
        for process in psutil.Process(hook.pid).children(recursive=True):
            process.send_signal(signal.SIGKILL)
    assert phrase("cut-off") in chat.prompt("Why?").notice
    assert chat.stop().ran_nothing


def test_a_process_that_a_test_left_is_not_waited_for(gated, chat, tmp_path):
    chat.env["PID_FILE"] = str(tmp_path / "pid")
    gated.write(
        "conftest.py",
        """\
        import os
        import subprocess
        import sys
        from pathlib import Path


        def pytest_unconfigure() -> None:
            left = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(200)"])
            Path(os.environ["PID_FILE"]).write_text(str(left.pid))
        """,
    )
    assert chat.stop().is_green
    left = psutil.Process(int((tmp_path / "pid").read_text()))
    assert left.status() != psutil.STATUS_ZOMBIE
    left.kill()


def test_the_checks_do_not_get_what_gemini_loaded(gated, chat):
    gated.write(".env", b'\xef\xbb\xbfexport SHOP_DB="dev.db"\r\nSHOP_MODE=live\r\n')
    gated.write(
        "tests/test_variables.py",
        """\
        import os


        def test_variables() -> None:
            assert (os.getenv("SHOP_DB"), os.getenv("SHOP_MODE")) == (None, "test")
        """,
    )
    chat.env |= {"GEMINI_PROJECT_DIR": str(gated.root), "SHOP_DB": "dev.db", "SHOP_MODE": "test"}
    assert chat.stop().is_green
