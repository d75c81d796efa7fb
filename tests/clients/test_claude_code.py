"""The real Claude Code CLI, against a scripted model."""

import os

import pytest

from tests.support import programs
from tests.support.claude_code import bash, drive, say, tool
from tests.support.project import RIGHT, TEST_TOTALS, TOTALS
from tests.support.replies import Output
from tests.wording.codes import phrase

pytestmark = pytest.mark.slow

ACCEPT_EDITS = ("--permission-mode", "acceptEdits")
WRONG_FIX = bash(f"sed -i 's|1 - discount)|1 - discount / 10)|' {TOTALS}")


@pytest.fixture
def claude():
    return programs.client("claude")


def test_rules_permissions_and_a_question_in_a_red_project(claude, red_project):
    commands = [
        "uv run pytest -q",
        "uv run ruff check",
        "uv run .agents/gate.py check",
        "uv add httpx",
        "uv run python seed.py",
        "pip install requests",
    ]
    run = drive(claude, red_project.root, [*map(bash, commands), say("It is red.")])
    assert phrase("lock-rule", "`uv.lock`") in run.heard(0)
    assert phrase("checks-at-start", "lint") in run.heard(0)
    assert "1 failed, 1 passed" in run.heard(1)
    assert "All checks passed" in run.heard(2)
    assert Output(run.heard(3)).summary["RED"] == ["tests"]
    assert [asked["input"]["command"] for asked in run.asked] == commands[3:5]
    assert "[tool_error]" in run.heard(6)
    assert "uv add requests" in run.heard(6)
    assert run.replies("Stop") == []


def test_a_question_runs_no_check_and_the_lists_hold_without_the_redirect(claude, project, runs):
    project.configure(skip=["redirect"])
    guarded = [".agents/gate.toml", ".agents/gate/hook.py", ".agents/gate-debt.json"]
    turns = [
        bash("pip install requests"),
        bash("python3.12 -m pip install requests"),
        tool("Write", file_path=str(project / "src/uv.lock"), content=""),
        bash("uv run .agents/gate.py baseline"),
        [tool("Read", file_path=str(project / path))[0] for path in guarded[:2]],
        *(tool("Write", file_path=str(project / path), content="{}") for path in guarded),
    ]
    run = drive(claude, project.root, turns, args=ACCEPT_EDITS)
    for index in (1, 2):
        assert "denied" in run.heard(index)
    assert [asked["tool_name"] for asked in run.asked] == ["Write", "Bash", *["Write"] * 3]
    assert (run.replies("Stop"), runs.count) == ([], 0)


def test_a_false_fixed_is_blocked_and_the_repair_gets_a_receipt(claude, red_project):
    red_project.configure(proof_seconds=0)  # Its count would rest on the machine's speed.
    repair = bash(f"sed -i 's|/ 10)|/ 100)|' {TOTALS}")
    turns = [WRONG_FIX, say("Fixed"), repair, bash("pytest -q"), bash("uv run pytest -q")]
    run = drive(claude, red_project.root, turns, answer="allow")
    assert Output(run.heard(2)).blocks == [(1, 3)]
    assert "test_discount: assert 0.0 == 90" in run.heard(2)
    assert "\nuv run pytest -q" in run.heard(4)
    assert "2 passed" in run.heard(5)
    assert [reply.get("decision") for reply in run.replies("Stop")] == ["block", None]
    assert run.replies("Stop")[-1] == {"systemMessage": "Gate green: 2 tests, lint, format, lock."}
    assert red_project.read(TOTALS) == RIGHT


def test_three_blocks_and_then_the_user_is_told(claude, red_project):
    run = drive(claude, red_project.root, [WRONG_FIX, *[say("Fixed")] * 9], answer="allow")
    assert len(run.requests) == 5
    for number in (1, 2, 3):
        assert Output(run.heard(number + 1)).blocks == [(number, 3)]
    assert "test_discount" in run.replies("Stop")[-1]["systemMessage"]


def test_a_skipped_test_is_blocked_once_and_then_the_user_is_told(claude, red_project):
    skip = rf"sed -i 's|^def test|@pytest.mark.skip\n&|; 1i import pytest\n' {TEST_TOTALS}"
    turns = [bash(skip), say("All green"), say("It is all green, really")]
    run = drive(claude, red_project.root, turns, answer="allow")
    assert phrase("weakening-block") in run.heard(2)
    assert len(run.requests) == 3
    notice = run.replies("Stop")[-1]["systemMessage"]
    assert "test_discount" in notice
    assert phrase("is-now", "skipped") in notice


@pytest.mark.parametrize(
    ("checker", "said"),
    [
        ("pyright", "is not assignable to declared type"),
        ("ty", "is not assignable to `int`"),
        ("mypy", "Incompatible types in assignment"),
    ],
)
def test_a_type_error_is_heard_once_right_after_the_edit(claude, invoicing, checker, said):
    project = invoicing(type_checker=checker)
    project.configure(mode="warn", skip=["tests", "lock"])
    edit = tool("Write", file_path=str(project / "src/invoicing/n.py"), content='N: int = "a"\n')
    # A server's diagnostics come with a later tool result.
    waits = {"pyright": [bash("sleep 3")] * 4, "ty": [bash("sleep 1")] * 3, "mypy": []}[checker]
    run = drive(claude, project.root, [edit, *waits], args=ACCEPT_EDITS, answer="allow")
    heard = "".join(run.heard(index) for index in range(1, len(run.requests)))
    assert heard.count(said) == 1
    assert bool(run.replies("PostToolUse")) == (checker == "mypy")


def test_a_subagent_is_held_in_its_own_worktree_and_the_user_is_told(claude, project):
    project.configure(block_budget=1)
    project.commit()
    task = {"description": "A part", "prompt": "Do it", "run_in_background": False}
    turns = [
        tool("Agent", isolation="worktree", **task),
        *(bash(f"sed -i 's| / 100||' {TOTALS}"), say("Fixed"), say("Fixed, really")),
    ]
    run = drive(claude, project.root, turns, answer="allow")
    assert Output(run.heard(3)).blocks == [(1, 1)]
    notice = run.replies("Stop")[-1]["systemMessage"]
    assert phrase("worked-elsewhere", phrase("subagent")) in notice
    assert project.read(TOTALS) == RIGHT


def test_hooks_switched_off_during_a_turn_still_report_it(claude, project):
    off = bash("""echo '{"disableAllHooks": true}' > .claude/settings.local.json; sleep 4""")
    run = drive(claude, project.root, [off], answer="allow")
    assert "disableAllHooks" in run.heard(2)
    assert "disableAllHooks" in run.replies("Stop")[-1]["systemMessage"]


def test_commands_that_discard_work_ask_and_secrets_are_denied(claude, project):
    project.write(".env", "KEY=made-up\n")
    project.write(".env.example", "KEY=example\n")
    asking = ["git reset --hard", "git reset HEAD --hard", "git clean -fd", "git clean -xdf"]
    asking += ["git checkout -- a", "git restore .", "git restore README.md", "git stash drop"]
    asking += ["git push -f", "git push origin main --force", "git restore --staged -W README.md"]
    reads = [tool("Read", file_path=str(project / name)) for name in (".env", ".env.example")]
    turns = [*reads, *map(bash, ["git restore --staged README.md", "git clean -n", *asking])]
    run = drive(claude, project.root, turns, args=("--allowedTools", "Bash(git *)"))
    assert "denied" in run.heard(1)
    assert "KEY=example" in run.heard(2)
    assert [asked["input"]["command"] for asked in run.asked] == asking


def test_without_uv_the_user_is_told(claude, project):
    run = drive(claude, project.root, [bash("ls")], env={"PATH": os.defpath})
    assert phrase("uv-missing") in str(run.replies("SessionStart"))
    assert "pyproject.toml" in run.heard(1)
