"""Copilot CLI. It also runs the hooks in Claude Code's settings, but not the permission lists."""

from __future__ import annotations

import json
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


class Copilot(Client):
    name, title, folders = "copilot", "Copilot CLI", (".github/hooks/", ".github/copilot/")
    hooks_file = ".github/hooks/gate.json"
    files = (hooks_file, _RULES, *(f".github/copilot/settings{s}.json" for s in ("", ".local")))
    switches = {("disableAllHooks",): True}
    moments = {name: moment for name, moment in MOMENTS.items() if name != "SubagentStart"}
    own_fields = {"timestamp": "now"}
    own_variables = {"COPILOT_CLI": "1"}
    echoes_blocks = lets_hooks_ask = True
    timeout_key, default_timeout = "timeoutSec", 30

    def has_sent(self, payload: Mapping[str, object]) -> bool:
        # Its agent's shell has the variable too, and may start another client.
        return "timestamp" in payload and ("COPILOT_CLI" in os.environ or _MARK in os.environ)

    def moment(self, event: Event) -> Moment | None:
        if _MARK not in os.environ and _MARK.encode() in event.file_at_home(self.hooks_file):
            return None  # It came through Claude Code's settings, and comes again from our file.
        if event.subagent and event.name in ("UserPromptSubmit", "Stop"):
            # A subagent starts with a prompt. Only its SubagentStop can block, and not its Stop.
            return None if event.name == "Stop" else Moment.SUBAGENT
        return super().moment(event)

    def permission(self, event: Event) -> Reply | None:
        from uv_gate.clients import permissions

        lists = json.loads(event.file_at_home(_RULES).strip() or "{}").get("permissions", {})
        rules = [(kind, rule) for kind in ("ask", "deny") for rule in lists.get(kind, ())]
        return permissions.answer(event, [*permissions.GIT_RESTORE, *rules] if rules else [])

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
