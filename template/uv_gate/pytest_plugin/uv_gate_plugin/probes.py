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

_ONLY_MESSAGES = ("logging", "warnings", "_warnings")
_ADDRESS = re.compile(r" at 0x\w+")
_noted: set[tuple[str, int, str, int]] = set()
_short = reprlib.Repr()
_short.maxstring = _short.maxother = _short.maxlong = 400
_short.maxlist = _short.maxtuple = _short.maxdict = _short.maxset = 50

unbound: dict[str, str] = {}
"""A test file may be loaded statement by statement. Each name it could not bind has its error."""


def is_on(probe: int) -> bool:
    """Note the visit, and tell whether this probe's bug is switched on."""
    if _is_first("visit", probe):
        _note("visit", probe)
    return probe == job.current_bug()


def result(value: Any, *probes: int) -> Any:
    """Return a function's result, or a wrong one. If none can be made, that counts as no visit."""
    bug = job.current_bug()
    if bug not in probes and (bug or ("visit", 0, job.current_test(), probes[0]) in _noted):
        return value
    try:
        other = wrong(value)
        shown = _ADDRESS.sub("", _short.repr(value))
    except Exception:  # noqa: BLE001 - the value's own methods may raise anything
        other = value
        shown = ""
    if other is value:
        if bug and value is not None and _is_first("stayed right", bug):
            _note("stayed right", bug)  # The tests may check just this result.
        return value
    caller: Any = sys._getframe(1).f_back
    callers_file = caller.f_code.co_filename if caller else None
    for probe in probes:
        if _is_first("visit", probe):
            _note("visit", probe, value=shown, caller=callers_file)
    return other if bug else value


def callee(probe: int, function: Callable[..., Any], is_awaited: bool) -> Callable[..., Any]:
    """Return the function that a statement calls, or one that does nothing. Messages are spared."""
    package = str(getattr(function, "__module__", "")).partition(".")[0]
    if function is print or package in _ONLY_MESSAGES or not is_on(probe):
        return function
    return _await_nothing if is_awaited else _do_nothing


def trap() -> None:
    """Fail in front of an assertion, unless it is a fixture's, which says nothing of the test."""
    if environ.get("PYTEST_CURRENT_TEST", "").endswith("(call)"):
        raise AssertionError("reached an assertion")


def note_unbound(names: list[str]) -> None:
    """Note that a statement which may bind these names has just raised."""
    _, error, _ = sys.exc_info()
    # If it raised for want of a name that is unbound itself, that name's error is the cause.
    earlier_causes = {f"name '{name}' is not defined": cause for name, cause in unbound.items()}
    cause = earlier_causes.get(str(error), f"{type(error).__name__}: {error}")
    for name in names:
        unbound.setdefault(name, cause)
        job.note("unbound", name=name, error=unbound[name])


def _do_nothing(*_arguments: object, **_named: object) -> None:
    return None


async def _await_nothing(*_arguments: object, **_named: object) -> None:
    return None


def _is_first(kind: str, probe: int) -> bool:
    """Tell whether this is the test's first such note. With a bug on, only its probe counts."""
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
