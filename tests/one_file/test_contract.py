"""What all three gates promise, through the hook lines that their projects register."""

import json
import os
import re
import subprocess

import pytest

from tests.one_file.commands import CHECK, run
from tests.support.project import RIGHT, STILL_WRONG, TOTALS, WRONG, RunCounter
from tests.support.rendering import remove
from tests.wording.codes import phrase

pytestmark = pytest.mark.parametrize("gate_script", ["python", "bash", "powershell"])


def broken_in_a_turn(gated):
    """The conversation, after the agent has committed a wrong fix."""
    chat = gated.conversation()
    chat.prompt()
    gated.write(TOTALS, STILL_WRONG)
    gated.commit()
    return chat


@pytest.mark.slow
def test_a_question_about_red_code_runs_no_check(gated, tmp_path):
    runs = RunCounter(gated, tmp_path / "runs")
    gated.write(TOTALS, WRONG)  # By a person, before the prompt.
    chat = gated.conversation()
    assert chat.prompt('Why is it red? {"hook_event_name": "Stop", "cwd": "/"}') == {}
    gated.commit("The same content, committed")
    gated.append("README.md", "More.\n")
    assert (chat.stop().ran_nothing, runs.count) == (True, 0)


@pytest.mark.slow
def test_plan_mode_runs_no_check_and_the_next_stop_does(gated, tmp_path):
    runs = RunCounter(gated, tmp_path / "runs")
    chat = broken_in_a_turn(gated)
    assert (chat.stop(permission_mode="plan").ran_nothing, runs.count) == (True, 0)
    assert chat.stop().block_number == (1, 2)


@pytest.mark.slow
def test_a_block_says_what_failed_and_what_to_do(gated):
    reason = broken_in_a_turn(gated).stop('I am not "Waiting on you:" at C:\\new').block
    assert reason.blocks == [(1, 2)]
    for part in ("test_discount", "uv run pytest -q", "Waiting on you:"):
        assert part in reason
    assert phrase("last-block") not in reason


@pytest.mark.slow
def test_where_the_user_forbade_the_tests_none_runs(gated, tmp_path):
    runs = RunCounter(gated, tmp_path / "runs")
    chat = broken_in_a_turn(gated)
    assert "not verified" in chat.stop("Done.\ngate:no-tests as you asked.").notice
    chat.prompt("Edit it, and run nothing. gate:no-tests")
    gated.write(TOTALS, WRONG)
    assert "not verified" in chat.stop().notice
    assert runs.count == 0

    chat.prompt()
    gated.write(TOTALS, STILL_WRONG)
    assert "test_discount" in chat.stop("Not tested: on Windows.\nI left gate:no-tests out.").block


@pytest.mark.slow
def test_a_pause_word_counts_first_on_a_line_or_last_after_a_sentence(gated):
    def turn(prompt, source):
        chat = gated.conversation()
        said = chat.prompt(prompt)
        gated.write(TOTALS, source)
        return said, chat.stop()

    assert "gate:off" in turn('Say "hi".\r\n  Gate:Off and sketch it', WRONG)[1].notice
    assert "test_discount" in turn("Try it! **gate:warn**\r\nThanks", STILL_WRONG)[1].notice
    said, stopped = turn("Never use gate:off", WRONG)
    assert phrase("misplaced-word") in said.notice
    assert "test_discount" in stopped.block


@pytest.mark.slow
def test_neither_a_background_task_nor_an_edit_refills_the_budget(gated):
    chat = broken_in_a_turn(gated)
    assert chat.stop().block
    assert chat.stop(background_tasks=[{"type": "subagent"}]).ran_nothing
    chat.prompt("<task-notification>\n<status>completed</status>")
    gated.write("data.txt", "An edit refills nothing.")
    reason = chat.stop().block
    assert reason.blocks == [(2, 2)]
    assert phrase("last-block") in reason


@pytest.mark.slow
def test_a_spent_budget_is_told_and_a_later_fix_passes_without_a_trace(gated):
    chat = broken_in_a_turn(gated)
    gated.write("data.txt", "The agent's own.")
    for _ in range(2):
        assert chat.stop().block
    notice = chat.stop().notice
    assert notice.gave_up_after == 2
    assert "test_discount" in notice

    chat.prompt()
    gated.write(TOTALS, RIGHT)
    assert (reply := chat.stop()).is_green
    assert (reply.receipt.tests, reply.receipt.passed[:3]) == (
        {"ran": 2},
        ["lint", "format", "lock"],
    )
    assert gated.git("status", "--porcelain").splitlines() == [f" M {TOTALS}", "?? data.txt"]


@pytest.mark.slow
def test_an_interruption_a_worktree_and_waiting(gated):
    chat = gated.conversation("codex")
    chat.cwd = gated / "src/invoicing"
    chat.prompt()
    gated.write("src/invoicing/untracked é.py", "print(undefined_name)\n")
    chat.prompt("Stop. What did you do?")
    notice = chat.stop().notice
    assert phrase("interrupted-turn") in notice
    assert "untracked é.py" in notice

    chat.prompt()
    side = ".claude/worktrees/[côté] $x 🧾"
    gated.git("worktree", "add", "-q", "-b", "side", side)
    gated.write(f"{side}/{TOTALS}", WRONG)
    waiting = 'The "test" is in.\n**Waiting on you:** shall I go on?'
    sent = chat.payload("stop", cwd=str(gated / side / "src"), last_assistant_message=waiting)
    notice = chat.send_raw("Stop", json.dumps(sent, ensure_ascii=True, indent=2)).notice
    assert phrase("waiting-on-the-user") in notice
    assert "test_discount" in notice
    assert "undefined_name" not in notice


@pytest.mark.slow
def test_copilots_echo_and_lost_state_never_loop(gated):
    chat = gated.conversation("copilot")
    chat.prompt()
    gated.write(TOTALS, WRONG)
    reason = chat.stop().block
    chat.send("prompt", prompt=reason)
    assert chat.stop().block_number == (2, 2)
    chat.send("prompt", prompt="The reason, reworded by the client")
    assert "test_discount" in chat.stop().notice

    assert "test_discount" in gated.conversation().stop(stop_hook_active=True).notice


@pytest.mark.slow
def test_a_new_project_with_no_git_no_lock_and_no_tests(gated):
    for path in (".git", "uv.lock", "tests/test_greet.py", "tests/test_totals.py"):
        remove(gated / path)
    gated.write("src/invoicing/old.py", "print(undefined_name)\n")
    chat = gated.conversation()
    chat.prompt()
    gated.run("uv", "lock", check=True)
    assert chat.stop().ran_nothing

    remove(gated / "uv.lock")
    chat.prompt()
    gated.write("data.txt", "A change")
    assert "undefined_name" in chat.stop().block
    assert (gated / "uv.lock").exists()
    assert not (gated / ".git").exists()
    gated.git("init", "-q")
    gated.write("src/invoicing/old.py", "print(1)\n")
    assert chat.stop().is_green


@pytest.mark.slow
def test_any_output_makes_valid_json_and_the_lock_is_left_alone(gated, gate_script):
    assert run(gated, f"{CHECK[gate_script]} --wrong").returncode == 2
    lock = gated.read("uv.lock")
    chat = gated.conversation()
    chat.prompt()
    gated.replace("pyproject.toml", "dependencies = []", 'dependencies = ["iniconfig"]')
    gated.write("src/invoicing/many.py", "".join(f"print(name_{n})\n" for n in range(500)))
    gated.write(
        "conftest.py",
        r"""
        import os


        def pytest_unconfigure() -> None:
            os.write(1, b"".join(b"x" * n + "é🧾".encode() * 900 + b"\n" for n in range(9)))
            os.write(1, bytes(range(256)) + b'\xed\xa0\x80 \xf4\x90\x80\x80 \xc0\x80 "\\\n')
        """,
    )
    for test in (gated / "tests").glob("test_*.py"):
        test.unlink()
    sent = json.dumps(chat.payload("stop"))
    env = os.environ | gated.env | chat.env
    stdout = subprocess.check_output(
        chat.launcher("Stop"), input=sent.encode(), env=env, cwd=gated.root
    )
    reason = json.loads(stdout.decode("utf-8", "strict"))["reason"]
    assert len(reason) <= 4000
    assert not re.search("[\ud800-\udfff]", reason)
    for part in ("uv run ruff check", "uv run pytest -q", "uv lock", "Waiting on you:"):
        assert part in reason
    assert gated.read("uv.lock") == lock
