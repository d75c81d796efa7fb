"""The Python gate in the real Codex CLI, against a scripted model."""

import pytest

from tests.support import programs
from tests.support.codex import drive, patch, say, shell, subagent
from tests.support.project import RIGHT, TOTALS, WRONG, payload
from tests.support.replies import Output
from tests.wording.codes import phrase


@pytest.fixture
def codex():
    return programs.client("codex")


def discount(path, old, new):
    line = "    return quantity * price * (1 - discount{})"
    return patch(f"*** Update File: {path}", "@@", f"-{line.format(old)}", f"+{line.format(new)}")


@pytest.mark.slow
def test_a_false_fix_is_blocked_until_the_agent_has_mended_it(codex, red_project):
    turns = [
        discount(TOTALS, "", " / 10"),
        say("Fixed"),
        shell("uv run .agents/gate.py check"),
        discount(TOTALS, " / 10", " / 100"),
        shell("uv run .agents/gate.py check"),
        say("Fixed, and checked"),
    ]
    run = drive(codex, red_project.root, turns)
    assert Output(run.heard(2)).blocks == [(1, 3)]
    assert "test_discount: assert 0.0 == 90" in run.heard(2)
    assert Output(run.heard(3)).summary["RED"] == ["tests"]
    assert "Gate green" in run.heard(5)
    assert (run.stops, run.asked) == (["blocked", "completed"], [])
    (receipt,) = run.notices
    assert receipt.startswith("Gate green: 2 tests, lint, format, lock")
    assert red_project.read(TOTALS) == RIGHT


@pytest.mark.slow
def test_the_agent_is_told_the_rules_and_sent_to_uv(codex, red_project):
    run = drive(codex, red_project.root, [shell("pytest -q"), shell("uv run pytest -q")])
    assert phrase("lock-rule", "`uv.lock`") in run.heard(0)
    assert phrase("checks-at-start", "lint") in run.heard(0)
    assert "\nuv run pytest -q" in run.heard(1)
    assert "1 failed, 1 passed" in run.heard(2)
    assert run.asked == []


@pytest.mark.slow
def test_uv_run_stays_in_the_sandbox_and_uv_add_asks(codex, project):
    turns = [shell("uv run python -c \"open('../outside', 'w')\""), shell("uv add httpx")]
    run = drive(codex, project.root, turns)
    assert "Read-only file system" in run.heard(1)
    assert ["uv add httpx" in command for command in run.asked] == [True]


@pytest.mark.slow
def test_diagnostics_the_rules_and_the_budget_from_a_subfolder(codex, red_project):
    red_project.configure(skip=["redirect"])
    red_project.write("src/invoicing/old.py", "N = 1\n")
    red_project.write("src/invoicing/gone.py", "print(deleted_name)\n")
    several = patch(
        "*** Add File: invoicing/new.py",
        "+print(added_name)",
        "*** Update File: invoicing/old.py",
        "*** Move to: invoicing/moved.py",
        "@@",
        "-N = 1",
        "+N = moved_name",
        "*** Delete File: invoicing/gone.py",
    )
    installs = ["pip install requests", "python3 -m pip install requests", "uv pip install x"]
    turns = [several, *map(shell, installs), *[say("Fixed")] * 9]
    run = drive(codex, red_project.root, turns, cwd=red_project / "src")
    assert "src/invoicing/new.py:1 F821" in run.heard(1)
    assert "src/invoicing/moved.py:1 F821" in run.heard(1)
    assert "deleted_name" not in run.heard(1)
    for index in (2, 3, 4):
        assert phrase("installs-outside-the-lock") in run.heard(index)
    for number in (1, 2, 3):
        assert Output(run.heard(number + 4)).blocks == [(number, 3)]
    assert run.stops == ["blocked"] * 3 + ["completed"]
    assert "test_discount" in run.notices[0]


@pytest.mark.slow
def test_a_worktree_gets_the_main_checkouts_hooks_or_none(codex, project, tmp_path):
    side = tmp_path / "side"
    project.git("worktree", "add", "-q", str(side))
    run = drive(
        codex, project.root, [discount(TOTALS, " / 100", ""), say("Waiting on you:")], cwd=side
    )
    assert {hook["sourcePath"] for hook in run.hooks} == {str(project / ".codex/hooks.json")}
    assert ((side / TOTALS).read_text(), project.read(TOTALS)) == (WRONG, RIGHT)
    assert "test_discount" in run.notices[0]

    (side / ".codex").rename(tmp_path / "aside")
    run = drive(codex, project.root, [], cwd=side)
    assert (run.hooks, run.stops) == ([], [])

    (tmp_path / "aside").rename(side / ".codex")
    project.git("rm", "-rq", ".codex")
    run = drive(codex, project.root, [], cwd=side)
    assert (run.hooks, run.stops) == ([], [])


@pytest.mark.slow
def test_no_hook_runs_until_it_is_approved(codex, project):
    run = drive(codex, project.root, [discount(TOTALS, " / 100", "")], approve_hooks=False)
    assert [hook["trustStatus"] for hook in run.hooks] == ["untrusted"] * 11
    assert (project.read(TOTALS), run.stops) == (WRONG, [])


@pytest.mark.slow
def test_a_subagent_is_held_until_it_has_repaired_its_own_work(codex, project):
    work = [discount(TOTALS, " / 100", ""), say("Done"), discount(TOTALS, "", " / 100")]
    run = drive(codex, project.root, subagent(*work))
    assert [hook["status"] for hook in run.hook_runs("subagentStop")] == ["blocked", "completed"]
    assert (project.read(TOTALS), run.stops) == (RIGHT, ["completed"])


def test_a_patch_is_read_from_the_folder_that_it_ran_in(project):
    chat = project.conversation("codex")
    chat.cwd = project / "src"
    for path in ("src/sub/n.py", "src/m.py", "abs.py"):
        project.write(path, "print(undefined)\n")
    recorded = payload("codex", "post_tool_use_apply_patch_multi")["tool_input"]["command"]
    sent = {"command": recorded.replace("/project", str(project.root))}
    assert chat.send("edit", tool_input=sent, tool_target_is_remote=True) == {}
    reply = chat.send("edit", tool_input=sent)
    assert set(reply) == {"hookSpecificOutput"}
    assert "src/sub/n.py:1" in reply.context
    assert "abs.py:1" in reply.context
