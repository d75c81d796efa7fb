"""Several checkouts of one repository."""

import pytest

from tests.support.project import TOTALS, WRONG
from tests.support.replies import Finding, told
from tests.wording.codes import phrase
from uv_gate.base.finding import Cause, Lack


def test_no_check_looks_into_a_worktree_below_the_root(project, harmless_turn):
    project.replace("pyproject.toml", 'testpaths = ["tests"]', 'norecursedirs = ["build"]')
    project.commit()
    for folder in (".claude/worktrees/one", "trees/two"):
        project.git("worktree", "add", "-q", folder)
        project.write(f"{folder}/tests/test_half_done.py", "import os\nassert   half_done\n")
    chat = project.conversation()
    assert harmless_turn(project, chat).is_green

    chat.prompt()
    project.write(f"trees/two/{TOTALS}", WRONG)
    assert chat.stop().ran_nothing


NEEDING = """\
import os
from pathlib import Path


def test_rates() -> None:
    assert Path("data/rates.csv").read_text()


def test_key() -> None:
    assert os.environ["RATES_KEY"]
"""


@pytest.mark.slow
def test_a_new_one_is_told_what_git_left_behind(project, harmless_turn):
    project.append(".gitignore", "/data/\n")
    project.write("data/rates.csv", "20\n")
    project.write(".env", "RATES_KEY=hush\n")
    project.write("tests/test_rates.py", NEEDING)
    project.commit()
    project.git("worktree", "add", "-q", ".claude/worktrees/task")
    chat = project.conversation()
    chat.cwd = project / ".claude/worktrees/task"
    notice = told(harmless_turn(project, chat))
    for name in ("data/", ".env"):
        assert str(Cause(Lack.IGNORED_FILE, name)) in notice
    assert ".worktreeinclude" in notice
    assert "hush" not in notice

    chat.prompt()
    (chat.cwd / TOTALS).write_text(WRONG)
    reason = chat.stop().block
    assert reason.findings == [Finding("tests", "tests/test_totals.py", 5, "test_discount")]
    assert (reason.counts, phrase("worktree-lacks") in reason) == ({"tests": 1}, True)


@pytest.mark.slow
def test_an_ignored_tmp_does_not_excuse_a_file_that_the_systems_lacks(project):
    project.append(".gitignore", "tmp/\n")
    project.write("tmp/notes.txt", "Mine\n")
    project.commit()
    project.git("worktree", "add", "-q", ".claude/worktrees/task")
    chat = project.conversation()
    chat.cwd = project / ".claude/worktrees/task"
    chat.prompt()
    reading = 'def test_out() -> None:\n    Path("/tmp/never/written").read_text()\n'
    (chat.cwd / "tests/test_out.py").write_text(f"from pathlib import Path\n\n\n{reading}")
    assert chat.stop().blocked_for == ["test_out"]
