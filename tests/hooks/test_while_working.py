"""The start message, the redirect's wiring, diagnostics after an edit, and pre-commit."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.project import RIGHT, TOTALS, WRONG
from tests.support.replies import Finding
from tests.wording.codes import phrase, values_in

MESSY = "[1]\n"
NEW = "src/invoicing/new.py"


def test_the_start_says_what_will_run_and_caps_git_status(project):
    project.configure(skip=["format"], block_budget=5)
    for number in range(300):
        project.write(f"fïle {number}.txt", "")
    context = project.conversation().start().context
    assert phrase("checks-at-start", "lint, tests, lock.") in context
    assert values_in("budget-at-start", context) == ["5"]
    assert "fïle 0.txt" in context
    assert context.endswith(phrase("and-more", 282))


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


def test_a_script_with_its_own_dependencies_is_started_by_uv(project):
    for name in ("tools/fetch.py", "tools/fetch"):
        project.write(name, '# /// script\r\n# dependencies = ["httpx"]\r\n# ///\r\n')
    chat = project.conversation()
    for line, advice in (
        ("cd tools && python3 -u fetch.py -v", "cd tools && uv run fetch.py -v"),
        ("python3 .agents/gate.py check", "uv run .agents/gate.py check"),
        ("python tools/fetch", "uv run --script tools/fetch"),
        ("python fetch.py tools/fetch.py", "uv run python fetch.py tools/fetch.py"),
        ("python -m pdb tools/fetch.py", "uv run python -m pdb tools/fetch.py"),
    ):
        assert chat.command(line).refusal.endswith(f"\n{advice}")


def test_an_edits_findings_are_heard_once_and_the_file_is_left_alone(project):
    project.write("src/invoicing/other.py", "print(elsewhere)\n")
    chat = project.conversation()
    mendable = "import sys\nimport os\nfrom typing import List\nX: List[int]=[]; Y=f'a'\n"
    assert chat.edit(NEW, mendable) == {}
    context = chat.edit(NEW, mendable + MESSY).context
    assert context.findings == [Finding("lint", NEW, 5, "B018")]
    assert "elsewhere" not in context
    assert project.read(NEW) == mendable + MESSY

    context = chat.edit(NEW, f"# Shifted.\n{MESSY}print(undefined)\n").context
    assert ("F821" in context, "B018" in context) == (True, False)
    assert chat.edit(NEW, "X = 1\n") == {}
    assert "B018" in chat.edit(NEW, MESSY).context
    assert chat.edit(".agents/gate/scratch.py", MESSY) == {}
    assert chat.edit("notes.txt", MESSY) == {}

    project.configure(skip=["diagnostics"])
    assert chat.edit("src/invoicing/third.py", MESSY) == {}


@pytest.mark.slow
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
    if is_heard:
        (finding,) = reply.context.findings
        assert (finding.check, finding.path, finding.line) == ("types", NEW, 1)
    else:
        assert reply == {}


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


@pytest.mark.slow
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
    assert chat.stop().is_green
    assert (side / "--née $x.txt").read_text() == "FINE\n"

    chat.prompt()
    (side / "new.txt").write_text("todo\n")
    reason = chat.stop().block
    assert "new.txt no-todo: new.txt:1:TODO" in reason
    assert phrase("rewritten-at-stop", "new.txt") in reason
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


SLOW_HOOK = """\
      - id: slow
        name: slow
        entry: python tools/wait.py
        language: system
        pass_filenames: false
        always_run: true
"""
WAIT = """\
import os
import time
from pathlib import Path

signals = Path(os.environ["SIGNALS"])
(signals / "started").touch()
while not (signals / "saved").exists():
    time.sleep(0.05)
"""


@pytest.mark.slow
def test_check_puts_back_what_hooks_rewrote_and_not_what_the_user_saved(invoicing, tmp_path):
    project = invoicing(pre_commit=True)
    project.configure(skip=["tests", "lint", "format", "lock", "weakening"])
    config = project.read(".pre-commit-config.yaml") + HOOKS + SLOW_HOOK
    project.write(".pre-commit-config.yaml", config.encode())
    project.write("tools/shout.py", SHOUT)
    project.write("tools/wait.py", WAIT)
    for name in ("hooks.txt", "both.txt", "users.md", "deleted.md"):
        project.write(name, "quiet\n")
    project.commit()
    with ThreadPoolExecutor() as pool:
        check = pool.submit(project.gate, "check", SIGNALS=str(tmp_path))
        while not (tmp_path / "started").exists() and not check.done():
            time.sleep(0.05)
        project.append("both.txt", "Mine\n")
        project.append("users.md", "Mine\n")
        (project / "deleted.md").unlink()
        (tmp_path / "saved").touch()
    assert project.read("hooks.txt") == "quiet\n"
    assert (project.read("both.txt"), project.read("users.md")) == (
        "QUIET\nMine\n",
        "quiet\nMine\n",
    )
    assert not (project / "deleted.md").exists()
    assert phrase("changed-during-hooks", "both.txt, deleted.md, users.md") in check.result().stdout
