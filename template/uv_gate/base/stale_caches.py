"""Python and mypy take a file of the same size and second for the one that they have cached."""

import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from uv_gate.base import files

DAMAGED_BYTECODE = re.compile(r"marshal data|EOF read where|Non-code object")
"""What Python says of a `.pyc` file that a full disk has cut short."""


def drop_bytecode(cache: Path, root: Path) -> None:
    """That which was written within a second of its source, and so may be of another text."""
    mirror = os.path.join(cache, root.relative_to(root.anchor))
    for folder, folders, names in os.walk(mirror):
        folders[:] = (name for name in folders if name != "site-packages")
        for name in names:
            source = f"{root}{folder[len(mirror) :]}/{name.partition('.')[0]}.py"
            with suppress(OSError):
                if abs(os.stat(f"{folder}/{name}").st_mtime - os.stat(source).st_mtime) < 1:
                    os.unlink(f"{folder}/{name}")


def before_a_run(cache: Path, sources: Iterable[Path]) -> None:
    """Empty a tool's cache if a file that was new to the second then was written again in it."""
    marks, began = cache.with_name(f"{cache.name}-young.json"), int(time.time())
    for name, nanoseconds in files.read_json_lines(marks):
        if (now := _written(Path(name))) != nanoseconds and now // 10**9 == nanoseconds // 10**9:
            files.remove_tree(cache)
    young = [(str(file), at) for file in sources if (at := _written(file)) // 10**9 >= began]
    files.write_json_lines(marks, young)


def _written(file: Path) -> int:
    with suppress(OSError):
        return file.stat().st_mtime_ns
    return 0
