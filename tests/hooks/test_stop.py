"""Every row of the Stop table, on real repositories with the real tools."""

import json
import sys

import pytest

from tests.support.project import RIGHT, STILL_WRONG, TEST_TOTALS, TOTALS, WRONG
from tests.wording.codes import phrase


def test_false_fixed_is_blocked_until_the_repair(red_project):
    chat = red_project.conversation()
    assert chat.prompt() == {}
    red_project.write(TOTALS, STILL_WRONG)
    reason = chat.stop().block
    assert reason.blocks == [(1, 3)]
    assert "tests/test_totals.py:5 test_discount: assert 0.0 == 90" in reason
    assert "uv run pytest -q tests/test_totals.py::test_discount" in reason
    assert "Waiting on you:" in reason
    red_project.write(TOTALS, RIGHT)
    assert chat.stop().is_green
    status = red_project.git("status", "--porcelain", "--ignored").splitlines()
    assert [line for line in status if ".agents/gate/" not in line] == [f" M {TOTALS}", "!! .venv/"]


def test_budget_is_spent_then_the_user_is_told_and_not_nagged(red_project):
    red_project.configure(block_budget=2)
    chat = red_project.conversation()
    chat.prompt()
    red_project.write(TOTALS, STILL_WRONG)
    assert phrase("last-block") not in chat.stop().block
    red_project.write("data.txt", "an edit refills nothing")
    reason = chat.stop().block
    assert reason.blocks == [(2, 2)]
    assert phrase("last-block") in reason
    assert "test_discount" in chat.stop().notice

    chat.prompt("Something else")
    red_project.write("data.txt", "other work")
    assert "test_discount" in chat.stop().notice

    chat.prompt("More")
    red_project.write("src/invoicing/new.py", "print(undefined)\n")
    assert chat.stop().block_number == (1, 2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "broken"), [(TOTALS, WRONG), ("pyproject.toml", "[")], ids=["test", "config"]
)
def test_a_finding_that_was_fixed_and_returns_blocks_again(project, path, broken):
    whole = project.read(path)
    project.configure(block_budget=1)
    chat = project.conversation()
    chat.prompt()
    project.write(path, broken)
    assert chat.stop().block
    assert chat.stop().notice
    chat.prompt()
    project.write(path, whole.encode())
    assert chat.stop().is_green
    chat.prompt()
    project.write(path, broken)
    assert chat.stop().block_number == (1, 1)


def test_nothing_runs_without_a_change(red_project, runs):
    chat = red_project.conversation()
    chat.prompt("Why is it red?")
    assert chat.stop().ran_nothing

    red_project.write(TOTALS, STILL_WRONG)  # By a person, between turns.
    chat.prompt()
    red_project.write(TOTALS, RIGHT)
    red_project.write(TOTALS, STILL_WRONG)
    red_project.commit("The same content, committed")
    assert chat.stop().ran_nothing

    chat.prompt()
    red_project.append("README.md", "More.\n")
    red_project.write("docs/guide/page.txt", "Text")
    assert chat.stop().ran_nothing

    chat.prompt()
    red_project.write(TOTALS, WRONG)
    assert chat.stop(permission_mode="plan").ran_nothing
    assert runs.count == 0


@pytest.mark.parametrize(
    "work",
    [
        lambda p: (p.write(TOTALS, STILL_WRONG), p.commit()),
        lambda p: p.write("tests/données.csv", "a,b"),
        lambda p: p.write("src/invoicing/notes.md", "Only top-level Markdown is ignored"),
        lambda p: (p / "src/invoicing/py.typed").unlink(),
    ],
    ids=["committed", "new data file", "nested markdown", "deleted"],
)
def test_any_change_makes_an_old_red_test_block(red_project, work):
    chat = red_project.conversation()
    chat.prompt()
    work(red_project)
    assert "test_discount" in chat.stop().block


def test_waiting_on_you_lets_go_but_gives_nothing_up(project):
    chat = project.conversation()
    chat.prompt("Write the failing test first")
    project.append(TEST_TOTALS, "\n\ndef test_new() -> None:\n    assert line_total(1, 1) == 2\n")
    assert chat.stop("I am not Waiting on you: it is done").block
    assert "test_new" in chat.stop("The test is in.\nWaiting on you: shall I go on?").notice
    chat.prompt("Go on")
    project.write("data.txt", "no fix")
    assert chat.stop().block_number == (1, 3)


def test_interrupted_work_is_told_of_and_blocks_only_once_touched(project):
    chat = project.conversation()
    chat.prompt()
    project.write(TOTALS, WRONG)
    chat.prompt("Stop. What did you do?")
    assert phrase("interrupted-turn") in chat.stop().notice

    chat.prompt()
    project.write(TOTALS, STILL_WRONG)
    chat.prompt("Interrupted again; go on")
    chat.start(source="compact")
    project.write("data.txt", "more")
    assert chat.stop().block_number == (1, 3)


def test_background_subagents_wait_and_their_notification_continues_the_turn(project):
    chat = project.conversation()
    chat.prompt()
    project.write(TOTALS, WRONG)
    assert chat.stop(background_tasks=[{"type": "shell"}]).block_number == (1, 3)
    assert chat.stop(background_tasks=[{"type": "subagent"}]).ran_nothing
    chat.prompt("<task-notification>\n<status>completed</status>")
    assert chat.stop().block_number == (2, 3)


def test_with_no_starting_point_the_checks_run(red_project):
    assert red_project.conversation().stop().block_number == (1, 3)


def test_the_reason_fits_and_names_every_red_check(project):
    chat = project.conversation()
    chat.prompt()
    project.write("src/invoicing/many.py", "".join(f"print(name_{n})\n" for n in range(500)))
    project.write(
        "tests/test_many.py",
        """\
        import pytest


        @pytest.mark.parametrize("n", range(12))
        def test_many(n):
            raise ValueError("long " * 5000)
        """,
    )
    project.replace("pyproject.toml", "dependencies = []", 'dependencies = ["iniconfig"]')
    lock = project.read("uv.lock")
    reason = chat.stop().block
    assert len(reason) <= 4000
    assert (reason.counts["lint"], reason.counts["tests"]) == (500, 12)
    for part in ("uv run ruff check", "uv lock", "Waiting on you:"):
        assert part in reason
    assert project.read("uv.lock") == lock


def test_a_turn_is_judged_by_the_settings_it_began_with(red_project):
    chat = red_project.conversation()
    chat.prompt()
    red_project.configure(mode="off", skip=["tests"])
    assert "test_discount" in chat.stop().block
    assert chat.command("pytest").refusal

    notice = chat.prompt("Now it is off").notice
    assert phrase("settings-changed", "mode, skip", ".agents/gate.toml") in notice
    red_project.write(TOTALS, STILL_WRONG)
    assert (chat.command("pytest"), chat.stop(), chat.start()) == ({}, {}, {})


def test_a_prompt_parses_the_settings_only_when_they_have_changed(project):
    chat = project.conversation()

    def parses():
        payload = chat.payload("prompt")
        code = "from gate.hook import main; main(); import sys; print('tomllib' in sys.modules)"
        run = ("-SB", "-c", code)
        done = project.run(sys.executable, *run, stdin=json.dumps(payload), PYTHONPATH=".agents")
        chat.stop()
        return done.stdout.strip()

    assert [parses(), parses()] == ["True", "False"]
    project.configure(mode="warn")
    assert [parses(), parses()] == ["True", "False"]
    chat.prompt()
    assert phrase("warn-mode-command") in chat.command("pytest").notice


def test_warn_mode_tells_instead_of_blocking(red_project):
    red_project.configure(mode="warn", block_bugdet=1)
    chat = red_project.conversation()
    chat.prompt()
    assert "uv run pytest" in chat.command("pytest").notice
    red_project.write(TOTALS, STILL_WRONG)
    notice = chat.stop().notice
    assert "test_discount" in notice
    assert phrase("unknown-setting", "block_budget") in notice


def test_the_gate_follows_the_agent_into_a_subfolder_and_a_worktree(project):
    chat = project.conversation()
    chat.prompt()
    chat.cwd = project / "src/invoicing"
    project.write(TOTALS, WRONG)
    assert chat.stop().block_number == (1, 3)

    project.write(TOTALS, RIGHT)
    project.git("worktree", "add", "-q", ".claude/worktrees/side")
    chat.cwd = project / ".claude/worktrees/side"
    project.write(f".claude/worktrees/side/{TOTALS}", STILL_WRONG)
    reason = chat.stop().block
    assert reason.blocks == [(2, 3)]
    assert "assert 0.0 == 90" in reason


@pytest.mark.slow
@pytest.mark.parametrize("has_repository", [False, True], ids=["no git", "no commit"])
def test_a_project_with_no_history_and_no_lock(project, runs, has_repository):
    (project / ".git").rename(runs.log.with_name("git"))
    (project / "uv.lock").unlink()
    if has_repository:
        project.git("init", "-q")
    chat = project.conversation()
    chat.prompt()
    project.run("uv", "lock", check=True)
    assert (chat.stop().ran_nothing, runs.count) == (True, 0)

    (project / "uv.lock").unlink()
    chat.prompt()
    project.write(TOTALS, WRONG)
    assert "test_discount" in chat.stop().block
    assert (project / "uv.lock").exists()
    assert (project / ".git").exists() == has_repository
