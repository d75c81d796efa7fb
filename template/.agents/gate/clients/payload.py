"""Read a hook's payload, from Claude Code, Codex or Copilot CLI, as one kind of event."""

import json
import os
import re

MOMENTS = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "command",
    "PostToolUse": "edit",
    "Stop": "stop",
}
_PATCH_HEADER = r"(?m)^\*\*\* (?:Add File|Update File|Move to): (.+?)\r?$"


class Event:
    """A field that is missing or of another type reads as empty: clients differ, and change."""

    def __init__(self, raw: bytes) -> None:
        try:
            payload = json.loads(raw.decode("utf-8-sig", "replace"))
        except ValueError:
            payload = None
        self.name = _text(payload, "hook_event_name")
        if not self.name:
            raise ValueError("the client's payload is not a JSON object with `hook_event_name`")
        self._payload: dict[str, object] = payload
        self._input = payload.get("tool_input")
        self.moment = MOMENTS.get(self.name)
        self.conversation = _text(payload, "session_id")
        self.subagent = _text(payload, "agent_id")
        self.turn = _text(payload, "prompt_id") or _text(payload, "turn_id")
        self.cwd = _native(_text(payload, "cwd"))
        self.prompt = _text(payload, "prompt")
        self.last_message = _text(payload, "last_assistant_message")
        self.is_after_block = payload.get("stop_hook_active") is True
        self.is_planning = payload.get("permission_mode") == "plan"

    @property
    def is_from_copilot(self) -> bool:
        return os.environ.get("COPILOT_CLI") == "1" and not self.turn

    @property
    def has_language_server(self) -> bool:
        """Only Claude Code starts the server that the project registers."""
        return "prompt_id" in self._payload

    @property
    def is_clients_own_prompt(self) -> bool:
        """A subagent's task, or Claude Code's word that a background task has ended."""
        return bool(self.subagent) or self.prompt.lstrip().startswith("<task-notification>")

    @property
    def subagents_are_working(self) -> bool:
        tasks = self._payload.get("background_tasks")
        return isinstance(tasks, list) and any(_text(t, "type") == "subagent" for t in tasks)

    @property
    def command(self) -> str:
        is_shell = self._payload.get("tool_name") in ("Bash", "PowerShell")
        return _text(self._input, "command") if is_shell else ""

    @property
    def dialect(self) -> str:
        # Codex calls its shell tool Bash on every system, and runs PowerShell on Windows.
        is_codex_on_windows = "turn_id" in self._payload and _has_drive(self.cwd)
        is_powershell = self._payload.get("tool_name") == "PowerShell" or is_codex_on_windows
        return "powershell" if is_powershell else "bash"

    @property
    def edited(self) -> list[str]:
        """The files that an edit tool wrote, as paths from `cwd`."""
        if self._payload.get("tool_target_is_remote") is True:
            return []
        if named := _text(self._input, "file_path") or _text(self._input, "path"):
            return [self._from_cwd(named)]
        patch = self._input if isinstance(self._input, str) else _text(self._input, "command")
        return [self._from_cwd(path) for path in re.findall(_PATCH_HEADER, patch)]

    def _from_cwd(self, path: str) -> str:
        if not _has_drive(self.cwd):
            return path
        from pathlib import PureWindowsPath

        full = PureWindowsPath(self.cwd, _native(path))
        return (full.relative_to(self.cwd) if full.is_relative_to(self.cwd) else full).as_posix()


def _text(mapping: object, key: str) -> str:
    value = mapping.get(key) if isinstance(mapping, dict) else None
    return value if isinstance(value, str) else ""


def _has_drive(path: str) -> bool:
    return path[1:3] in (":\\", ":/") or path.startswith("\\\\")


def _native(path: str) -> str:
    """On Windows, Git Bash spells `C:/x` as `/c/x`, and Codex may put `\\\\?\\` before it."""
    if os.name == "nt" and path[:1] == path[2:3] == "/":
        return f"{path[1]}:{path[2:]}"
    return path.removeprefix("\\\\?\\") if path[5:6] == ":" else path
