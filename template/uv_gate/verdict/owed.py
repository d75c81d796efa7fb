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
    """The quick look saw the snapshot with this id."""
    since: float | None = None
    """The work began at this time."""
    work: Mapping[str, tuple[str, str]] = {}
    """For each file that the agent changed, this holds its entry in the trees before and after."""
    conversation: str = ""
    turn_began: float = 0
    known: Sequence[str] = ()
    """This holds a fingerprint of each weakening in that work that has been told."""
    run: str = ""
    """This names the process that runs the check. It is empty once that was ended, or gave up."""
    started: float = 0
    has_result: bool = False
    """That process has left a result, which waits to be told."""
    lost: int = 0
    """This many such processes in a row have died, or have seen the files change."""

    def without_a_run(self) -> "Owed":
        return self._replace(run="", has_result=False)


_OWED = Slot("runs/owed", Owed)


def read(store: Store) -> Owed | None:
    return _OWED.read(store)


def write(store: Store, owed: Owed) -> bool:
    return _OWED.write(store, owed)


def settle(store: Store) -> None:
    _OWED.drop(store)


def lock_file(store: Store, run: str) -> Path:
    """The run's process holds this lock. The command hook looks at their one folder cheaply."""
    return store.folder.parent / FULL_CHECKS / f"{run}.lock"


def is_running(store: Store, owed: Owed) -> bool:
    if not owed.run or owed.has_result:
        return False
    file = lock_file(store, owed.run)
    is_starting = not file.exists() and time.time() < owed.started + _SECONDS_TO_START
    return is_starting or locks.is_held(file)


def is_due(store: Store) -> bool:
    """Tell whether a Stop has to take up the owed check, though its turn changed nothing."""
    owed = read(store)
    return bool(owed and not owed.has_result and not is_running(store, owed))


def end(store: Store, seconds_to_wait: float = 0) -> None:
    """Tell the process of the owed check to end after the current test."""
    owed = read(store)
    if owed and owed.run and not owed.has_result:
        lost = owed.lost if is_running(store, owed) else owed.lost + 1
        write(store, owed._replace(run="", lost=lost))
        wait_for(store, owed.run, seconds_to_wait)


def wait_for(store: Store, run: str, seconds: float) -> None:
    file, deadline = lock_file(store, run), time.monotonic() + seconds
    while locks.is_held(file):
        if time.monotonic() > deadline:
            return
        time.sleep(0.05)
    with suppress(OSError):
        file.unlink()  # A process that was killed has left it.
