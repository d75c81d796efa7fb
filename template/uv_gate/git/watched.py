"""Files that no snapshot holds, and that a check may read: ignored ones, and those outside."""

import os
import stat
from collections.abc import Iterable, Mapping
from pathlib import Path

from uv_gate.base.slots import Slot
from uv_gate.base.store import Store
from uv_gate.git import stamps

_READ = Slot("runs/read-beyond-git", dict[str, list[str]])
_WRITTEN = Slot("runs/written-by-checks", list[str])
IGNORED_WHEN_CHECKED = Slot("runs/ignored-files", dict[str, str])
"""The latest run of the checks in all projects has left the ignored files with these stamps."""


def note(store: Store, project: str, read: Iterable[str]) -> None:
    """Remember the files beyond git that a project's tests have read."""
    known = _READ.read(store) or {}
    listed = sorted(read)
    if known.get(project, []) != listed:
        _READ.write(store, known | {project: listed})


def that_tests_read(store: Store, root: Path) -> dict[str, str]:
    """Return today's stamp of each file that was noted for any project."""
    by_project = _READ.read(store) or {}
    return stamped(root, (path for read in by_project.values() for path in read))


def note_written(store: Store, root: Path, written: Iterable[str]) -> None:
    """Remember these files as the output of checks, for as long as they exist."""
    known = written_by_checks(store)
    listed = sorted(path for path in {*known, *written} if os.path.exists(root / path))
    if listed != known:
        _WRITTEN.write(store, listed)


def written_by_checks(store: Store) -> list[str]:
    return _WRITTEN.read(store) or []


def stamped(root: Path, paths: Iterable[str]) -> dict[str, str]:
    """Return today's stamp of each file. That of a missing file is empty.

    A folder whose path has no slash at its end is one that the tests list.
    """
    found = {}
    for path in paths:
        file = os.path.join(root, path)
        try:
            status = os.stat(file)
            is_listed = stat.S_ISDIR(status.st_mode) and not path.endswith("/")
            found[path] = stamps.of_listing(file) if is_listed else stamps.of_file(status)
        except OSError:
            found[path] = ""
    return found


def differing(earlier: Mapping[str, str], today: Mapping[str, str]) -> list[str]:
    """Return the files that have another stamp, or that only one of the two has."""
    return sorted({path for path, _ in earlier.items() ^ today.items()})


def changed(root: Path, earlier: Mapping[str, str]) -> list[str]:
    """Return the files whose stamps are no longer the earlier ones."""
    return [path for path, stamp in stamped(root, earlier).items() if stamp != earlier[path]]
