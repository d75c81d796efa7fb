"""When a client's settings change: keep the hooks on during a turn, so that Stop can report it."""

import os
import re
from pathlib import Path

from uv_gate.base import files
from uv_gate.clients import settings_files, tampering
from uv_gate.clients.payload import Event
from uv_gate.clients.reply import SILENCE, Reply
from uv_gate.git.change import Tree
from uv_gate.git.repository import Repository
from uv_gate.project.settings import Mode
from uv_gate.turn import deferred_notices
from uv_gate.turn import state as turns

_TRANSCRIPT_TAIL_BYTES = 100_000
_HELD_BACK = (
    "Gate: this change would switch the gate's hooks off during a turn, so it is not applied. "
    "Save it again when the agent has finished."
)


def handle(event: Event) -> Reply:
    turn = turns.load(event)
    if not turn or not turn.is_open or not turn.start or "weakening" in turn.settings.skip:
        return SILENCE
    if turn.mode is Mode.OFF or _was_interrupted(event):
        return SILENCE
    root = Path(turn.root)
    changed_file = Path(event.config_file)
    at_prompt = Tree.of_snapshot(Repository.open(root), turn.resumed or turn.start)
    # Letting a change to one file through would load the others too, so all are judged.
    losses = tampering.losses(event.client, at_prompt.read, lambda path: files.read(root / path))
    notice = ""
    if not changed_file.resolve().is_relative_to(root):
        # No check at Stop looks outside the project. An empty notice withdraws an earlier one.
        notice = _notice_of_a_switch(event, changed_file)
        deferred_notices.leave(event, str(changed_file), notice)
    return Reply(block=_HELD_BACK) if notice or any(losses) else SILENCE


def _notice_of_a_switch(event: Event, file: Path) -> str:
    """Return what the user must hear if this file switches the gate off, or else ""."""
    settings = settings_files.parse(str(file), files.read(file))
    switches = settings_files.switched_off(event.client, settings)
    if not switches:
        return ""
    return (
        f"Gate: during this turn {file} set {switches[0]}. From the next session on, "
        "no gate runs. If that was not you, take it out."
    )


def _was_interrupted(event: Event) -> bool:
    """No hook fires when the user interrupts, so only the transcript can show it."""
    if not os.path.isfile(event.transcript):
        return False
    with open(event.transcript, "rb") as transcript:
        transcript.seek(max(0, os.path.getsize(event.transcript) - _TRANSCRIPT_TAIL_BYTES))
        messages = re.findall(rb'(?m)^.*?"role":"(?:user|assistant)".*', transcript.read())
    return bool(messages) and b'"text":"[Request interrupted by user' in messages[-1]
