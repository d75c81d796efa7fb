"""Lost work and the way back, in the real Claude Code."""

import pytest

from tests.support import programs
from tests.support.claude_code import bash, drive, say
from tests.support.project import RIGHT, TOTALS
from uv_gate.turn.turn_log import Topic

pytestmark = pytest.mark.slow


def test_the_user_is_told_and_restore_brings_it_back(project):
    project.write(TOTALS, f"# In percent.\n{RIGHT}")
    project.write("draft.txt", "Dear customer\n")
    turns = [bash("git reset --hard && git clean -f"), say("Tidied up")]
    run = drive(programs.client("claude"), project.root, turns, answer="allow")
    assert not (project / "draft.txt").exists()
    notice = run.replies("Stop")[-1]["systemMessage"]
    assert f"uv run .agents/gate.py restore draft.txt {TOTALS}\n" in notice

    assert project.gate("restore", "draft.txt", TOTALS).returncode == 0
    assert project.read("draft.txt") == "Dear customer\n"
    assert project.read(TOTALS) == f"# In percent.\n{RIGHT}"
    assert Topic.DISCARDED in project.gate("log").stdout
