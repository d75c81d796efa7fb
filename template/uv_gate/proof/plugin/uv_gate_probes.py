"""What the copy's source calls at each probe: it notes the visit, and turns on the one bug.

A run's state is one label, `bug|test`, which the fence hands down to each child process. This
folder runs in the project's own environment, so it keeps to Python 3.8.
"""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from json import dumps  # Bound now, since a test may replace it.
from typing import Any

import uv_gate_fence as fence  # type: ignore[import-not-found]
from uv_gate_fence_files import system  # type: ignore[import-not-found]
from uv_gate_wrong import wrong  # type: ignore[import-not-found]

NO_BUG, ANY_TEST = -1, "*"
_EXCUSED = -2
NOTES = os.path.join(fence.job_folder(), "notes")
_bug = int(fence.running().partition("|")[0] or NO_BUG)
_noted: set[int] = set()


def begin(bug: int, test: str) -> None:
    global _bug
    _bug = bug
    _noted.clear()
    fence.now_running(f"{bug}|{test}")


def note(*entry: object) -> None:
    file = system.open(NOTES, system.O_WRONLY | system.O_APPEND | system.O_CREAT)
    system.write(file, dumps(entry).encode() + b"\n")
    system.close(file)


def at(probe: int) -> bool:
    """Whether this probe's bug is the one that is on."""
    if probe not in _noted and _bug in (NO_BUG, probe):
        _noted.add(probe)
        test = fence.running().partition("|")[2]
        note("reached", _bug, ANY_TEST if test and _is_importing() else test, probe)
    return probe == _bug


def other_way(outcome: Any, usual: Any) -> Any:
    """A condition's outcome with the bug on. It differs if a test has the case in question."""
    with suppress(Exception):  # An array or a query is neither true nor false.
        if bool(outcome) != bool(usual):
            _excuse()
    return outcome


def result(value: Any, *probes: int) -> Any:
    """A value that cannot be made wrong does not count as a visit."""
    if _bug not in probes and (_bug != NO_BUG or _noted.issuperset(probes)):
        return value
    try:
        other = wrong(value)
    except Exception:  # noqa: BLE001 - the value's own methods may raise anything
        other = value
    if other is value:
        if _bug != NO_BUG and value is not None:
            _excuse()  # The tests may check just the results that stayed right.
        return value
    if _bug == NO_BUG and (caller := sys._getframe(1).f_back):
        note("returned", fence.running().partition("|")[2], probes, caller.f_code.co_filename)
    is_on = [at(probe) for probe in probes]
    return other if any(is_on) else value


def _excuse() -> None:
    """If the tests now pass, that shows no gap."""
    if _EXCUSED not in _noted:
        _noted.add(_EXCUSED)
        note("excused", _bug)


def _is_importing() -> bool:
    """What a module computes as it loads serves the later tests too."""
    frame: Any = sys._getframe()
    while frame:
        if frame.f_code.co_name == "_call_with_frames_removed":
            return True
        frame = frame.f_back
    return False
