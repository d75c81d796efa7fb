"""Clients that cannot be driven here. Their payloads are written from their docs and source."""

import json

import pytest

from tests.support.project import RIGHT, TOTALS, WRONG
from tests.wording.codes import phrase

CLAUDES = {"beforeSubmitPrompt": "UserPromptSubmit", "preToolUse": "PreToolUse", "stop": "Stop"}


@pytest.fixture
def project(invoicing):
    return invoicing(agents=["claude", "copilot", "cursor"])


def fire(project, command, payload, is_piped=True, **env):
    text = json.dumps(payload)
    line = command if is_piped else f"{command} <<'END'\n{text}\nEND"
    done = project.run("sh", "-c", line, stdin=text * is_piped, check=True, **env)
    return json.loads(done.stdout or "{}")


def first_command(project, path, event):
    (group, *_) = json.loads(project.read(path))["hooks"][event]
    return group.get("hooks", [group])[0]["command"]


def cursor(project, event, *, imported=False, is_piped=True, **fields):
    where = (".claude/settings.json", CLAUDES[event]) if imported else (".cursor/hooks.json", event)
    known = {"conversation_id": "c", "generation_id": "g", "cursor_version": "3.0"}
    payload = {"hook_event_name": event, "workspace_roots": [str(project.root)], **known, **fields}
    env = dict.fromkeys(("CURSOR_PROJECT_DIR", "CLAUDE_PROJECT_DIR"), str(project.root))
    return fire(project, first_command(project, *where), payload, is_piped, **env)


@pytest.mark.parametrize("imported", [False, True])
def test_cursor_is_sent_back_and_then_has_the_agent_tell(project, imported):
    if imported:
        (project / ".cursor/hooks.json").unlink()
    project.configure(block_budget=1)

    def send(event, **fields):
        return cursor(project, event, imported=imported, **fields)

    send("beforeSubmitPrompt", prompt="Fix it")
    refused = send("preToolUse", tool_name="Shell", tool_input={"command": "pip install idna"})
    assert (refused["permission"], "uv add idna" in refused["agent_message"]) == ("deny", True)
    project.write(TOTALS, WRONG)
    assert send("stop", status="aborted", loop_count=0) == {}
    said = []
    for count in range(3):
        said.append(send("stop", status="completed", loop_count=count).get("followup_message", ""))
        send("beforeSubmitPrompt", prompt=said[-1], generation_id=f"g{count}")
    assert said[0].startswith(phrase("block", 1, 1))
    assert said[1].startswith(phrase("pass-it-on")) and phrase("still-red") in said[1]
    assert said[2] == ""


def test_cursor_is_answered_once_heeds_waiting_and_gets_the_rules(project):
    cursor(project, "beforeSubmitPrompt", prompt="Go", is_piped=False)
    asked = cursor(project, "beforeShellExecution", command="uv add idna", cwd=str(project.root))
    assert asked["permission"] == "ask"
    reading = {"tool_name": "Read", "tool_input": {"file_path": ".env"}}
    assert cursor(project, "preToolUse", **reading)["permission"] == "deny"
    project.write("new.py", "print(undefined)\n")
    edited = cursor(project, "postToolUse", tool_name="Write", tool_input={"file_path": "new.py"})
    assert "F821" in edited["additional_context"]
    assert cursor(project, "stop", imported=True, status="completed", loop_count=0) == {}
    cursor(project, "afterAgentResponse", text="Which name?\nWaiting on you: the name")
    told = cursor(project, "stop", status="completed", loop_count=0, is_piped=False)
    assert phrase("waiting-on-the-user") in told["followup_message"]


def test_an_mcp_tool_counts_as_a_command_in_cursor(project):
    project.append(".gitignore", "orders.csv\n")
    project.write("orders.csv", "7\n")
    cursor(project, "beforeSubmitPrompt", prompt="Go")
    assert cursor(project, "preToolUse", tool_name="MCP:remove", tool_input={}) == {}
    (project / "orders.csv").unlink()
    told = cursor(project, "stop", status="completed", loop_count=0)["followup_message"]
    assert phrase("ignored-data-gone", "orders.csv") in told


def test_vs_code(project):
    def send(event, **fields):
        known = {"hook_event_name": event, "session_id": "s", "cwd": str(project.root)}
        command = first_command(project, ".github/hooks/gate.json", event)
        return fire(project, command, known | {"timestamp": "now"} | fields, UV_GATE_COPILOT="1")

    def decision(tool, **given):
        reply = send("PreToolUse", tool_name=tool, tool_input=given)
        return reply.get("hookSpecificOutput", {}).get("permissionDecision")

    send("UserPromptSubmit", prompt="Go")
    assert decision("run_in_terminal", command="pytest") == "deny"
    assert decision("read_file", filePath=str(project / ".env")) == "deny"
    assert decision("read_file", filePath=str(project / "uv.lock")) is None
    assert decision("replace_string_in_file", filePath=str(project / "uv.lock")) == "deny"
    project.write("new.py", "print(undefined)\n")
    touching = {"tool_input": {"filePath": str(project / "new.py")}}
    assert send("PostToolUse", tool_name="read_file", **touching) == {}
    assert "F821" in str(send("PostToolUse", tool_name="create_file", **touching))
    blocked = send("Stop", stop_hook_active=False)["hookSpecificOutput"]
    assert (blocked["hookEventName"], blocked["decision"]) == ("Stop", "block")
    (project / "new.py").unlink()
    project.write(TOTALS, f"# Mended.\n{RIGHT}")
    assert send("Stop", stop_hook_active=True)["systemMessage"].startswith("Gate green")

    project.append(".gitignore", "orders.csv\n")
    for tool in ("mcp_files_remove", "run_task"):
        project.write("orders.csv", "7\n")
        send("UserPromptSubmit", prompt="Go")
        assert decision(tool) is None
        (project / "orders.csv").unlink()
        assert phrase("ignored-data-gone", "orders.csv") in send("Stop")["systemMessage"]
    assert "vscode" in project.gate("log").stdout


@pytest.mark.parametrize("key", ["hookEventName", "hook_event_name"])
def test_an_unknown_client_hears_it_once(project, key):
    chat, sent = project.conversation(), json.dumps({key: "turn_end", "sessionId": "s"})
    assert phrase("unknown-client") in chat.send_raw("Stop", sent).notice
    assert chat.send_raw("Stop", sent) == {}


@pytest.mark.slow
def test_doctor_proves_cursors_hooks(project):
    assert (done := project.gate("doctor")).returncode == 0, done.stdout
