"""Tell whether a changed file has lost content, from a mark of what it held, and with no copy.

A file that only grew, or that was written again as it was, has lost nothing. A database is judged
by its tables. Paths stay plain text here, since a `Path` for each costs more than a look.
"""

import os
import zlib
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from uv_gate.base.slots import Slot
from uv_gate.base.store import Store
from uv_gate.git.stamps import size_in
from uv_gate.turn import databases

_MOST_BYTES_AT_A_PROMPT = 16 * 2**20
"""So much is read whole, the small files first. Of the others, only the end is compared."""
_BYTES_OF_THE_END = 8192
_FETCHED_WHEN_READ = 0x400000
"""Windows gives this attribute to a file whose content is only in the cloud."""


class Mark(NamedTuple):
    size: int
    """A folder's size is its number of entries."""
    database: databases.Contents | None = None
    start: int = 0
    checksum: int = 0
    """This covers the bytes from `start` to the end."""


_KNOWN = Slot("turns/marks-of-data", dict[str, Mark])
"""The marks of the latest prompt stand here, each under its file's stamp and path."""


def marks_of(store: Store, root: str, stamps: Mapping[str, str]) -> dict[str, Mark]:
    """Only the files that have changed since the last prompt are opened."""
    known = _KNOWN.read(store) or {}
    by_key = {}
    marks = {}
    bytes_left = _MOST_BYTES_AT_A_PROMPT
    for path, stamp in sorted(stamps.items(), key=lambda item: size_in(item[1])):
        file, key, size = f"{root}/{path}", f"{stamp} {path}", size_in(stamp)
        mark = known.get(key)
        if not mark or may_change_unseen(file, mark):
            bytes_left -= size
            start = 0 if bytes_left >= 0 else max(0, size - _BYTES_OF_THE_END)
            mark = _mark(file, start, size)
        marks[path] = by_key[key] = mark
    if by_key != known:
        _KNOWN.write(store, by_key)
    return marks


def may_change_unseen(file: str, mark: Mark) -> bool:
    """Tell whether the content may change while the file's size and time stay."""
    return bool(mark.database and (mark.database.had_a_log or databases.has_a_log(file)))


def has_lost_content(file: str, earlier: Mark) -> bool:
    now = _measured(file)
    if earlier.database:
        return not now.database or databases.has_lost_data(earlier.database, now.database)
    if file.endswith("/"):
        return now.size < earlier.size
    if earlier.start and now.size <= earlier.size:
        return True  # It has not grown, and may differ before the part that is compared.
    return _checksum(file, earlier.start, earlier.size) != earlier.checksum


def has_lost_half(file: str, earlier: Mark) -> bool:
    now = _measured(file)
    if earlier.database and now.database:
        return databases.has_lost_half(earlier.database, now.database)
    return now.size <= earlier.size / 2


def _mark(file: str, start: int, size: int) -> Mark:
    if _is_only_in_the_cloud(file):
        return Mark(size, start=size)
    measured = _measured(file)
    if measured.database or file.endswith("/"):
        return measured
    return Mark(size, start=start, checksum=_checksum(file, start, size))


def _is_only_in_the_cloud(file: str) -> bool:
    """Reading such a file of iCloud or OneDrive would download it."""
    with suppress(OSError):
        status = os.stat(file)
        has_no_blocks = getattr(status, "st_blocks", None) == 0 and not file.endswith("/")
        return has_no_blocks or bool(getattr(status, "st_file_attributes", 0) & _FETCHED_WHEN_READ)
    return False


def _measured(file: str) -> Mark:
    """Return a mark with no checksum. A folder's path ends in a slash."""
    with suppress(OSError):
        if file.endswith("/"):
            return Mark(len(os.listdir(file)))
        size = os.path.getsize(file)
        return Mark(size, databases.contents_of(file, size))
    return Mark(0)


def _checksum(file: str, start: int, end: int) -> int:
    with suppress(OSError), open(file, "rb", buffering=0) as stream:
        stream.seek(start)
        return zlib.crc32(stream.read(end - start))
    return 0
