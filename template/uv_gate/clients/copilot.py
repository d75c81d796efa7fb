"""Copilot CLI, and VS Code's own agent, which reads the same file of hooks."""

from __future__ import annotations

import os

from uv_gate.clients.client import MOMENTS, Client, Line, Moment
from uv_gate.clients.reply import Reply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from pathlib import Path

    from uv_gate.clients.payload import Event

_MARK = "UV_GATE_COPILOT"
"""Set by the entries of its own hooks file."""
_RULES = ".agents/copilot-permissions.json"
_TOOLS_OF_VS_CODE = {
    "run_in_terminal": "Bash",
    "read_file": "Read",
    "create_file": "Write",
    **dict.fromkeys(("replace_string_in_file", "multi_replace_string_in_file"), "Edit"),
    **dict.fromkeys(("insert_edit_into_file", "apply_patch", "edit_notebook_file"), "Edit"),
}
_FIELDS_OF_VS_CODE = {"filePath": "file_path", "oldString": "old_string", "newString": "new_string"}


class Copilot(Client):
    """It also runs the hooks in Claude Code's settings, but not the permission lists."""

    name, title, folders = "copilot", "Copilot CLI", (".github/hooks/", ".github/copilot/")
    hooks_file, rules_file = ".github/hooks/gate.json", _RULES
    files = (hooks_file, _RULES, *(f".github/copilot/settings{s}.json" for s in ("", ".local")))
    switches = {("disableAllHooks",): True}
    moments = {name: moment for name, moment in MOMENTS.items() if name != "SubagentStart"}
    own_fields = {"timestamp": "now"}
    own_variables = {"COPILOT_CLI": "1"}
    echoes_blocks = lets_hooks_ask = True
    timeout_key, default_timeout = "timeoutSec", 30

    def has_sent(self, payload: Mapping[str, object]) -> bool:
        # Its agent's shell has the variable too, and may start another client.
        return "timestamp" in payload and "COPILOT_CLI" in os.environ

    def moment(self, event: Event) -> Moment | None:
        if _MARK not in os.environ and _MARK.encode() in event.file_at_home(self.hooks_file):
            return None  # It came through Claude Code's settings, and comes again from our file.
        if event.subagent and event.name in ("UserPromptSubmit", "Stop"):
            # A subagent starts with a prompt. Only its SubagentStop can block, and not its Stop.
            return None if event.name == "Stop" else Moment.SUBAGENT
        return super().moment(event)

    def is_attended(self, event: Event) -> bool:
        from uv_gate.clients import attendance

        return self.name == "copilot" and attendance.of_copilot_cli()

    def lines(self, event: Event, reply: Reply) -> list[Line]:
        """It shows no `systemMessage`, but does show a line of progress."""
        (line,) = super().lines(event, reply)
        if reply.context:
            del line["hookSpecificOutput"]
            line["additionalContext"] = reply.context
        said = reply.for_the_user
        return [{"type": "progress", "message": said}, line] if said else [line]

    def faults(self, root: Path) -> Iterator[str]:
        from uv_gate.base import files

        for path in (*self.files, ".claude/settings.json", ".claude/settings.local.json"):
            if files.parse_json(path, files.read(root / path)).get("disableAllHooks"):
                yield f'{path} sets "disableAllHooks", so Copilot CLI runs no gate. Remove it.'


class VSCode(Copilot):
    """It ignores matchers, and reads one JSON object. That suits Copilot's cloud agent too."""

    name, title = "vscode", "VS Code"

    def has_sent(self, payload: Mapping[str, object]) -> bool:
        is_geminis = payload["hook_event_name"] == "SessionStart" and _MARK not in os.environ
        return "timestamp" in payload and "COPILOT_CLI" not in os.environ and not is_geminis

    def as_claudes(self, payload: dict[str, object], home: str) -> dict[str, object]:
        tool, given = str(payload.get("tool_name")), payload.get("tool_input")
        if tool not in _TOOLS_OF_VS_CODE or not isinstance(given, dict):
            return payload
        fields = {_FIELDS_OF_VS_CODE.get(key, key): value for key, value in given.items()}
        if isinstance(parts := given.get("replacements"), list):
            files = (part.get("filePath") for part in parts if isinstance(part, dict))
            fields["command"] = "\n".join(f"*** Update File: {file}" for file in files)
        fields = {"command": given.get("input")} | fields
        return payload | {"tool_name": _TOOLS_OF_VS_CODE[tool], "tool_input": fields}

    def moment(self, event: Event) -> Moment | None:
        is_about_a_tool = self.moments.get(event.name) in (Moment.COMMAND, Moment.EDIT)
        wanted = ("Edit", "Write", *(("Read", *self.shell_tools) * (event.name == "PreToolUse")))
        return None if is_about_a_tool and event.tool not in wanted else super().moment(event)

    def lines(self, event: Event, reply: Reply) -> list[Line]:
        (line,) = Client.lines(self, event, reply)
        if reply.block:
            verdict = {"decision": "block", "reason": reply.block}
            line["hookSpecificOutput"] = {"hookEventName": event.name, **verdict}
        return [line]
