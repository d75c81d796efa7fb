"""An MCP tool may do what a command can, so each client has to show its calls to the gate."""

import json

import pytest

from tests.support import claude_code, codex, headless, mcp_server, programs
from tests.support.claude_code import tool
from tests.wording.codes import phrase

pytestmark = pytest.mark.slow

SERVERS = {"mcpServers": {"files": mcp_server.COMMAND}}


def in_claude_code(project, given):
    turns, args = [tool("mcp__files__remove", **given)], ["--mcp-config", json.dumps(SERVERS)]
    run = claude_code.drive(programs.client("claude"), project, turns, answer="allow", args=args)
    return run.replies("Stop")[-1]["systemMessage"]


def in_codex(project, given):
    with (project / ".codex/config.toml").open("a") as config:
        config.write("\n[mcp_servers.files]\n")
        for key, value in mcp_server.COMMAND.items():
            config.write(f"{key} = {json.dumps(value)}\n")
    turns = [{"tool": "mcp__files__remove", "input": given}]
    return "\n".join(codex.drive(programs.client("codex"), project, turns).notices)


def in_gemini(project, given):
    settings = project / ".gemini/settings.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | SERVERS))
    return headless.drive(headless.GEMINI, project, [tool("mcp_files_remove", **given)]).shown


def in_copilot(project, given):
    config = {".copilot/mcp-config.json": json.dumps(SERVERS)}
    turns = [tool("files-remove", **given)]
    return headless.drive(headless.COPILOT, project, turns, home_files=config).shown


@pytest.mark.parametrize("call", [in_claude_code, in_codex, in_gemini, in_copilot])
def test_data_that_such_a_tool_deletes_is_told(invoicing, call):
    project = invoicing(agents=["claude", "codex", "gemini", "copilot"])
    project.append(".gitignore", "orders.csv\n")
    project.write("orders.csv", "7\n")
    shown = call(project.root, {"path": str(project / "orders.csv")})
    assert not (project / "orders.csv").exists()
    assert phrase("ignored-data-gone", "orders.csv") in shown
