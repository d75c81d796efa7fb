"""One module for each moment of a turn. Only the one at hand is imported: hooks run often."""

import gc
import json
import sys

from uv_gate.clients.client import Moment
from uv_gate.clients.payload import Event
from uv_gate.clients.reply import SILENCE, Reply


def main(home: str) -> int:
    """The launcher calls this, and reports any crash in it."""
    gc.set_threshold(50_000)  # Most hooks end before a collection would pay for itself.
    event = Event(sys.stdin.buffer.read(), home)
    if said := _answer(event):
        for line in event.client.lines(event, said):
            # A file name that is not UTF-8 leaves lone surrogates, which strict readers refuse.
            clean = json.loads(json.dumps(line, ensure_ascii=False).encode(errors="replace"))
            print(json.dumps(clean))  # The escapes keep it ASCII, which every code page carries.
    gc.freeze()  # Nor need Python search its objects for cycles as it exits.
    return 0


def _answer(event: Event) -> Reply:
    if event.stranger:
        from uv_gate.hooks import start

        return start.to_a_stranger(event)
    if event.moment is None:
        return SILENCE
    module = f"{__name__}.{event.moment}"
    __import__(module)  # importlib would cost a millisecond on every shell command.
    said: Reply = sys.modules[module].handle(event)
    if event.subagent and event.moment in (Moment.COMMAND, Moment.EDIT):
        from uv_gate.hooks import subagent

        subagent.note_writes(event)
    return said
