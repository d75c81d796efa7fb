"""Python and mypy take a file of the same size and second for the one that they have cached."""

import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from uv_gate.base import files

_SECOND = 10**9
"""The times of files are in nanoseconds."""
DAMAGED_BYTECODE = re.compile(r"marshal data|EOF read where|Non-code object")
"""Python says this of a `.pyc` file that a full disk has cut short."""


def drop_bytecode(cache: Path, root: Path) -> None:
    """Delete bytecode that was written within a second of its source: it may be of another text."""
    mirror = os.path.join(cache, root.relative_to(root.anchor))
    for folder, folders, names in os.walk(mirror):
        folders[:] = (name for name in folders if name != "site-packages")
        for name in names:
            source = f"{root}{folder[len(mirror) :]}/{name.partition('.')[0]}.py"
            with suppress(OSError):
                if abs(os.stat(f"{folder}/{name}").st_mtime - os.stat(source).st_mtime) < 1:
                    os.unlink(f"{folder}/{name}")


def before_a_run(cache: Path, sources: Iterable[Path]) -> None:
    """Empty a tool's cache if a file was written again in the second in which the last run began.

    To tell that next time, note the files that have been written in the present second.
    """
    record = cache.with_name(f"{cache.name}-young.json")
    this_second = int(time.time()) * _SECOND
    for name, then in files.read_json_lines(record):
        now = _time_written(Path(name))
        if now != then and now // _SECOND == then // _SECOND:
            files.remove_tree(cache)
    times = ((str(file), _time_written(file)) for file in sources)
    files.write_json_lines(record, [(name, at) for name, at in times if at >= this_second])


def _time_written(file: Path) -> int:
    with suppress(OSError):
        return file.stat().st_mtime_ns
    return 0
