"""How much a SQLite or DuckDB file stores. Its bytes say little, since any write changes them."""

import os
import struct
from contextlib import closing, suppress
from pathlib import Path

ROWS = "rows"
PAGES = "pages"
_MOST_BYTES_TO_COUNT = 32 * 2**20
_TABLES = "select name from sqlite_master where type = 'table' and rootpage"
"""A virtual table has no root page, and keeps its rows in other tables."""


def amount_in(file: str, size: int) -> tuple[str, int] | None:
    """Return a unit and a number, or None if the file is no database."""
    with open(file, "rb", buffering=0) as stream:
        header = stream.read(40).ljust(40)
    if header.startswith(b"DUCK", 8):
        return "blocks", size // 4096
    if not header.startswith(b"SQLite format 3"):
        return None
    if size <= _MOST_BYTES_TO_COUNT:
        with suppress(ImportError):  # A Python that was built by hand may lack the module.
            import sqlite3

            with suppress(sqlite3.Error):  # Another program may hold the file locked.
                return ROWS, _rows_in(file)
    # SQLite keeps the pages of a dropped table in the file, and counts them as free.
    pages, free_pages = struct.unpack_from(">I4xI", header, 28)
    return PAGES, pages - free_pages


def has_a_log(file: str) -> bool:
    """While a database in WAL mode is open, its changes go to this second file."""
    return os.path.exists(f"{file}-wal")


def _rows_in(file: str) -> int:
    import sqlite3

    # With these options SQLite writes no file, and makes no writer wait.
    options = "mode=ro&readonly_shm=1" if has_a_log(file) else "immutable=1"
    address = f"{Path(file).as_uri()}?{options}"
    with closing(sqlite3.connect(address, uri=True, timeout=0)) as database:
        names = [name.replace('"', '""') for (name,) in database.execute(_TABLES).fetchall()]
        counts = (database.execute(f'select count(*) from "{name}"').fetchone() for name in names)
        return sum(count for (count,) in counts)
