"""One module for each moment of a turn. Only the one at hand is imported: hooks run often."""

import atexit
import json
import os
import sys

from uv_gate.clients.client import Moment
from uv_gate.clients.payload import Event
from uv_gate.clients.reply import SILENCE, Reply


def main(home: str) -> int:
    """The launcher calls this, and reports any crash in it."""
    if sys.argv[1:] == ["wake"]:
        from uv_gate.hooks import wake

        sys.exit(wake.handle(Event(sys.stdin.buffer.read(), home)))
    atexit.register(_leave)  # Being registered first, it runs after every other clean-up.
    try:
        _print_the_answer(Event(sys.stdin.buffer.read(), home))
    except BaseException:
        atexit.unregister(_leave)
        raise
    return 0


def _print_the_answer(event: Event) -> None:
    if reply := _answer(event):
        for line in event.client.lines(event, reply):
            # A file name that is not UTF-8 leaves lone surrogates, which strict readers refuse.
            clean = json.loads(json.dumps(line, ensure_ascii=False).encode(errors="replace"))
            print(json.dumps(clean))  # The escapes keep it ASCII, which every code page carries.


def _leave() -> None:
    """The client would wait while Python frees each object. Its answer is in the output alone."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)


def _answer(event: Event) -> Reply:
    if event.unknown_client_id:
        from uv_gate.hooks import start

        return start.for_an_unknown_client(event)
    if event.moment is None:
        return SILENCE
    event.client.prepare(event)
    module = f"{__name__}.{event.moment}"
    __import__(module)  # importlib would cost a millisecond on every shell command.
    reply: Reply = sys.modules[module].handle(event)
    if event.subagent and event.moment in (Moment.COMMAND, Moment.EDIT):
        from uv_gate.hooks import subagent

        subagent.note_writes(event)
    return reply
