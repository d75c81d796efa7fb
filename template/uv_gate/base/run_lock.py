"""Runs of the checks take turns, since two suites at once may share a database or a port."""

import contextlib
import os
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from uv_gate.base import locks
from uv_gate.base.errors import NotVerifiedError
from uv_gate.base.roots import main_checkout
from uv_gate.base.store import Store

_HELD = "UV_GATE_HOLDS_LOCK"
"""A check that starts the gate again must not wait for itself."""


@contextlib.contextmanager
def exclusive_run(
    root: Path, seconds: float | None, say: Callable[[str], object] = str
) -> Iterator[None]:
    """Hold the lock for a run that somebody waits for. A check behind a turn gives way to it."""
    file = _file(root, "checks")
    if os.environ.get(_HELD) == str(file):
        yield
        return
    with holding(_file(root, "waited-for"), seconds, say), _holding_the_checks(file, seconds, say):
        yield


@contextlib.contextmanager
def run_behind_a_turn(root: Path) -> Iterator[None]:
    """Hold the lock for a check behind a turn, which is to end once another run `is_waited_for`."""
    while is_waited_for(root):
        time.sleep(0.05)
    with _holding_the_checks(_file(root, "checks"), None, str):
        yield


def variables_without_the_lock(variables: Mapping[str, str]) -> dict[str, str]:
    """Return the variables for a process that is to take the lock once this one has let it go."""
    return {name: value for name, value in variables.items() if name != _HELD}


def is_held_here() -> bool:
    """Tell whether this process holds the lock, or the run of the checks that started it."""
    return _HELD in os.environ


def is_waited_for(root: Path) -> bool:
    return locks.is_held(_file(root, "waited-for"))


def _file(root: Path, name: str) -> Path:
    """Return a lock file in the main checkout's store, since worktrees wait for each other too."""
    return Store.open(main_checkout(root) or root).folder / f"{name}.lock"


@contextlib.contextmanager
def _holding_the_checks(
    file: Path, seconds: float | None, say: Callable[[str], object]
) -> Iterator[None]:
    with holding(file, seconds, say):
        os.environ[_HELD] = str(file)
        try:
            yield
        finally:
            del os.environ[_HELD]


@contextlib.contextmanager
def holding(
    file: Path, seconds: float | None, say: Callable[[str], object] = str
) -> Iterator[None]:
    """Hold the lock of this file. Wait for it for `seconds`, or without them for ever."""
    deadline = time.monotonic() + (seconds or float("inf"))
    with file.open("ab") as lock:
        if not locks.take(lock.fileno()):
            say("Waiting for another run of the checks in this repository to end.")
            while not locks.take(lock.fileno()):
                if time.monotonic() > deadline:
                    raise NotVerifiedError(
                        f"another run of the checks here did not end within {seconds:g} s. "
                        "When it has, run: uv run .agents/gate.py check"
                    )
                time.sleep(0.05)
        yield
