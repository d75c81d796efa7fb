"""The start message, the redirect's wiring, diagnostics after an edit, and autofix."""

import pytest

from tests.support.project import RIGHT, TOTALS, WRONG

MESSY = "import os\nX=1\n"
NEW = "src/invoicing/new.py"


def test_the_start_says_what_will_run_and_caps_git_status(project):
    project.configure(skip=["format"], block_budget=5)
    for number in range(300):
        project.write(f"fïle {number}.txt", "")
    context = project.conversation().start().context
    assert "runs: lint, tests, lock. Red sends you back, up to 5 times" in context
    assert "fïle 0.txt" in context
    assert context.endswith("... and 282 more")


def test_the_redirect_refuses_with_the_whole_line_where_uv_has_a_project(project):
    chat = project.conversation()
    assert (
        "\ncd api && uv run pytest -q | tail" in chat.command("cd api && pytest -q | tail").refusal
    )
    assert "uv add httpx" in chat.command("pip.exe install httpx", tool_name="PowerShell").refusal
    assert chat.command("uv run pytest -q") == {}

    project.write("pyproject.toml", "[tool.ruff]\n")
    assert chat.command("pytest -q") == {}
    assert "git commit -am x" in chat.command("git commit -anm x").refusal


def test_an_edits_findings_are_heard_once_and_the_file_is_left_alone(project):
    project.write("src/invoicing/other.py", "print(elsewhere)\n")
    chat = project.conversation()
    context = chat.edit(NEW, MESSY).context
    assert f"{NEW}:1 F401" in context
    assert "elsewhere" not in context
    assert project.read(NEW) == MESSY

    context = chat.edit(NEW, f"# Shifted.\n{MESSY}print(undefined)\n").context
    assert ("F821" in context, "F401" in context) == (True, False)
    assert chat.edit(NEW, "X = 1\n") == {}
    assert "F401" in chat.edit(NEW, MESSY).context
    assert chat.edit(".agents/gate/scratch.py", MESSY) == {}
    assert chat.edit("notes.txt", MESSY) == {}

    project.configure(skip=["diagnostics"])
    assert chat.edit("src/invoicing/third.py", MESSY) == {}


@pytest.mark.parametrize(
    ("checker", "client", "is_heard"),
    [
        ("ty", "claude", False),
        ("ty", "codex", True),
        ("pyrefly", "codex", True),
        ("pyright", "codex", False),
    ],
)
def test_types_come_from_the_hook_only_where_no_server_tells(invoicing, checker, client, is_heard):
    reply = invoicing(type_checker=checker).conversation(client).edit(NEW, 'N: int = "a"\n')
    assert f"types (1):\n  {NEW}:1" in reply.context if is_heard else reply == {}


def test_autofix_mends_touched_files_only_and_names_them(project):
    project.write("src/invoicing/untouched.py", MESSY)
    chat = project.conversation()
    chat.prompt()
    project.write("-new é.py", MESSY)
    reason = chat.stop().block
    assert project.read("-new é.py") == "X = 1\n"
    assert project.read("src/invoicing/untouched.py") == MESSY
    assert "read them again before you edit: -new é.py" in reason
    assert reason.count("-new é.py") == 1

    project.write("src/invoicing/untouched.py", "import sys\nY=1\n")
    assert chat.stop() == {}


def test_autofix_after_each_edit_or_never(project):
    project.configure(autofix="edit")
    chat = project.conversation()
    assert f"The gate rewrote {NEW}" in chat.edit(NEW, MESSY).context
    assert project.read(NEW) == "X = 1\n"

    project.configure(autofix="off")
    chat.prompt()
    project.write(NEW, MESSY)
    assert "unformatted" in chat.stop().block
    assert project.read(NEW) == MESSY


HOOKS = """\
      - id: shout
        name: shout
        entry: python tools/shout.py
        language: system
        files: \\.txt$
      - id: no-todo
        name: no todo
        entry: TODO
        language: pygrep
        files: \\.txt$
"""
SHOUT = """\
import sys
from pathlib import Path

for path in map(Path, sys.argv[1:]):
    path.write_bytes(path.read_bytes().upper())
"""


def test_pre_commit_runs_on_changed_files_and_its_result_is_judged(invoicing):
    project = invoicing(pre_commit=True)
    project.write(
        ".pre-commit-config.yaml", (project.read(".pre-commit-config.yaml") + HOOKS).encode()
    )
    project.write("tools/shout.py", SHOUT)
    project.write("old.txt", "todo, but not this turn's\n")
    project.commit()
    project.git("worktree", "add", "-q", ".claude/worktrees/side")
    chat = project.conversation()
    chat.cwd = side = project / ".claude/worktrees/side"
    chat.prompt()
    (side / "--née $x.txt").write_text("fine\n")
    (side / TOTALS).write_text(f"# Percent.\n{RIGHT}")
    assert chat.stop() == {}
    assert (side / "--née $x.txt").read_text() == "FINE\n"

    chat.prompt()
    (side / "new.txt").write_text("todo\n")
    reason = chat.stop().block
    assert "new.txt no-todo: new.txt:1:TODO" in reason
    assert "read them again before you edit: new.txt" in reason
    assert "old.txt" not in reason
    chat.prompt("Interrupted")
    assert "new.txt no-todo" in chat.stop().notice

    project.write(TOTALS, f"import os\n{WRONG}")
    said = project.gate("check").stdout
    assert ("old.txt" in said, "F401" in said, "ruff-check" in said) == (True, True, False)
    assert project.read("old.txt") == "todo, but not this turn's\n"
    assert project.read(TOTALS) == f"import os\n{WRONG}"

    by_hand = project.run("uv", "run", "pre-commit", "run", "--files", TOTALS)
    assert (by_hand.returncode, project.read(TOTALS)) == (1, WRONG)


def test_autofix_spares_what_a_person_may_have_written_before_a_turns_sequel(project):
    project.configure(skip=["tests"])
    chat = project.conversation()
    chat.prompt()
    assert chat.stop(background_tasks=[{"type": "shell"}]) == {}
    project.write(NEW, MESSY)
    chat.prompt("<task-notification>")
    project.write("docs/conf.py", MESSY)
    assert chat.stop().block
    assert (project.read(NEW), project.read("docs/conf.py")) == (MESSY, "X = 1\n")
