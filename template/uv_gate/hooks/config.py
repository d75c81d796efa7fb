"""A client's settings changed. Hooks that a turn switches off stay on, so Stop can report it."""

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
from uv_gate.turn import relay
from uv_gate.turn import state as turns

_TRANSCRIPT_END = 100_000


def handle(event: Event) -> Reply:
    turn = turns.load(event)
    if not turn or not turn.is_open or not turn.start or "weakening" in turn.settings.skip:
        return SILENCE
    if turn.mode is Mode.OFF or _was_interrupted(event):
        return SILENCE
    root, changed = Path(turn.root), Path(event.config_file)
    at_prompt = Tree.of_snapshot(Repository.open(root), turn.resumed or turn.start)
    # Letting a change to one file through would load the others too, so all are judged.
    losses = tampering.losses(event.client, at_prompt.read, lambda path: files.read(root / path))
    is_held = any(losses)
    if not changed.resolve().is_relative_to(root):  # No check at Stop looks there.
        settings = settings_files.parse(str(changed), files.read(changed))
        notice = ""
        if switches := settings_files.switched_off(event.client, settings):
            is_held = True
            notice = (
                f"Gate: during this turn {changed} set {switches[0]}. From the next session on, "
                "no gate runs. If that was not you, take it out."
            )
        relay.leave(event, str(changed), notice)
    reason = "Gate: this would switch the gate's hooks off during a turn. Save it between turns."
    return Reply(block=reason) if is_held else SILENCE


def _was_interrupted(event: Event) -> bool:
    """No hook fires when the user interrupts, so only the transcript can show it."""
    if not os.path.isfile(event.transcript):
        return False
    with open(event.transcript, "rb") as transcript:
        transcript.seek(max(0, os.path.getsize(event.transcript) - _TRANSCRIPT_END))
        messages = re.findall(rb'(?m)^.*?"role":"(?:user|assistant)".*', transcript.read())
    return bool(messages) and b'"text":"[Request interrupted by user' in messages[-1]
