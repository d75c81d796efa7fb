"""Tell a file that was overwritten from one that only grew, with no copy of what it held."""

import re
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path

from uv_gate.base.slots import Slot
from uv_gate.base.store import Store
from uv_gate.clients import FOLDERS
from uv_gate.git.stamps import size_in

_COMPARED_BYTES = 8192
_FOLDERS_OF_TOOLS = (*FOLDERS, ".cursor/", ".idea/", ".vscode/", ".git/")
"""Clients, editors and git rewrite their files in these all the time."""
_HEADER_OF_A_DATABASE = rb"(?s)SQLite format 3|.{8}DUCK"
_CHECKSUMS = Slot("turns/ignored-checksums", dict[str, int])
"""Each file has a checksum of its end here, under its stamp and its path."""
_TOLD = Slot("turns/told-overwritten", list[str])


def note(store: Store, root: Path, stamps: Mapping[str, str]) -> None:
    """Only the files that have changed since the last prompt are opened."""
    known = _CHECKSUMS.read(store) or {}
    checksums = {}
    for path, stamp in stamps.items():
        key = f"{stamp} {path}"
        checksums[key] = known.get(key) or _checksum(root / path, size_in(stamp))
    if checksums != known:
        _CHECKSUMS.write(store, checksums)


def among(store: Store, root: Path, changed: Mapping[str, str]) -> list[str]:
    """Return those of the changed files that may have lost content. Each has its earlier stamp.

    A folder stands for files that were too many to watch, so any change to it counts.
    """
    from uv_gate.testrun import inputs

    checksums = _CHECKSUMS.read(store) or {}
    written_by_tests = inputs.written_by_any_tests(store)
    return [
        path
        for path, stamp in changed.items()
        if path not in written_by_tests
        if not any(f"/{folder}" in f"/{path}" for folder in _FOLDERS_OF_TOOLS)
        if not _has_kept_its_content(root / path, size_in(stamp), checksums.get(f"{stamp} {path}"))
    ]


def not_yet_told(store: Store, conversation: str, paths: Iterable[str]) -> list[str]:
    """A file that each turn makes anew is told once in a conversation."""
    told = _TOLD.read(store, conversation) or []
    news = sorted(set(paths).difference(told))
    _TOLD.write(store, told + news, conversation)
    return news


def _has_kept_its_content(file: Path, earlier_size: int, earlier_checksum: int | None) -> bool:
    """A database changes in place whenever it is used, so it counts only if it has shrunk."""
    if not file.is_file() or (size := file.stat().st_size) < earlier_size:
        return False
    if re.match(_HEADER_OF_A_DATABASE, _read(file, 0, 16)):
        return True
    is_conclusive = size > earlier_size or size <= _COMPARED_BYTES
    return is_conclusive and _checksum(file, earlier_size) == earlier_checksum


def _checksum(file: Path, size: int) -> int:
    """Return a checksum of the bytes with which the file ended when it had this size."""
    return zlib.crc32(_read(file, max(0, size - _COMPARED_BYTES), size))


def _read(file: Path, start: int, end: int) -> bytes:
    try:
        with file.open("rb") as stream:
            stream.seek(start)
            return stream.read(end - start)
    except OSError:
        return b""
