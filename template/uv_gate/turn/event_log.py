"""What each conversation's hooks have seen: when, where, and what an edit or a command did.

Every shell command adds a line, so this imports nothing that such a hook has not loaded anyway.
"""

import json
import os
import re
import time

from uv_gate.base.variables import EVENT_LOGS, state_folder
from uv_gate.clients.client import Moment
from uv_gate.clients.payload import Event
from uv_gate.shell import CHANGES, CHECKS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

NEW_WORKTREE = "*"
_PLAIN = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-"
_PUSH = r"\bgit\b[^|;&\n]*\spush\b"
DOCTOR = "doctor-"
"""The id of a conversation that `doctor` makes up starts with this."""
_MOST_BYTES = 400_000
"""At a prompt, a longer log loses its older half."""


def is_from_doctor(event: Event) -> bool:
    return event.conversation.startswith(DOCTOR)


def note(event: Event, **details: object) -> None:
    if is_from_doctor(event):
        return
    entry = {"time": time.time(), "client": event.client.name, "moment": event.moment}
    line = json.dumps({**entry, "agent": event.subagent, "cwd": event.cwd, **details})
    path = file_of(event.conversation)
    try:
        if event.moment in (Moment.START, Moment.PROMPT) or not os.path.isdir(folder()):
            _make_room(path)
        with open(path, "ab") as log:  # Appending is safe for hooks that run at once.
            log.write(line.encode() + b"\n")
    except OSError:
        return  # With no log, the gate takes every change for the work of the agent's shell.


def note_command(event: Event) -> None:
    """A command may hold a secret, so only the packages that it adds are written down by name."""
    from uv_gate.shell.effects import effects

    added = []
    if "add" in event.command or "install" in event.command:
        from uv_gate.turn import add_commands

        added = [each._asdict() for each in add_commands.in_line(event.command, event.dialect)]
    details = {
        "additions": added,
        "effects": effects(event.command, event.dialect, is_in_background=event.is_in_background),
        "worktrees": _worktrees_named(event),
        "pushes": "push" in event.command and bool(re.search(_PUSH, event.command)),
    }
    note(event, **{name: value for name, value in details.items() if value})


def note_mcp_call(event: Event) -> None:
    """An MCP tool may do whatever a command can, so it counts as one."""
    note(event, effects=[CHANGES])


def note_checks(event: Event, moment: Moment) -> None:
    """Note that the hook is about to run the checks."""
    note(event, moment=moment, effects=[CHECKS])


def _worktrees_named(event: Event) -> list[str]:
    """A worktree that this command makes has no name yet, so NEW_WORKTREE stands for it."""
    try:
        names = os.listdir(os.path.join(event.home, ".git", "worktrees"))
    except OSError:
        names = []
    named = [name for name in names if name in event.command]
    if "worktree add" in event.command:
        named.append(NEW_WORKTREE)
    return named


def since(conversation: str, moment: float) -> "list[dict[str, Any]]":
    """Return the conversation's steps, newest first. Every Stop asks, so they stay plain data."""
    found = []
    try:
        with open(file_of(conversation), "rb") as log:
            for line in reversed(log.readlines()):
                if (step := json.loads(line))["time"] < moment:
                    break
                found.append(step)
    except (OSError, ValueError, LookupError, TypeError):
        pass  # The snapshots still show all that git sees.
    return found


def folder() -> str:
    return os.path.join(state_folder(), EVENT_LOGS)


def file_of(conversation: str) -> str:
    name = "".join(char if char in _PLAIN else "_" for char in conversation)
    return os.path.join(folder(), f"{name[-150:]}.jsonl")


def _make_room(path: str) -> None:
    from pathlib import Path

    from uv_gate.base import files, store

    os.makedirs(state_folder(), mode=0o700, exist_ok=True)
    os.makedirs(folder(), exist_ok=True)
    if os.path.exists(path):
        files.shorten(Path(path), _MOST_BYTES)
        return
    for other in Path(folder()).iterdir():
        if store.is_older(other, store.KEPT_DAYS):
            other.unlink(missing_ok=True)
