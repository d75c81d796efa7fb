"""Files that no snapshot holds, and that a check may read: ignored ones, and those outside."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from uv_gate.base.slots import Slot
from uv_gate.base.store import Store
from uv_gate.git import stamps

MOST = 2000
"""For each project, since every prompt and every Stop looks at them."""
_READ = Slot("runs/read-beyond-git", dict[str, list[str]])


def note(store: Store, project: str, read: Iterable[str]) -> None:
    known = _READ.read(store) or {}
    if known.get(project, []) != (listed := sorted(read)[:MOST]):
        _READ.write(store, known | {project: listed})


def that_tests_read(store: Store, root: Path) -> dict[str, str]:
    return stamped(root, (path for read in (_READ.read(store) or {}).values() for path in read))


def stamped(root: Path, paths: Iterable[str]) -> dict[str, str]:
    """A missing file has an empty stamp."""
    found = {}
    for path in paths:
        try:
            found[path] = stamps.of_file(os.stat(os.path.join(root, path)))
        except OSError:
            found[path] = ""
    return found


def changed(root: Path, earlier: Mapping[str, str]) -> list[str]:
    return [path for path, stamp in stamped(root, earlier).items() if stamp != earlier[path]]
