"""Copilot CLI reads the hooks in .claude/settings.json. These are its recorded payloads."""

import json

import pytest

from tests.support import DATA, wheel
from tests.support.project import TOTALS, WRONG, payload
from tests.wording.codes import values_in


def replay(chat, name, **fields):
    """`send_raw` insists on exit 0: with 1 or 2, Copilot would deny the tool call."""
    sent = payload("copilot", name) | {"session_id": chat.id} | fields
    root = json.dumps(chat.project.root.as_posix())[1:-1]
    text = json.dumps(sent).replace("/home/dev/invoicing", root)
    return chat.send_raw(sent["hook_event_name"], text)


def test_its_own_field_names_are_understood(project):
    chat = project.conversation("copilot")
    assert values_in("checks-at-start", replay(chat, "SessionStart.new")["additionalContext"])
    assert replay(chat, "UserPromptSubmit") == {}
    for tool in ("Bash", "Edit", "Edit-patch", "Write"):
        assert replay(chat, f"PreToolUse.{tool}") == {}
    assert "uv run pytest" in chat.command("pytest").refusal
    assert replay(chat, "PostToolUse.Bash") == {}
    for tool, file in (("Edit", "a.py"), ("Edit-patch", "a.py"), ("Write", "b.py")):
        name = tool.replace("-", "_").lower()
        project.write(file, f"print({name})\n")
        assert f"`{name}`" in replay(chat, f"PostToolUse.{tool}")["additionalContext"]


@pytest.mark.slow
def test_the_echo_of_a_block_refills_no_budget_and_a_real_prompt_does(project):
    project.configure(block_budget=2)
    chat = project.conversation("copilot")
    replay(chat, "UserPromptSubmit")
    project.write(TOTALS, WRONG)
    reason = replay(chat, "Stop.first").block
    replay(chat, "UserPromptSubmit.after-block", prompt=reason)
    assert replay(chat, "Stop.after-block").block_number == (2, 2)
    replay(chat, "UserPromptSubmit.after-block")
    assert "test_discount" in replay(chat, "Stop.after-block").progress[0]

    replay(chat, "UserPromptSubmit")
    project.write("src/invoicing/new.py", "print(undefined)\n")
    assert replay(chat, "Stop.first").block_number == (1, 2)


def test_a_damaged_or_missing_gate_locks_nobody_out(project):
    chat = project.conversation("copilot")
    wheel.edit(project / ".agents/gate", "hooks/__init__.py", lambda _: "<<<<<<< before updating\n")
    for recorded in (DATA / "payloads/copilot").glob("*.json"):
        assert "not verified" in replay(chat, recorded.stem).notice

    (project / ".agents/gate/hook.py").unlink()
    sent = json.dumps(chat.payload("command"))
    done = project.run(*chat.launcher("PreToolUse"), stdin=sent, **chat.env)
    assert (done.returncode, done.stdout) == (0, "")
