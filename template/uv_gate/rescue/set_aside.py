"""A copy of the files that git cannot bring back, to compare with them after the tests' first run.

An audit hook sees only what Python does. This sees a change by any means.
"""

import filecmp
import os
import shutil
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from uv_gate.base import files
from uv_gate.base.store import Store
from uv_gate.git import ignored, stamps
from uv_gate.rescue import saved
from uv_gate.rescue.saved import Copy


def data_files(root: Path, places: Iterable[str]) -> dict[str, os.stat_result]:
    """All at or below these paths, without caches and environments. A folder's path ends in `/`."""
    found, pending = {}, list(places)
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
    def __init__(self, root: Path, folder: Path, data: dict[str, os.stat_result]) -> None:
        self._root, self._folder, self._data = root, folder, data
        self._secrets: dict[str, bytes] = {}

    def copy(self) -> None:
        """A `.env` stays in memory, so a run that is killed leaves none in the cache."""
        for path in self._data:
            with suppress(PermissionError, FileNotFoundError):
                if Path(path).name.startswith(".env"):
                    self._secrets[path] = (self._root / path).read_bytes()
                else:
                    (self._folder / path).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(self._root / path, self._folder / path)

    def changed(self) -> list[str]:
        return sorted(path for path in self._data if not self._is_as_it_was(path))

    def keep_for_restore(self, store: Store, paths: list[str]) -> None:
        now = time.time()
        for path in paths:
            copy = Copy(path, now, self._data[path].st_mode)
            if path in self._secrets:
                saved.keep(store, copy, self._secrets[path])
            elif (self._folder / path).exists():
                saved.keep_file(store, copy, self._folder / path)
            else:
                saved.keep(store, copy._replace(why_not="no copy of it was made"), b"")

    def _is_as_it_was(self, path: str) -> bool:
        file = self._root / path
        with suppress(OSError):
            if stamps.of_file(file.lstat()) == stamps.of_file(self._data[path]):
                return True
            if path in self._secrets:
                return files.read(file) == self._secrets[path]
            return filecmp.cmp(file, self._folder / path, shallow=False)
        return False
