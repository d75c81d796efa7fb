"""A subagent is held for what it changed itself. These send the clients' recorded payloads."""

import json

import pytest

from tests.support.project import RIGHT, TOTALS, WRONG, Project, payload
from tests.wording.codes import phrase

UNDEFINED = "print(undefined)\n"


class Subagent:
    def __init__(self, chat, name, cwd=None):
        self.chat = chat
        self.fields = {"agent_id": name, "cwd": str(cwd or chat.cwd)}
        if chat.client == "copilot":
            self.fields |= {"session_id": name, "parent_agent_id": chat.id}
            assert chat.send("prompt", prompt="Do a part", **self.fields) == {}
        else:
            assert chat.send("subagent", hook_event_name="SubagentStart", **self.fields) == {}

    def stop(self):
        return self.chat.send("subagent", **self.fields | {"session_id": self.chat.id})


@pytest.mark.parametrize("client", ["codex", "copilot"])
@pytest.mark.slow
def test_in_its_parents_checkout(project, client):
    chat = project.conversation(client)
    chat.prompt()
    reader, writer = Subagent(chat, "reader"), Subagent(chat, "writer")
    chat.command(f"cat {TOTALS} 2>/dev/null", **reader.fields)
    unfinished = "import os\n" + WRONG
    project.write(TOTALS, unfinished)
    assert reader.stop().ran_nothing

    chat.command("echo 'print(undefined)' > new.py", **writer.fields)
    project.write("new.py", UNDEFINED)
    reason = writer.stop().block
    assert "new.py:1 F821" in reason
    assert "totals" not in reason
    chat.edit("new.py", "N = 1\n", **writer.fields)
    assert writer.stop().ran_nothing
    assert project.read(TOTALS) == unfinished
    assert chat.stop().block_number == (1, 3)


def test_in_a_worktree_of_its_own(project):
    project.configure(block_budget=1)
    project.commit()
    chat = project.conversation()
    chat.prompt()
    project.git("worktree", "add", "-q", ".claude/worktrees/side")
    side = Project(project / ".claude/worktrees/side")
    writer = Subagent(chat, "writer", side.root)
    side.write(TOTALS, WRONG)
    assert Subagent(chat, "reader", side.root).stop().ran_nothing
    assert "test_discount" in writer.stop().block
    assert phrase("still-red") in writer.stop().notice
    notice = chat.stop().notice
    assert str(side.root) in notice
    assert "test_discount" in notice
    assert project.read(TOTALS) == RIGHT
    chat.prompt()
    assert chat.stop().ran_nothing


def test_stop_waits_for_agents_in_the_background_but_not_for_a_shell(project):
    chat = project.conversation()
    chat.prompt()
    project.write("new.py", UNDEFINED)
    for kind in ("subagent", "workflow"):
        assert chat.stop(background_tasks=[{"type": kind}]).ran_nothing
    assert "F821" in chat.stop(background_tasks=[{"type": "shell"}]).block


def test_copilots_stop_for_a_subagent_is_not_its_parents(project):
    chat = project.conversation("copilot")
    project.write("new.py", UNDEFINED)
    sent = payload("copilot", "Stop.in-subagent") | {"cwd": str(project.root)}
    assert chat.send_raw("Stop", json.dumps(sent)) == {}
