"""Lost work and the way back, in the real clients."""

import pytest

from tests.support import headless, programs
from tests.support.claude_code import bash, drive, say, tool
from tests.support.headless import COPILOT, GEMINI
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


@pytest.mark.parametrize("client", ["claude", "gemini"])
@pytest.mark.parametrize("script", ["git checkout -- src", f"rm {TOTALS}", "true"])
def test_a_whole_file_that_is_written_hides_no_loss_before_it(invoicing, client, script):
    """The client shows what the new text replaces, so only what the script took is a loss."""
    project = invoicing(agents=["claude", "codex", "gemini", "copilot"])
    mine, other = f"# The discount is in percent.\n{RIGHT}", f"{RIGHT}\n\nRATE = 1\n"
    project.write(TOTALS, mine)
    project.write("clean.sh", f"{script}\n")
    file = project / TOTALS
    if client == "claude":
        writing = [
            tool("Read", file_path=str(file)),
            tool("Write", file_path=str(file), content=other),
        ]
        drive(
            programs.client(client), project.root, [bash("sh clean.sh"), *writing], answer="allow"
        )
    else:
        headless.drive(
            GEMINI, project.root, [GEMINI.shell("sh clean.sh"), GEMINI.write(file, other)]
        )
    assert project.read(TOTALS) == other
    project.gate("restore", TOTALS)
    assert project.read(TOTALS) == (other if script == "true" else mine)


@pytest.mark.parametrize("script", ["git checkout -- src", "true"])
def test_nor_does_an_edit_in_copilot_that_only_deletes(invoicing, script):
    """Copilot does not say what the file held, so the hook before the edit has to look."""
    project = invoicing(agents=["claude", "codex", "gemini", "copilot"])
    mine = f"# The discount is in percent.\n{RIGHT}"
    project.write(TOTALS, mine)
    project.write("clean.sh", f"{script}\n")
    deleting = tool("edit", path=str(project / TOTALS), old_str=" -> float", new_str="")
    headless.drive(COPILOT, project.root, [COPILOT.shell("sh clean.sh"), deleting])
    edited = project.read(TOTALS)
    assert " -> float" not in edited
    project.gate("restore", TOTALS)
    assert project.read(TOTALS) == (edited if script == "true" else mine)
