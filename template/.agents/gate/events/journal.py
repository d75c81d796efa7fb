"""A line for each Stop, which `log` reads. It holds nothing that the user or the agent said."""

import json
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gate.clients.payload import Event
from gate.events.turn import Turn
from gate.workspace import files
from gate.workspace.store import Store, digest

_FILE, _LONGEST = "log.jsonl", 200_000


class Entry(NamedTuple):
    turn: str
    time: float
    client: str
    verdict: str
    blocks: int
    seconds: float
    notices: tuple[str, ...]


def note(event: Event, turn: Turn, root: Path, began: float, verdict: str, *notices: str) -> None:
    if event.subagent or event.conversation.startswith("doctor-") or not turn.settings.wants("log"):
        return
    prompt, now = turn.resumed or turn.start, time.time()
    name = digest(event.conversation, prompt.time if prompt else turn.id)
    entry = Entry(name, now, event.client.name, verdict, turn.blocks, now - began, notices)
    file = Store.open(root).usual_folder / _FILE
    with suppress(OSError):
        with file.open("ab") as log:
            log.write(json.dumps(entry._asdict()).encode() + b"\n")
        files.shorten(file, _LONGEST)


def turns(root: Path) -> list[Entry]:
    """Each turn as its last Stop left it, with the seconds of all its Stops. Oldest first."""
    found: dict[str, Entry] = {}
    for fields in files.read_json_lines(Store.open(root).usual_folder / _FILE):
        with suppress(TypeError):
            entry = Entry(**fields)
            earlier = found.pop(entry.turn, None)
            found[entry.turn] = entry._replace(
                seconds=entry.seconds + (earlier.seconds if earlier else 0)
            )
    return list(found.values())
