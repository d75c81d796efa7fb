"""Runs of the checks take turns, since two suites at once may share a database or a port."""

import contextlib
import os
import time
from collections.abc import Callable, Iterator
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
    """Worktrees wait for each other too. The system frees the lock of a process that is killed."""
    file = Store.open(main_checkout(root) or root).folder / "checks.lock"
    if os.environ.get(_HELD) == str(file):
        yield
        return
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
