"""One module for each moment of a turn. Only the one at hand is imported: hooks run often."""

import sys

from gate.clients.payload import Event


def answer(payload: bytes) -> object:
    event = Event(payload)
    if event.moment is None:
        return None
    module = f"gate.events.{event.moment}"
    __import__(module)  # importlib would cost a millisecond on every shell command.
    return sys.modules[module].handle(event)
