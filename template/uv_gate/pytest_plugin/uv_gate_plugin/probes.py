"""What instrumented code in a copy calls. A probe notes its visit, and may switch its bug on.

So a bug works wherever the code does: behind decorators, in closures, threads and child processes.
"""

from __future__ import annotations

import re
import reprlib
import sys
from collections.abc import Callable
from os import environ
from typing import Any

from . import job
from .wrong_values import wrong

_ONLY_TELLING = ("logging", "warnings", "_warnings")
_ADDRESS = re.compile(r" at 0x\w+")
_noted: set[tuple[str, int, str, int]] = set()
_short = reprlib.Repr()
_short.maxstring = _short.maxother = _short.maxlong = 400
_short.maxlist = _short.maxtuple = _short.maxdict = _short.maxset = 50

unbound: dict[str, str] = {}
"""For a test file that is loaded statement by statement: each name that it could not bind."""


def is_on(probe: int) -> bool:
    if _is_first("visit", probe):
        _note("visit", probe)
    return probe == job.current_bug()


def result(value: Any, *probes: int) -> Any:
    """A function's result, or a wrong one. A value that has no wrong twin counts as no visit."""
    bug = job.current_bug()
    if bug not in probes and (bug or ("visit", 0, job.current_test(), probes[0]) in _noted):
        return value
    try:
        other = wrong(value)
        shown = _ADDRESS.sub("", _short.repr(value))
    except Exception:  # noqa: BLE001 - the value's own methods may raise anything
        other, shown = value, ""
    if other is value:
        if bug and value is not None and _is_first("stayed right", bug):
            _note("stayed right", bug)  # The tests may check just this result.
        return value
    caller: Any = sys._getframe(1).f_back
    for probe in probes:
        if _is_first("visit", probe):
            _note("visit", probe, value=shown, caller=caller and caller.f_code.co_filename)
    return other if bug else value


def callee(probe: int, function: Callable[..., Any], is_awaited: bool) -> Callable[..., Any]:
    """The function that a statement calls, or one that does nothing. A message is no effect."""
    owner = getattr(function, "__module__", None) or ""
    if function is print or str(owner).partition(".")[0] in _ONLY_TELLING or not is_on(probe):
        return function
    return _await_nothing if is_awaited else _do_nothing


def trap() -> None:
    """Stands before an assertion. Those of a fixture's set-up say nothing about the test."""
    if environ.get("PYTEST_CURRENT_TEST", "").endswith("(call)"):
        raise AssertionError("reached an assertion")


def note_unbound(names: list[str]) -> None:
    """Called where a statement that may bind these names has raised."""
    error = sys.exc_info()[1]
    missing = re.match(r"name '(\w+)'", str(error))
    cause = missing and unbound.get(missing[1])
    for name in names:
        unbound.setdefault(name, cause or f"{type(error).__name__}: {error}")
        job.note("unbound", name=name, error=unbound[name])


def _do_nothing(*_arguments: object, **_named: object) -> None:
    return None


async def _await_nothing(*_arguments: object, **_named: object) -> None:
    return None


def _is_first(kind: str, probe: int) -> bool:
    """In this test. With a bug on, only its own probe is of interest."""
    bug = job.current_bug()
    key = (kind, bug, job.current_test(), probe)
    if bug not in (0, probe) or key in _noted:
        return False
    _noted.add(key)
    return True


def _note(kind: str, probe: int, **more: object) -> None:
    test = "" if _is_importing() else job.current_test()
    job.note(kind, probe=probe, bug=job.current_bug(), test=test, **more)


def _is_importing() -> bool:
    """What a module computes as it loads serves the later tests too."""
    frame: Any = sys._getframe()
    while frame and frame.f_code.co_name != "_call_with_frames_removed":
        frame = frame.f_back
    return frame is not None
