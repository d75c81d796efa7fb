"""The gate names files and tests from the checkout's root, and pytest from its own."""

from __future__ import annotations

from contextlib import suppress

from .job import JOB
from .system import paths, system

_pytests_root = JOB.root
_known: dict[str, str] = {}


def start_from(pytests_root: str) -> None:
    global _pytests_root
    _pytests_root = pytests_root


def of_file(file: str) -> str:
    if file not in _known:
        path = paths.join(_pytests_root, file)
        with suppress(ValueError):  # On Windows it may lie on another drive.
            path = paths.relpath(path, JOB.root)
        _known[file] = path.replace(system.sep, "/")
    return _known[file]


def of_test(node_id: str) -> str:
    file, separator, name = node_id.partition("::")
    return of_file(file) + separator + name


def with_parents(test: str) -> list[str]:
    """Return the test's name, and those of its function, its file and each folder around that."""
    path, separator, name = test.partition("::")
    function = name.partition("[")[0].partition("@")[0]  # pytest-xdist appends an `@group`.
    found = [test, path + separator + function, path]
    while path:
        path = path.rpartition("/")[0]
        found.append(path)
    return found
