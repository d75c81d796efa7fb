"""Notices from hooks whose replies the user never sees. They wait for the end of the turn."""

from pathlib import Path

from uv_gate.base.slots import Slot
from uv_gate.base.store import Store
from uv_gate.clients.payload import Event

_WAITING = Slot("turns/notices", str)


def leave(event: Event, subject: str, notice: str) -> None:
    """The notice replaces any that was left on that subject."""
    _WAITING.within(event.conversation).write(Store.open(Path(event.home)), notice, subject)


def collect(event: Event) -> str:
    store, waiting = Store.open(Path(event.home)), _WAITING.within(event.conversation)
    notices = list(waiting.values(store))
    waiting.keep_newest(store, 0)
    return "\n".join(filter(None, notices))
