"""The fence: stop a test before it harms a file, a server, or whatever a program might reach.

Each Python of a fenced run imports this as it starts. It keeps to Python 3.8.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable
from json import dumps  # Bound now, since a test may replace it.
from typing import Any

from uv_gate_fence_files import Files, system  # type: ignore[import-not-found]
from uv_gate_fence_programs import Programs  # type: ignore[import-not-found]
from uv_gate_fence_servers import Servers  # type: ignore[import-not-found]

VARIABLE, TEST = "UV_GATE_FENCE", "UV_GATE_FENCED_TEST"
_variables: dict[str, str] = {}
"""What each child process must get."""


class FenceError(BaseException):
    """No Exception, so that code which tries again after an error does not go on for minutes."""


class Log:
    def __init__(self, job: dict[str, Any]) -> None:
        self.file, self.sentence = job["log"], job["sentence"]
        self.noted: set[tuple[str, str, bool]] = set()

    def note(self, target: str, is_stopped: bool = False) -> None:
        """A test may catch the error and pass, so the gate goes by this file."""
        entry = (_variables[TEST], target, is_stopped)
        if entry not in self.noted:
            self.noted.add(entry)
            log = system.open(self.file, system.O_WRONLY | system.O_APPEND | system.O_CREAT)
            system.write(log, dumps(entry).encode() + b"\n")
            system.close(log)

    def stop(self, target: str) -> None:
        try:
            self.note(target, is_stopped=True)
        finally:
            # After any other such error in a shared fixture, pytest fails later tests with no word.
            failing = getattr(sys.modules.get("pytest"), "fail", None)
            raise getattr(failing, "Exception", FenceError)(self.sentence.format(target)) from None


def now_running(test: str) -> None:
    _variables[TEST] = test
    system.putenv(TEST, test)  # For multiprocessing, whose children no hook announces.


def running() -> str:
    """What `now_running` was last told, in this process or in the one that started it."""
    return _variables[TEST]


def job_folder() -> str:
    return os.path.dirname(_variables[VARIABLE])


def _lead_imports_to_the_copy(job: dict[str, Any]) -> None:
    """An editable install points at the user's tree, and any other holds the code as it was."""
    root = os.path.join(job["root"], "")
    for index, entry in enumerate(sys.path):
        real = os.path.join(os.path.realpath(entry), "")
        twin = os.path.normpath(os.path.join(job["copy"], real[len(root) :]))
        if os.path.isabs(entry) and real.startswith(root) and os.path.exists(twin):
            sys.path[index] = twin
    installed = (n for n, entry in enumerate(sys.path) if entry.endswith("-packages"))
    first = next(installed, len(sys.path))
    sys.path[first:first] = [each for each in job["importable"] if each not in sys.path[:first]]


def _start(job_file: str) -> None:
    _variables.update({VARIABLE: job_file, TEST: os.environ.get(TEST, "")})
    with open(job_file, "rb") as file:
        job = json.load(file)
    if job["copy"]:
        _lead_imports_to_the_copy(job)
    log = Log(job)
    guards: dict[str, Callable[..., None]] = {
        **Files(job, log.stop).guards(),
        **Servers(job, log.stop, log.note).guards(),
        **Programs(job, log.stop, _variables).guards(),
    }

    def audit(event: str, arguments: tuple[object, ...]) -> None:
        if event in guards:
            guards[event](*arguments)

    sys.addaudithook(audit)


# A server that a test has left running may start a Python after the job is gone.
if os.path.exists(os.environ.get(VARIABLE, "")):
    _start(os.environ[VARIABLE])
