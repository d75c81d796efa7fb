"""Start the gate again on the project's Python, where that has syntax which ours cannot read."""

import os
import sys
from pathlib import Path
from typing import NamedTuple

from uv_gate.base.store import CODE

_START = """import importlib, sys; code, module, home = sys.argv[1:4]; del sys.argv[1:4]
sys.path.insert(0, code); sys.exit(importlib.import_module(module).main(home))"""
_IS_AGAIN = "UV_GATE_STARTED_AGAIN"


class Entry(NamedTuple):
    module: str
    home: str
    stdin: bytes = b""
    """A hook has already read its payload, so that is handed over here."""


entered: list[Entry] = []
"""A hook or command that can be started again notes here how this process came in."""


def take_over(python: str, version: str) -> None:
    """If that Python is newer, run the gate on it, and exit with its answer. Otherwise return."""
    from uv_gate.base import process

    if not version or not entered or _IS_AGAIN in os.environ:
        return
    if tuple(map(int, version.split("."))) <= (sys.version_info.major, sys.version_info.minor):
        return
    module, home, stdin = entered[0]
    command = [python, "-IS", "-c", _START, str(CODE), module, home, *sys.argv[1:]]
    with process.run(command, Path.cwd(), os.environ | {_IS_AGAIN: "1"}, None, stdin) as output:
        if stdin and output.code:  # No client shows a hook's crash, but the launcher does.
            output.stderr.seek(0)
            last = output.stderr.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise RuntimeError(f"on Python {version}: {last or f'exit code {output.code}'}")
        for written, stream in ((output.stdout, sys.__stdout__), (output.stderr, sys.__stderr__)):
            if stream:
                written.seek(0)
                stream.buffer.write(written.read())
        sys.exit(output.code)
