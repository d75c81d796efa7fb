"""Cursor. It also runs the hooks in Claude Code's settings, under its own event names."""

from __future__ import annotations

import os

from uv_gate.clients.client import Client, Line, Moment

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from uv_gate.clients.payload import Event
    from uv_gate.clients.reply import Reply

_MARK = "UV_GATE_CURSOR"
"""Set by the entries of its own hooks file."""


class Cursor(Client):
    name, title, folders = "cursor", "Cursor", (".cursor/hooks.json",)
    hooks_file, rules_file = ".cursor/hooks.json", ".agents/cursor-permissions.json"
    files = (hooks_file, rules_file)
    moments = {
        "sessionStart": Moment.START,
        "beforeSubmitPrompt": Moment.PROMPT,
        "preToolUse": Moment.COMMAND,
        "beforeShellExecution": Moment.COMMAND,
        "postToolUse": Moment.EDIT,
        "afterAgentResponse": Moment.RESPONSE,
        "stop": Moment.STOP,
    }
    shell_tools, edit_tool = ("Shell",), "Write"
    own_fields = {"cursor_version": "doctor"}
    echoes_blocks = lets_hooks_ask = has_the_agent_tell = True

    def has_sent(self, payload: Mapping[str, object]) -> bool:
        return "cursor_version" in payload

    def as_claudes(self, payload: dict[str, object], home: str) -> dict[str, object]:
        roots = payload.get("workspace_roots")
        known = {
            "session_id": payload.get("conversation_id"),
            "prompt_id": payload.get("generation_id"),
            "cwd": roots[0] if isinstance(roots, list) and len(roots) == 1 else home,
            "stop_hook_active": bool(payload.get("loop_count")),
            "last_assistant_message": payload.get("text"),
            "tool_name": "Shell",
            "tool_input": {"command": payload.get("command")},
        }
        return known | {key: value for key, value in payload.items() if value}

    def moment(self, event: Event) -> Moment | None:
        if _MARK not in os.environ and _MARK.encode() in event.file_at_home(self.hooks_file):
            return None  # It came through Claude Code's settings, and comes again from our file.
        if event.name == "postToolUse" and event.tool not in ("Write", "Edit", "Delete"):
            return None
        return None if event.was_cut_off else super().moment(event)

    def lines(self, event: Event, reply: Reply) -> list[Line]:
        """Output that is not JSON would refuse the tool."""
        if event.moment is Moment.STOP:
            telling = reply.notice and f"{self.telling}\n\n{reply.notice}"
            return [{"followup_message": reply.block or telling}] if reply.block or telling else []
        line: Line = {"additional_context": reply.context} if reply.context else {}
        if reply.notice:
            line["user_message"] = reply.notice
        if event.moment is Moment.PROMPT:
            line["continue"] = True
        # Only there is a question put to the user.
        question = reply.question if event.name == "beforeShellExecution" else ""
        if said := reply.refusal or question:
            decision = "deny" if reply.refusal else "ask"
            line |= {"permission": decision, "agent_message": said, "user_message": said}
        return [line] if line else []
