"""Copilot CLI, and VS Code's own agent, which reads the same file of hooks."""

from __future__ import annotations

import os

from uv_gate.clients.client import MCP, MOMENTS, Client, Line, Moment
from uv_gate.clients.reply import Reply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from pathlib import Path

    from uv_gate.clients.payload import Event

_VARIABLE = "UV_GATE_COPILOT"
_TOOLS_OF_VS_CODE = {
    "run_in_terminal": "Bash",
    "read_file": "Read",
    "create_file": "Write",
    "replace_string_in_file": "Edit",
    "multi_replace_string_in_file": "Edit",
    "insert_edit_into_file": "Edit",
    "apply_patch": "Edit",
    "edit_notebook_file": "Edit",
    # Like an MCP tool, these run code and show no command line.
    "run_task": MCP,
    "create_and_run_task": MCP,
    "run_notebook_cell": MCP,
}
_FIELDS_OF_VS_CODE = {"filePath": "file_path", "oldString": "old_string", "newString": "new_string"}


class Copilot(Client):
    """Copilot CLI also runs the hooks in Claude Code's settings, but not the permission lists."""

    name = "copilot"
    title = "Copilot CLI"
    folders = (".github/hooks/", ".github/copilot/")
    hooks_file = ".github/hooks/gate.json"
    rules_file = ".agents/copilot-permissions.json"
    files = (
        hooks_file,
        rules_file,
        ".github/copilot/settings.json",
        ".github/copilot/settings.local.json",
    )
    switches = {("disableAllHooks",): True}
    moments = {name: moment for name, moment in MOMENTS.items() if name != "SubagentStart"}
    hooks_file_variable = _VARIABLE
    mcp_tool_mark = "-"  # It joins the names of the server and the tool with a hyphen.
    own_fields = {"timestamp": "now"}
    own_variables = {"COPILOT_CLI": "1"}
    echoes_blocks = True
    lets_hooks_ask = True
    timeout_key = "timeoutSec"
    default_timeout = 30

    def has_sent(self, payload: Mapping[str, object]) -> bool:
        # Its agent's shell has the variable too, and may start another client.
        return "timestamp" in payload and "COPILOT_CLI" in os.environ

    def moment(self, event: Event) -> Moment | None:
        moment = super().moment(event)
        if not event.subagent:
            return moment
        if moment is Moment.PROMPT:
            return Moment.SUBAGENT  # A subagent starts with a prompt.
        if moment is Moment.STOP:
            return None  # A subagent's Stop cannot block. Its SubagentStop can.
        return moment

    def is_attended(self, event: Event) -> bool:
        from uv_gate.clients import attendance

        return attendance.of_copilot_cli()

    def lines(self, event: Event, reply: Reply) -> list[Line]:
        """Copilot CLI shows no `systemMessage`, but it does show a line of progress."""
        (line,) = super().lines(event, reply)
        if reply.context:
            del line["hookSpecificOutput"]
            line["additionalContext"] = reply.context
        if reply.for_the_user:
            return [{"type": "progress", "message": reply.for_the_user}, line]
        return [line]

    def faults(self, root: Path) -> Iterator[str]:
        from uv_gate.base import files

        for path in (*self.files, ".claude/settings.json", ".claude/settings.local.json"):
            if files.parse_json(path, files.read(root / path)).get("disableAllHooks"):
                yield f'{path} sets "disableAllHooks", so Copilot CLI runs no gate. Remove it.'


class VSCode(Copilot):
    """VS Code ignores matchers, and reads one JSON object. That suits Copilot's cloud agent too."""

    name = "vscode"
    title = "VS Code"
    mcp_tool_mark = Client.mcp_tool_mark
    tools_by_event = {
        "PreToolUse": ("Edit", "Write", "Read", MCP, *Client.shell_tools),
        "PostToolUse": ("Edit", "Write"),
    }

    def has_sent(self, payload: Mapping[str, object]) -> bool:
        # Gemini CLI's SessionStart has a timestamp too.
        is_geminis = payload["hook_event_name"] == "SessionStart" and _VARIABLE not in os.environ
        return "timestamp" in payload and "COPILOT_CLI" not in os.environ and not is_geminis

    def with_standard_fields(self, payload: dict[str, object], home: str) -> dict[str, object]:
        tool = _TOOLS_OF_VS_CODE.get(str(payload.get("tool_name")))
        given = payload.get("tool_input")
        if not tool or not isinstance(given, dict):
            return payload
        fields = {"command": given.get("input")}  # The patch of `apply_patch` is its `input`.
        for key, value in given.items():
            fields[_FIELDS_OF_VS_CODE.get(key, str(key))] = value
        if isinstance(replacements := given.get("replacements"), list):
            # A patch is the one standard field that can name several files.
            paths = [part.get("filePath") for part in replacements if isinstance(part, dict)]
            fields["command"] = "\n".join(f"*** Update File: {path}" for path in paths)
        return payload | {"tool_name": tool, "tool_input": fields}

    def is_attended(self, event: Event) -> bool:
        return False

    def lines(self, event: Event, reply: Reply) -> list[Line]:
        (line,) = Client.lines(self, event, reply)
        if reply.block:
            verdict = {"decision": "block", "reason": reply.block}
            line["hookSpecificOutput"] = {"hookEventName": event.name, **verdict}
        return [line]
