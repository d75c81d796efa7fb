"""Read a hook's payload, from any client, as one kind of event."""

import json
import os
import re

from uv_gate.base.variables import native
from uv_gate.clients import SENDERS

_PATCH_HEADER = r"(?m)^\*\*\* (?:Add File|Delete File|Update File|Move to): (.+?)\r?$"
_IDS = ("session_id", "sessionId", "conversation_id", "conversationId")
_START_CONTEXT = r"(?s)\A\s*<hook_context>.*?</hook_context>\s*"


class Event:
    """A field that is missing or of another type reads as empty: clients differ, and change."""

    def __init__(self, raw: bytes, home: str) -> None:
        self.raw, self.home = raw, home
        """The checkout whose launcher the client has started."""
        try:
            payload = json.loads(raw.decode("utf-8-sig", "replace"))
        except ValueError:
            payload = None
        self.name = _text(payload, "hook_event_name")
        if not any(_text(payload, key) for key in ("hook_event_name", "hookEventName", *_IDS)):
            raise ValueError("the client's payload is not a JSON object with `hook_event_name`")
        senders = [c for c in SENDERS if self.name in c.moments and c.has_sent(payload)]
        self.client = senders[-1] if senders else SENDERS[0]
        self.stranger = "" if senders else _stranger(self.name, payload)
        """For a client that the gate does not know, what tells its conversations apart."""
        payload = self.client.as_claudes(payload, home)
        self._payload: dict[str, object] = payload
        self._input = payload.get("tool_input")
        self.conversation = _text(payload, "parent_agent_id") or _text(payload, "session_id")
        self.subagent = _text(payload, "agent_id")
        self.turn = _text(payload, "prompt_id") or _text(payload, "turn_id")
        self.cwd = native(_text(payload, "cwd"))
        if folder := _text(self._input, "dir_path"):
            self.cwd = os.path.join(self.cwd, folder)
        self.tool = _text(payload, "tool_name")
        self.transcript = _text(payload, "transcript_path")
        self.config_file = _text(payload, "file_path")
        self.last_message = _text(payload, "last_assistant_message")
        self.last_message = self.last_message or _text(payload, "prompt_response")
        self.is_after_block = payload.get("stop_hook_active") is True
        self.may_be_after_block = self.is_after_block or self.client.forgets_blocks
        self.was_cut_off = payload.get("status") in ("aborted", "error")
        self.is_planning = payload.get("permission_mode") == "plan"
        self.moment = self.client.moment(self)

    @property
    def prompt(self) -> str:
        """Without the start message, which `gemini -p` puts in front."""
        return re.sub(_START_CONTEXT, "", _text(self._payload, "prompt"))

    @property
    def is_clients_own_prompt(self) -> bool:
        """A subagent's task, or word from a background task or a teammate."""
        starts = ("<task-notification>", "<teammate-message", self.client.telling)
        return bool(self.subagent) or self.prompt.lstrip().startswith(starts)

    @property
    def is_typed_by_user(self) -> bool:
        is_echo = self.client.echoes_blocks and re.search(r"(?m)^Gate block \d+ of", self.prompt)
        return not is_echo and not self.is_clients_own_prompt

    def echoes(self, reason: str) -> bool:
        """Whether the prompt is this block's reason. The user's own hooks may have added theirs."""
        return self.client.echoes_blocks and bool(reason) and reason in self.prompt

    @property
    def agents_in_the_background(self) -> set[str]:
        """Their kinds."""
        tasks = self._payload.get("background_tasks")
        kinds = {_text(task, "type") for task in tasks} if isinstance(tasks, list) else set()
        return kinds & {"subagent", "workflow", "teammate"}

    @property
    def follows_a_clear(self) -> bool:
        return self._payload.get("source") == "clear"

    @property
    def command(self) -> str:
        return _text(self._input, "command") if self.tool in self.client.shell_tools else ""

    @property
    def dialect(self) -> str:
        is_native = self.client.uses_powershell_on_windows and _has_drive(self.cwd)
        return "powershell" if is_native or self.tool == "PowerShell" else "bash"

    @property
    def edited(self) -> list[str]:
        """The files that a file tool names, as paths from `cwd`."""
        if self._payload.get("tool_target_is_remote") is True:
            return []
        keys = ("file_path", "path", "notebook_path")
        if named := next(filter(None, (_text(self._input, key) for key in keys)), ""):
            return [self._from_cwd(named)]
        patch = self._input if isinstance(self._input, str) else _text(self._input, "command")
        return [self._from_cwd(path) for path in re.findall(_PATCH_HEADER, patch)]

    @property
    def searched(self) -> list[str]:
        """The files and globs that a search tool names, as paths from `cwd`."""
        given = self._input if isinstance(self._input, dict) else {}
        named = given.get("paths") or given.get("path") or given.get("file_path") or "."
        places = [str(place) for place in named] if isinstance(named, list) else [str(named)]
        return places + [os.path.join(place, _text(given, "glob")) for place in places]

    @property
    def edit_texts(self) -> tuple[str, str]:
        """The text that a file tool took out and put in, as far as the payload shows it."""
        given = self._input
        patch = given if isinstance(given, str) else _text(given, "command")
        old, new = ("\n".join(re.findall(rf"(?m)^[{sign}](.*)", patch)) for sign in "-+")
        for key in ("new_string", "new_str", "content", "file_text"):
            new = new or _text(given, key)
        return old or _text(given, "old_string") or _text(given, "old_str"), new

    def file_at_home(self, path: str) -> bytes:
        """Empty where there is none."""
        try:
            with open(os.path.join(self.home, path), "rb") as file:
                return file.read()
        except OSError:
            return b""

    def _from_cwd(self, path: str) -> str:
        if not _has_drive(self.cwd):
            return path
        from pathlib import PureWindowsPath

        full = PureWindowsPath(self.cwd, native(path))
        return (full.relative_to(self.cwd) if full.is_relative_to(self.cwd) else full).as_posix()


def _stranger(event: str, payload: dict[str, object]) -> str:
    """Empty for a known client's event that the gate has no answer to."""
    is_claudes = event[:1].isupper() and ("permission_mode" in payload or len(payload) == 1)
    return "" if is_claudes or "cursor_version" in payload else str([*map(payload.get, _IDS)])


def _text(mapping: object, key: str) -> str:
    value = mapping.get(key) if isinstance(mapping, dict) else None
    return value if isinstance(value, str) else ""


def _has_drive(path: str) -> bool:
    return path[1:3] in (":\\", ":/") or path.startswith("\\\\")
