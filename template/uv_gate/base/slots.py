"""Named, typed places in a store. What this build cannot read there counts as absent."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

from uv_gate.base import files, records
from uv_gate.base.store import Store, digest

FORMAT = 2
"""Raise it when stored values keep their shape but change their meaning."""
_Value = TypeVar("_Value")


class Slot(Generic[_Value]):
    """A folder of values of one kind, each under a key of JSON data."""

    def __init__(self, folder: str, kind: type[_Value], version: int = FORMAT) -> None:
        self._folder = folder
        self._kind = kind
        self._version = version

    def within(self, *key: object) -> "Slot[_Value]":
        """Return a slot of the same kind in a subfolder for this key."""
        return Slot(f"{self._folder}/{digest(*key)}", self._kind, self._version)

    def file(self, store: Store, *key: object) -> Path:
        return store.folder / self._folder / f"{digest(*key)}.json"

    def read(self, store: Store, *key: object) -> _Value | None:
        return self._load(self.file(store, *key))

    def write(self, store: Store, value: _Value, *key: object) -> bool:
        """Store the value, and tell whether that worked."""
        content = json.dumps({"format": self._version, "data": records.to_json(value)})
        try:
            files.write(self.file(store, *key), content.encode())
        except OSError:
            return False
        return True

    def drop(self, store: Store, *key: object) -> None:
        with suppress(OSError):
            self.file(store, *key).unlink()

    def values(self, store: Store, since: float = 0) -> Iterator[_Value]:
        """Yield the values that were written since then, oldest first."""
        for moment, file in self._by_age(store):
            if moment >= since and (value := self._load(file)) is not None:
                yield value

    def keep_newest(self, store: Store, count: int) -> None:
        newest_first = sorted(self._by_age(store), reverse=True)
        for _, file in newest_first[count:]:
            with suppress(OSError):
                file.unlink()

    def _by_age(self, store: Store) -> list[tuple[float, Path]]:
        found = []
        for file in (store.folder / self._folder).glob("*.json"):
            with suppress(OSError):
                found.append((file.stat().st_mtime, file))
        return sorted(found)

    def _load(self, file: Path) -> _Value | None:
        with suppress(OSError, ValueError):
            stored = json.loads(files.retry_while_locked(file.read_bytes))
            if files.lookup(stored, "format") == self._version:
                return records.from_json(self._kind, stored.get("data"))
        return None


def read_lines(file: Path, kind: type[_Value]) -> list[_Value]:
    """Return the records of a file that has one to a line, without those of another shape."""
    found = []
    for data in files.read_json_lines(file):
        with suppress(ValueError):
            found.append(records.from_json(kind, data))
    return found
