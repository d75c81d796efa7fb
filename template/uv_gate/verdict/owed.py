"""The full check that a quick look has put off. It stays owed until somebody has its verdict.

Every Stop and every edit asks here, so this imports little.
"""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from uv_gate.base import locks
from uv_gate.base.slots import Slot
from uv_gate.base.store import Store
from uv_gate.base.variables import FULL_CHECKS

_SECONDS_TO_START = 10


class Owed(NamedTuple):
    projects: Sequence[str]
    files: str
    """The id of the snapshot that the quick look saw."""
    since: float | None = None
    """When the work began."""
    work: Mapping[str, tuple[str, str]] = {}
    """For each file that the agent changed, its entry in the trees before and after."""
    conversation: str = ""
    turn_began: float = 0
    heard: Sequence[str] = ()
    """A mark of each weakening in that work that has been told."""
    run: str = ""
    """Names the process that is at it. It is empty once that was told to end, or gave up."""
    started: float = 0
    has_result: bool = False
    """That process has left one, which waits to be told."""
    lost: int = 0
    """How many such processes in a row have died, or seen the files change."""


_OWED = Slot("runs/owed", Owed)


def read(store: Store) -> Owed | None:
    return _OWED.read(store)


def write(store: Store, owed: Owed) -> bool:
    return _OWED.write(store, owed)


def settle(store: Store) -> None:
    _OWED.drop(store)


def lock_file(store: Store, run: str) -> Path:
    """Its process holds it. All lie in one folder, which the command hook can look at cheaply."""
    return store.folder.parent / FULL_CHECKS / f"{run}.lock"


def is_running(store: Store, owed: Owed) -> bool:
    if not owed.run or owed.has_result:
        return False
    file = lock_file(store, owed.run)
    is_starting = not file.exists() and time.time() < owed.started + _SECONDS_TO_START
    return is_starting or locks.is_held(file)


def is_due(store: Store) -> bool:
    """Whether a Stop has to take it up, though its turn changed nothing."""
    owed = read(store)
    return bool(owed and not owed.has_result and not is_running(store, owed))


def times_lost(store: Store, owed: Owed) -> int:
    has_died = bool(owed.run) and not owed.has_result and not is_running(store, owed)
    return owed.lost + has_died


def end(store: Store, seconds_to_wait: float = 0) -> None:
    """Tell its process to end after the current test."""
    owed = read(store)
    if owed and owed.run and not owed.has_result:
        write(store, owed._replace(run="", lost=times_lost(store, owed)))
        wait_for(store, owed.run, seconds_to_wait)


def wait_for(store: Store, run: str, seconds: float) -> None:
    file, deadline = lock_file(store, run), time.monotonic() + seconds
    while locks.is_held(file):
        if time.monotonic() > deadline:
            return
        time.sleep(0.05)
    with suppress(OSError):
        file.unlink()  # A process that was killed has left it.
