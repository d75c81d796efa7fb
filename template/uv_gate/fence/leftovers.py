"""End the processes that a run in a copy has left, also those with a session of their own."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path


def end_processes_with(variable: str, value: str) -> None:
    """Each process of the run has inherited this variable, and no other has its value."""
    if sys.platform == "win32":
        return  # There the run's job object has ended them.
    assignment = os.fsencode(f"{variable}={value}")
    for pid, variables in _variables_by_process().items():
        if assignment in variables:
            with suppress(OSError):
                os.kill(pid, signal.SIGKILL)


def _variables_by_process() -> dict[int, bytes]:
    found = {}
    if sys.platform == "darwin":
        command = ["ps", "-AEww", "-o", "pid=,command="]
        table = subprocess.run(command, capture_output=True, check=False)
        for row in table.stdout.splitlines():
            with suppress(ValueError):  # A variable's value may have several lines.
                found[int(row.split()[0])] = row
    for file in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            found[int(file.parent.name)] = file.read_bytes()
    return found
