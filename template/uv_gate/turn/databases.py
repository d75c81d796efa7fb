"""How much a SQLite or DuckDB file stores. Its bytes say little, since any write changes them."""

import os
import struct
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

_MOST_BYTES_TO_COUNT = 32 * 2**20
_TABLES = """
    select name from sqlite_master as each_table
    where type = 'table' and rootpage and not exists (
        select 1 from sqlite_master where type = 'table' and not rootpage
        and each_table.name in (name||'_data', name||'_idx', name||'_segments', name||'_segdir')
    )
"""
"""A table for searching text has no root page, and the tables of its index shrink as they merge."""


class Contents(NamedTuple):
    pages: int
    rows: int | None = None
    """It is None where the rows cannot be counted."""
    had_a_log: bool = False


def contents_of(file: str, size: int) -> Contents | None:
    """Return None if the file is no database."""
    with open(file, "rb", buffering=0) as stream:
        header = stream.read(40).ljust(40)
    if header.startswith(b"DUCK", 8):
        return Contents(pages=size // 4096)
    if not header.startswith(b"SQLite format 3"):
        return None
    # SQLite keeps the pages of a dropped table in the file, and counts them as free.
    pages, free_pages = struct.unpack_from(">I4xI", header, 28)
    rows = _rows_in(file) if size <= _MOST_BYTES_TO_COUNT else None
    return Contents(pages - free_pages, rows, has_a_log(file))


def amounts(earlier: Contents, now: Contents) -> tuple[int, int]:
    """Return both in rows, or else both in pages."""
    if earlier.rows is None or now.rows is None:
        return earlier.pages, now.pages
    return earlier.rows, now.rows


def has_a_log(file: str) -> bool:
    """While a database in WAL mode is open, its changes go to this second file."""
    return os.path.exists(f"{file}-wal")


def _rows_in(file: str) -> int | None:
    try:
        import sqlite3
    except ImportError:  # A Python that was built by hand may lack the module.
        return None
    # With these options SQLite writes no file, and makes no writer wait.
    options = "mode=ro&readonly_shm=1" if has_a_log(file) else "immutable=1"
    address = f"{Path(file).as_uri()}?{options}"
    try:
        with closing(sqlite3.connect(address, uri=True, timeout=0)) as database:
            names = [name.replace('"', '""') for (name,) in database.execute(_TABLES).fetchall()]
            counts = (database.execute(f'select count(*) from "{name}"') for name in names)
            return sum(count.fetchone()[0] for count in counts)
    except sqlite3.OperationalError:  # Another program may hold the file locked.
        return None
    except sqlite3.DatabaseError:  # It is corrupt.
        return 0
