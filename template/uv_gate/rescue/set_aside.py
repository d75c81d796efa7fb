"""A copy of the files that git cannot bring back, to compare with them after the tests' first run.

An audit hook sees only what Python does, and this sees a change by any means. The copy and its
index lie in the store until they are discarded, so they outlast a run that is killed.
"""

import filecmp
import hashlib
import os
import shutil
import stat
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from uv_gate.base import files
from uv_gate.base.slots import Slot
from uv_gate.base.store import Store
from uv_gate.git import ignored, stamps
from uv_gate.rescue import saved
from uv_gate.rescue.saved import Copy


class _Entry(NamedTuple):
    """A file was like this when it was set aside."""

    stamp: str
    mode: int
    is_copied: bool = False
    checksum: str = ""
    """Only a `.env` file has one, since it is not copied to the disk."""


_FOLDER = "set-aside"
_INDEX = Slot(_FOLDER, dict[str, _Entry], version=1)


def data_files(root: Path, places: Iterable[str]) -> dict[str, os.stat_result]:
    """Return the files at or below these paths, without caches and environments."""
    found = {}
    pending = list(places)
    for path in pending:
        with suppress(OSError):
            status = (root / path).lstat()
            if stat.S_ISDIR(status.st_mode):
                pending += _inside(root, path.rstrip("/"))
            elif stat.S_ISREG(status.st_mode) and not ignored.is_made_by_a_tool(path):
                found[path] = status
    return found


def _inside(root: Path, folder: str) -> Iterator[str]:
    if not ignored.is_made_by_a_tool(f"{folder}/") and not ignored.is_marked_as_made(root / folder):
        yield from (f"{folder}/{name}" for name in os.listdir(root / folder))


class SetAside:
    """The files that are set aside for a checkout. A new one holds what a killed run has left."""

    def __init__(self, root: Path, store: Store) -> None:
        self._root = root
        self._store = store
        self._copies = store.folder / _FOLDER / "files"
        self._entries = _INDEX.read(store) or {}
        self._secrets: dict[str, bytes] = {}

    def take(self, data: Mapping[str, os.stat_result], *, may_copy: bool) -> None:
        """Set these files aside. Without a copy, a change to them can still be named."""
        for path, status in data.items():
            self._entries[path] = _Entry(stamps.of_file(status), status.st_mode)
            if may_copy:
                with suppress(PermissionError, FileNotFoundError):
                    self._copy(path)
        _INDEX.write(self._store, self._entries)

    def changed(self) -> list[str]:
        return sorted(path for path in self._entries if not self._is_as_it_was(path))

    def keep_for_restore(self, paths: list[str]) -> None:
        now = time.time()
        for path in paths:
            entry = self._entries[path]
            copy = Copy(path, now, entry.mode)
            if path in self._secrets:
                saved.keep(self._store, copy, self._secrets[path])
            elif not entry.is_copied:
                saved.keep(self._store, copy._replace(why_not="no copy of it was made"), b"")
            elif (self._copies / path).exists():  # A killed run may have kept it already.
                saved.keep_file(self._store, copy, self._copies / path)

    def discard(self) -> None:
        """The index goes first, since without their copies its files would look changed."""
        _INDEX.drop(self._store)
        files.remove_tree(self._store.folder / _FOLDER)

    def _copy(self, path: str) -> None:
        """A `.env` stays in memory, so a run that is killed leaves none in the cache."""
        if Path(path).name.startswith(".env"):
            self._secrets[path] = (self._root / path).read_bytes()
            checksum = _checksum(self._secrets[path])
            self._entries[path] = self._entries[path]._replace(checksum=checksum)
        else:
            (self._copies / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(self._root / path, self._copies / path)
            self._entries[path] = self._entries[path]._replace(is_copied=True)

    def _is_as_it_was(self, path: str) -> bool:
        file, entry = self._root / path, self._entries[path]
        with suppress(OSError):
            if stamps.of_file(file.lstat()) == entry.stamp:
                return True
            if entry.checksum:
                return _checksum(files.read(file)) == entry.checksum
            return filecmp.cmp(file, self._copies / path, shallow=False)
        return False


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
