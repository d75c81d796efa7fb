"""One module for each moment of a turn. Only the one at hand is imported: hooks run often."""

import sys

from gate.clients.client import Reply
from gate.clients.payload import Event


def answer(payload: bytes) -> list[Reply]:
    """The lines of JSON to print."""
    event = Event(payload)
    if event.moment is None:
        return []
    module = f"gate.events.{event.moment}"
    __import__(module)  # importlib would cost a millisecond on every shell command.
    said: Reply = sys.modules[module].handle(event) or {}
    if event.moment == "command" and "hookSpecificOutput" not in said:
        said |= event.client.permission(event) or {}
    if event.subagent and event.moment in ("command", "edit"):
        from gate.events import subagent

        subagent.note_writes(event)
    if event.moment == "stop" and "decision" not in said:
        from gate.events import relay

        said = relay.with_waiting_notices(event, said)
    return event.client.lines(said) if said else []
