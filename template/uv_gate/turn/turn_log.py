"""A line for each Stop, which `log` reads. It holds nothing that the user or the agent said."""

import json
import time
from collections.abc import Sequence
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from uv_gate.base import files, slots
from uv_gate.base.store import Store, digest
from uv_gate.clients.payload import Event
from uv_gate.turn.state import Turn

_FILE, _LONGEST, _MOST_REMARKS = "log.jsonl", 800_000, 1000


class Ending(StrEnum):
    GREEN = "green"
    GREEN_SO_FAR = "green so far"
    RED = "red"
    BLOCKED = "blocked"
    NOT_VERIFIED = "not verified"
    NOTHING_TO_CHECK = "nothing to check"
    NO_CHANGE = "no change"
    PAUSED = "paused"


class Topic(StrEnum):
    """What a notice was about. A red turn also lists its red checks."""

    PAUSED = "paused"
    DISCARDED = "discarded work"
    DEPENDENCY = "new dependency"
    WEAKENING = "weakening"
    FLAKY = "flaky test"
    COVERAGE = "coverage"
    OTHER = "other"


class Entry(NamedTuple):
    turn: str
    time: float
    client: str
    verdict: Ending
    blocks: int
    seconds: float
    notices: Sequence[str]
    remarks: Sequence[str] = ()


def note(
    event: Event,
    turn: Turn,
    root: Path,
    began: float,
    verdict: Ending,
    notices: Sequence[str] = (),
    remarks: Sequence[str] = (),
) -> None:
    if event.subagent or event.conversation.startswith("doctor-") or not turn.settings.wants("log"):
        return
    prompt, now = turn.resumed or turn.start, time.time()
    name = digest(event.conversation, prompt.time if prompt else turn.id)
    entry = Entry(name, now, event.client.name, verdict, turn.blocks, now - began, notices)
    entry = entry._replace(remarks=[remark[:300] for remark in remarks[:_MOST_REMARKS]])
    file = Store.open(root).usual_folder / _FILE
    with suppress(OSError):
        with file.open("ab") as log:
            log.write(json.dumps(entry._asdict()).encode() + b"\n")
        files.shorten(file, _LONGEST)


def turns(root: Path) -> list[Entry]:
    """Each turn as its last Stop left it, with the seconds of all its Stops. Oldest first."""
    found: dict[str, Entry] = {}
    for entry in slots.read_lines(Store.open(root).usual_folder / _FILE, Entry):
        earlier = found.pop(entry.turn, None)
        found[entry.turn] = entry._replace(
            seconds=entry.seconds + (earlier.seconds if earlier else 0)
        )
    return list(found.values())
