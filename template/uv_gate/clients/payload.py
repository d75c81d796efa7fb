"""Read a hook's payload, from any client, as one kind of event."""

import json
import os
import re
from functools import cached_property

from uv_gate.base.variables import native
from uv_gate.clients import SENDERS
from uv_gate.clients.client import MCP

_CONVERSATION_KEYS = ("session_id", "sessionId", "conversation_id", "conversationId")
_PATCH_HEADER = r"(?m)^\*\*\* (?:Add File|Delete File|Update File|Move to): (.+?)\r?$"
_START_CONTEXT = r"(?s)\A\s*<hook_context>.*?</hook_context>\s*"


class Event:
    """A field that is missing or of another type reads as empty, since clients differ."""

    def __init__(self, raw: bytes, home: str) -> None:
        self.raw = raw
        self.home = home
        """This is the checkout whose launcher the client has started."""
        payload = _parse(raw)
        self.name = _text(payload, "hook_event_name")
        senders = [
            client for client in SENDERS if self.name in client.moments and client.has_sent(payload)
        ]
        self.unknown_client_id = ""
        """For a client that the gate does not know, this text tells its conversations apart."""
        if senders:
            self.client = senders[-1]
        else:
            self.client = SENDERS[0]
            self.unknown_client_id = _strangers_conversation(self.name, payload)

        payload = self.client.with_standard_fields(payload, home)
        self._payload = payload
        self._input = payload.get("tool_input")
        self.conversation = _text(payload, "parent_agent_id", "session_id")
        self.subagent = _text(payload, "agent_id")
        self.turn = _text(payload, "prompt_id", "turn_id")
        self.cwd = native(_text(payload, "cwd"))
        if folder := _text(self._input, "dir_path"):
            self.cwd = os.path.join(self.cwd, folder)
        tool = _text(payload, "tool_name")
        self.tool = MCP if self.client.mcp_tool_mark in tool else tool
        self.transcript = _text(payload, "transcript_path")
        self.config_file = _text(payload, "file_path")
        self.last_message = _text(payload, "last_assistant_message", "prompt_response")
        self.is_after_block = payload.get("stop_hook_active") is True
        self.may_be_after_block = self.is_after_block or self.client.forgets_blocks
        self.was_cut_off = payload.get("status") in ("aborted", "error")
        self.is_planning = payload.get("permission_mode") == "plan"
        self.moment = self.client.moment(self)

    @property
    def prompt(self) -> str:
        """Return the prompt without the gate's start message, which `gemini -p` puts in front."""
        return re.sub(_START_CONTEXT, "", _text(self._payload, "prompt"))

    @property
    def is_clients_own_prompt(self) -> bool:
        """A client sends a prompt of its own for a subagent, a background task or a teammate."""
        starts = ("<task-notification>", "<teammate-message", self.client.notice_preamble)
        return bool(self.subagent) or self.prompt.lstrip().startswith(starts)

    @property
    def is_typed_by_user(self) -> bool:
        is_echo = self.client.echoes_blocks and re.search(r"(?m)^Gate block \d+ of", self.prompt)
        return not is_echo and not self.is_clients_own_prompt

    def echoes(self, reason: str) -> bool:
        """Return whether the prompt holds this block's reason. Other hooks may add theirs to it."""
        return self.client.echoes_blocks and bool(reason) and reason in self.prompt

    @property
    def agents_in_the_background(self) -> set[str]:
        """Return the kinds of agent that are still running."""
        tasks = self._payload.get("background_tasks")
        if not isinstance(tasks, list):
            return set()
        return {_text(task, "type") for task in tasks} & {"subagent", "workflow", "teammate"}

    @property
    def follows_a_clear(self) -> bool:
        return self._payload.get("source") == "clear"

    @property
    def command(self) -> str:
        return _text(self._input, "command") if self.tool in self.client.shell_tools else ""

    @property
    def is_in_background(self) -> bool:
        """Tell whether the client may let the command run on, while the agent does other things."""
        match self._input:
            case {"run_in_background": True} | {"is_background": True} | {"mode": "async"}:
                return True
        return self.tool == "Monitor" or self.client.hides_background_commands

    @property
    def dialect(self) -> str:
        uses_powershell = self.client.uses_powershell_on_windows and _is_windows_path(self.cwd)
        return "powershell" if uses_powershell or self.tool == "PowerShell" else "bash"

    @property
    def edited(self) -> list[str]:
        """Return the files that a file tool names, as paths from `cwd`."""
        if self._payload.get("tool_target_is_remote") is True:
            return []
        if path := _text(self._input, "file_path", "path", "notebook_path"):
            return [self._from_cwd(path)]
        return [self._from_cwd(path) for path in re.findall(_PATCH_HEADER, self._patch)]

    @property
    def searched(self) -> list[str]:
        """Return the files and globs that a search tool names, as paths from `cwd`."""
        match self._input:
            case {"paths": [_, *_] as paths}:
                places = [str(path) for path in paths]
            case _:
                places = [_text(self._input, "paths", "path", "file_path") or "."]
        glob = _text(self._input, "glob")
        return places + [os.path.join(place, glob) for place in places]

    @cached_property
    def edit_texts(self) -> tuple[str, str]:
        """Return the text that a file tool took out and put in, as far as the payload shows it."""
        removed_by_patch = "\n".join(re.findall(r"(?m)^-(.*)", self._patch))
        added_by_patch = "\n".join(re.findall(r"(?m)^\+(.*)", self._patch))
        old = _text(self._input, "old_string", "old_str")
        new = _text(self._input, "new_string", "new_str", "content", "file_text")
        return removed_by_patch or old, added_by_patch or new

    @property
    def is_a_patch(self) -> bool:
        """Tell whether `edit_texts` consist of whole lines."""
        return bool(re.search(_PATCH_HEADER, self._patch))

    @cached_property
    def overwritten_unseen(self) -> list[str]:
        """Return the files that a patch adds anew. The client does not show what those held."""
        added, deleted = (
            set(re.findall(rf"(?m)^\*\*\* {verb} File: (.+?)\r?$", self._patch))
            for verb in ("Add", "Delete")
        )
        return [self._from_cwd(path) for path in added - deleted]

    def text_before_the_edit(self, file: str) -> str | None:
        """Return what the file held, which only Claude Code and Gemini CLI tell."""
        match self._payload.get("tool_response"):
            case {"filePath": str(path), "type": "create"}:
                text = ""
            case {"filePath": str(path), "originalFile": str(text)}:
                pass
            case {"returnDisplay": {"filePath": str(path), "originalContent": str(text)}}:
                pass
            case _:
                return None
        return text if os.path.realpath(native(path)) == file else None

    def file_at_home(self, path: str) -> bytes:
        """Return the content of a file under `home`. A file that cannot be read is empty."""
        try:
            with open(os.path.join(self.home, path), "rb") as file:
                return file.read()
        except OSError:
            return b""

    @property
    def _patch(self) -> str:
        """The tool `apply_patch` gets its patch as the whole input, or in the field `command`."""
        return self._input if isinstance(self._input, str) else _text(self._input, "command")

    def _from_cwd(self, path: str) -> str:
        if not _is_windows_path(self.cwd):
            return path
        from pathlib import PureWindowsPath

        place = PureWindowsPath(self.cwd, native(path))
        if place.is_relative_to(self.cwd):
            place = place.relative_to(self.cwd)
        return place.as_posix()


def _parse(raw: bytes) -> dict[str, object]:
    payload: dict[str, object]
    try:
        payload = json.loads(raw.decode("utf-8-sig", "replace"))
    except ValueError:
        payload = {}
    if not _text(payload, "hook_event_name", "hookEventName", *_CONVERSATION_KEYS):
        raise ValueError("the client's payload is not a JSON object with `hook_event_name`")
    return payload


def _strangers_conversation(event_name: str, payload: dict[str, object]) -> str:
    """Return "" if a known client has only sent an event that the gate has no answer to."""
    has_standard_fields = "permission_mode" in payload or len(payload) == 1
    if (event_name[:1].isupper() and has_standard_fields) or "cursor_version" in payload:
        return ""
    return str([payload.get(key) for key in _CONVERSATION_KEYS])


def _text(mapping: object, *keys: str) -> str:
    """Return the text of a field, which each client has under another of these keys."""
    if isinstance(mapping, dict):
        for key in keys:
            value = mapping.get(key)
            if isinstance(value, str) and value:
                return value
    return ""


def _is_windows_path(path: str) -> bool:
    return path[1:3] in (":\\", ":/") or path.startswith("\\\\")
