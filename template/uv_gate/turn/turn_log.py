"""A line for each Stop, which `log` reads. It holds nothing that the user or the agent said."""

import json
import time
from collections.abc import Sequence
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from uv_gate.base import files, slots
from uv_gate.base.store import Store, digest
from uv_gate.clients.payload import Event
from uv_gate.turn.event_log import is_from_doctor
from uv_gate.turn.state import Turn

if TYPE_CHECKING:
    from uv_gate.turn.deciding import Decision

_FILE = "log.jsonl"
_MOST_BYTES = 800_000
_MOST_REMARKS = 1000
_LONGEST_REMARK = 300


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
    """A topic says what a notice was about. A red turn also lists its red checks."""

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
    if event.subagent or is_from_doctor(event) or not turn.settings.wants("log"):
        return
    prompt, now = turn.resumed or turn.start, time.time()
    name = digest(event.conversation, prompt.time if prompt else turn.id)
    entry = Entry(name, now, event.client.name, verdict, turn.blocks, now - began, notices)
    entry = entry._replace(remarks=[remark[:_LONGEST_REMARK] for remark in remarks[:_MOST_REMARKS]])
    file = Store.open(root).usual_folder / _FILE
    with suppress(OSError):
        with file.open("ab") as log:
            log.write(json.dumps(entry._asdict()).encode() + b"\n")
        files.shorten(file, _MOST_BYTES)


def note_decision(event: Event, root: Path, began: float, decision: "Decision") -> None:
    note(event, decision.turn, root, began, decision.ending, decision.topics, decision.remarks)


def turns(root: Path) -> list[Entry]:
    """Return each turn as it last stood, oldest first, with the seconds of all its Stops."""
    found: dict[str, Entry] = {}
    for entry in slots.read_lines(Store.open(root).usual_folder / _FILE, Entry):
        if earlier := found.pop(entry.turn, None):
            entry = entry._replace(seconds=entry.seconds + earlier.seconds)
        found[entry.turn] = entry
    return list(found.values())
