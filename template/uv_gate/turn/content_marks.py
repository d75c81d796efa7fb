"""Tell whether a changed file has lost content, from a mark of what it held, and with no copy.

A folder's mark is its number of entries, a database's is how much it stores, and that of any other
file is a checksum of its end. So a file that only grew, or a database in use, has lost nothing.
"""

import os
import struct
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from uv_gate.base.slots import Slot
from uv_gate.base.store import Store
from uv_gate.git.stamps import size_in

_COMPARED_BYTES = 8192
_FETCHED_WHEN_READ = 0x400000
"""Windows gives this attribute to a file whose content is only in the cloud."""
_KNOWN = Slot("turns/marks-of-data", dict[str, int])
"""The marks of the latest prompt stand here, each under its file's stamp and path."""


def marks_of(store: Store, root: Path, stamps: Mapping[str, str]) -> dict[str, int]:
    """Only the files that have changed since the last prompt are opened.

    Paths stay plain text in this module, since a `Path` for each would cost more than the look.
    """
    known = _KNOWN.read(store) or {}
    keys = {path: f"{stamp} {path}" for path, stamp in stamps.items()}
    marks = {
        path: known[key] if key in known else _mark(f"{root}/{path}", size_in(stamps[path]))
        for path, key in keys.items()
    }
    if known.keys() != set(keys.values()):
        _KNOWN.write(store, {keys[path]: mark for path, mark in marks.items()})
    return marks


def has_lost_content(file: str, earlier_size: int, earlier_mark: int) -> bool:
    if (amount := amount_in(file)) is not None:
        return amount < earlier_mark
    if earlier_size > _COMPARED_BYTES and not _read(file, earlier_size, earlier_size + 1):
        return True  # It has not grown, and may differ before the part that is compared.
    return _checksum(file, earlier_size) != earlier_mark


def _mark(file: str, size: int) -> int:
    with suppress(OSError):
        if file.endswith("/") or not _is_only_in_the_cloud(os.stat(file)):
            amount = amount_in(file)
            return _checksum(file, size) if amount is None else amount
    return 0


def _is_only_in_the_cloud(status: os.stat_result) -> bool:
    """Reading such a file of iCloud or OneDrive would download it."""
    attributes = getattr(status, "st_file_attributes", 0)
    return getattr(status, "st_blocks", None) == 0 or bool(attributes & _FETCHED_WHEN_READ)


def amount_in(file: str) -> int | None:
    """Return how much a folder or a database holds, or None. A folder ends in a slash."""
    if file.endswith("/"):
        return len(os.listdir(file)) if os.access(file, os.R_OK) else 0
    header = _read(file, 0, 40).ljust(40)
    if header.startswith(b"SQLite format 3"):
        # SQLite keeps the pages of a dropped table in the file, and counts them as free.
        pages, free_pages = struct.unpack_from(">I4xI", header, 28)
        return int(pages - free_pages)
    return os.path.getsize(file) if header.startswith(b"DUCK", 8) else None


def _checksum(file: str, size: int) -> int:
    """Return a checksum of the bytes with which the file ended when it had this size."""
    return zlib.crc32(_read(file, max(0, size - _COMPARED_BYTES), size))


def _read(file: str, start: int, end: int) -> bytes:
    with suppress(OSError), open(file, "rb", buffering=0) as stream:
        stream.seek(start)
        return stream.read(end - start)
    return b""
