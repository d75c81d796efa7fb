"""The gate's instructions for this run, and the notes in which each process answers."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from types import SimpleNamespace

from .system import append, paths, read, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_JOB = "UV_GATE_JOB"
_TEST = "UV_GATE_TEST"
_BUG = "UV_GATE_BUG"
# A test may replace `json.dumps` and `json.loads`.
_encode = json.JSONEncoder().encode
_decode = json.JSONDecoder().decode

variables = {name: os.environ.get(name, "") for name in (_JOB, _TEST, _BUG)}
"""Each child process must get these variables."""
FOLDER = paths.dirname(variables[_JOB])


def load(name: str) -> Any:
    """Read one of the job's files. Only pytest itself reads those that list tests."""
    return _decode(read(paths.join(FOLDER, f"{name}.json")).decode())


JOB = SimpleNamespace(**load("job"))


def current_test() -> str:
    """Return the test that was last set, in this process or in the one that started it."""
    return variables[_TEST]


def set_test(test: str) -> None:
    _hand_down(_TEST, test)


def current_bug() -> int:
    """Return the number of the planted bug that is switched on, or 0."""
    return int(variables[_BUG] or 0)


def set_bug(bug: int) -> None:
    _hand_down(_BUG, str(bug))


def _hand_down(name: str, value: str) -> None:
    """`os.environ` stays as the tests expect it, and multiprocessing's children still get it."""
    variables[name] = value
    with suppress(OSError, ValueError):
        system.putenv(name, value)


def note(kind: str, **fields: object) -> None:
    """Write a note for the gate at once, so that a run that is ended still tells how far it got."""
    line = _encode({"kind": kind, **fields})
    with suppress(OSError):
        append(paths.join(FOLDER, "notes", str(system.getpid())), f"{line}\n".encode())


def notes_so_far() -> list[dict[str, Any]]:
    """Return the notes of every process. One that still runs may be in the middle of a line."""
    folder = paths.join(FOLDER, "notes")
    texts = (read(paths.join(folder, name)).decode() for name in system.listdir(folder))
    return [_decode(line) for text in texts for line in text.split("\n")[:-1]]
