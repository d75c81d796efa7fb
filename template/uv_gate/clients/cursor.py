"""Cursor. It also runs the hooks in Claude Code's settings, under its own event names."""

from __future__ import annotations

from uv_gate.clients.client import Client, Line, Moment

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from uv_gate.clients.payload import Event
    from uv_gate.clients.reply import Reply


class Cursor(Client):
    name = "cursor"
    title = "Cursor"
    folders = (".cursor/hooks.json",)
    hooks_file = ".cursor/hooks.json"
    rules_file = ".agents/cursor-permissions.json"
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
    tools_by_event = {"postToolUse": ("Write", "Edit", "Delete")}
    hooks_file_variable = "UV_GATE_CURSOR"
    shell_tools = ("Shell",)
    edit_tool = "Write"
    mcp_tool_mark = "MCP:"
    own_fields = {"cursor_version": "doctor"}
    echoes_blocks = True
    lets_hooks_ask = True
    has_the_agent_tell = True

    def has_sent(self, payload: Mapping[str, object]) -> bool:
        return "cursor_version" in payload

    def with_standard_fields(self, payload: dict[str, object], home: str) -> dict[str, object]:
        roots = payload.get("workspace_roots")
        defaults = {
            "session_id": payload.get("conversation_id"),
            "prompt_id": payload.get("generation_id"),
            "cwd": roots[0] if isinstance(roots, list) and len(roots) == 1 else home,
            "stop_hook_active": bool(payload.get("loop_count")),
            "last_assistant_message": payload.get("text"),
            # `beforeShellExecution` names no tool, and has the command as a field of its own.
            "tool_name": "Shell",
            "tool_input": {"command": payload.get("command")},
        }
        return defaults | {key: value for key, value in payload.items() if value}

    def moment(self, event: Event) -> Moment | None:
        return None if event.was_cut_off else super().moment(event)

    def lines(self, event: Event, reply: Reply) -> list[Line]:
        """Cursor refuses a tool whose hook prints anything but JSON."""
        if event.moment is Moment.STOP:
            return self._lines_at_stop(reply)
        line: Line = {}
        if reply.context:
            line["additional_context"] = reply.context
        if reply.notice:
            line["user_message"] = reply.notice
        if event.moment is Moment.PROMPT:
            line["continue"] = True
        if reply.refusal:
            line |= _permission("deny", reply.refusal)
        elif reply.question and event.name == "beforeShellExecution":  # No other event can ask.
            line |= _permission("ask", reply.question)
        return [line] if line else []

    def _lines_at_stop(self, reply: Reply) -> list[Line]:
        if reply.block:
            return [{"followup_message": reply.block}]
        if reply.notice:
            return [{"followup_message": f"{self.notice_preamble}\n\n{reply.notice}"}]
        return []


def _permission(decision: str, reason: str) -> Line:
    return {"permission": decision, "agent_message": reason, "user_message": reason}
