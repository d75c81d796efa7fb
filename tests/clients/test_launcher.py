"""The user's variables for uv, and the old uv that cloud agents ship."""

import pytest

from tests.support import programs
from tests.support.project import RIGHT, TOTALS, WRONG
from tests.wording.codes import phrase


def test_a_missing_env_file_stops_no_launcher_but_codexs_which_says_so(project):
    project.env["UV_ENV_FILE"] = ".env"
    chat, codex = project.conversation(), project.conversation("codex")
    chat.prompt()
    project.write(TOTALS, WRONG)
    assert "test_discount" in chat.stop().block
    assert chat.send_raw("SessionStart", "{}", index=2) == {}
    assert phrase("uv-cannot-start") in codex.send_raw("SessionStart", "{}", index=2).notice
    project.write(".env", "")
    assert codex.send_raw("SessionStart", "{}", index=2) == {}


def test_the_tests_get_that_file_as_they_do_from_uv_run(project):
    project.env["UV_ENV_FILE"] = ".env"
    project.write(".env", "RATE=7\n")
    chat = project.conversation()
    chat.cwd = project / "src"
    chat.prompt()
    project.write(
        "tests/test_rate.py",
        'import os\n\n\ndef test_it() -> None:\n    assert os.environ["RATE"]\n',
    )
    assert chat.stop().is_green


@pytest.mark.slow
def test_an_old_python_hands_over(project):
    done = project.gate("log", UV_PYTHON=programs.python_at("3.10"))
    assert (done.returncode, phrase("no-turns") in done.stdout) == (0, True), done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("gate_script", ["python", "bash"])
def test_uv_0_7_checks_the_turn_and_is_never_sent_to_relock(invoicing, tmp_path, gate_script):
    project = invoicing(gate_script=gate_script, description="For an old uv")
    lock = project.read("uv.lock")
    project.env["PATH"] = programs.path_starting_with(programs.tool("uv-0.7").parent)
    project.env["UV_CACHE_DIR"] = str(programs.CACHE / "uv-0.7-cache")
    chat = project.conversation()
    assert gate_script == "bash" or phrase("uv-too-old", "0.9.17") in chat.start()["systemMessage"]
    chat.prompt()
    project.write(TOTALS, WRONG)
    assert "test_discount" in (reason := chat.stop().block)
    assert "uv lock" not in reason
    project.write(TOTALS, f"# Mended.\n{RIGHT}")
    reply = chat.stop()
    assert "decision" not in reply
    assert "0.9.17" in f"{reply} {reply.receipt}"
    assert project.read("uv.lock") == lock
