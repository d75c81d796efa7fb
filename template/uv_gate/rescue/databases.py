"""What a SQLite or DuckDB file stores. Its bytes say little, since any write changes them."""

import os
import struct
import zlib
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from sqlite3 import Connection

_MOST_BYTES_TO_COUNT = 32 * 2**20
_ROWS_IN_A_SAMPLE = 8
_TABLES = """
    select name from sqlite_master as each_table
    where type = 'table' and rootpage and name not glob 'sqlite_*' and not exists (
        select 1 from sqlite_master where type = 'table' and not rootpage
        and each_table.name in (
            name||'_data', name||'_idx', name||'_segments', name||'_segdir', name||'_node'
        )
    )
"""
"""A virtual table has no root page, and SQLite rewrites the tables of its index as it likes."""


class Contents(NamedTuple):
    pages: int
    rows: dict[str, int] | None = None
    """Each table has its number of rows here. It is None where they cannot be counted."""
    samples: dict[str, list[str]] | None = None
    """Each column of a table has one text here, with checksums of its values in the first rows."""
    had_a_log: bool = False


def contents_of(file: str) -> Contents | None:
    """Return None if the file is no database."""
    try:
        with open(file, "rb", buffering=0) as stream:
            header = stream.read(40).ljust(40)
            size = stream.seek(0, os.SEEK_END)
    except OSError:
        return None
    if header.startswith(b"DUCK", 8):
        return Contents(pages=size // 4096)
    if not header.startswith(b"SQLite format 3"):
        return None
    # SQLite keeps the pages of a dropped table in the file, and counts them as free.
    pages, free_pages = struct.unpack_from(">I4xI", header, 28)
    contents = Contents(pages - free_pages, had_a_log=has_a_log(file))
    return _with_its_tables(contents, file, is_to_count=size <= _MOST_BYTES_TO_COUNT)


def has_lost_data(earlier: Contents, now: Contents) -> bool:
    """Tell whether a table has lost rows, or most of a column. A few changed values are an edit."""
    if earlier.samples and now.samples and _has_lost_a_column(earlier.samples, now.samples):
        return True
    if earlier.rows is None or now.rows is None:
        return now.pages < earlier.pages
    # A table that is gone may live on under a new name.
    in_a_new_table = max((now.rows[name] for name in now.rows.keys() - earlier.rows), default=0)
    return any(now.rows.get(name, in_a_new_table) < rows for name, rows in earlier.rows.items())


def has_lost_half(earlier: Contents, now: Contents) -> bool:
    if earlier.rows is None or now.rows is None:
        return now.pages <= earlier.pages / 2
    return sum(now.rows.values()) <= sum(earlier.rows.values()) / 2


def has_a_log(file: str) -> bool:
    """While a database in WAL mode is open, its changes go to this second file."""
    return os.path.exists(f"{file}-wal")


def _has_lost_a_column(earlier: dict[str, list[str]], now: dict[str, list[str]]) -> bool:
    """A value may be in any column now, or in a new table, since a migration renames those."""
    in_new_tables = [column for name in now.keys() - earlier for column in now[name]]
    for name, columns in earlier.items():
        kept = set(" ".join([*now.get(name, ()), *in_new_tables]).split())
        for values in map(str.split, columns):
            lost = [value for value in values if value not in kept]
            if len(lost) > max(1, len(values) / 2):
                return True
    return False


def _with_its_tables(contents: Contents, file: str, *, is_to_count: bool) -> Contents:
    try:
        import sqlite3
    except ImportError:  # A Python that was built by hand may lack the module.
        return contents
    # With these options SQLite writes no file, and makes no writer wait.
    options = "mode=ro&readonly_shm=1" if contents.had_a_log else "immutable=1"
    address = f"{Path(file).as_uri()}?{options}"
    try:
        with closing(sqlite3.connect(address, uri=True, timeout=0)) as database:
            names = [name.replace('"', '""') for (name,) in database.execute(_TABLES).fetchall()]
            database.text_factory = bytes  # SQLite also stores text that is not valid UTF-8.
            if is_to_count:
                contents = contents._replace(rows={name: _count(database, name) for name in names})
            contents = contents._replace(samples={name: _sample(database, name) for name in names})
    except sqlite3.OperationalError:  # Another program may hold the file locked.
        pass
    except sqlite3.DatabaseError:  # It is corrupt.
        return contents._replace(pages=0, rows={})
    return contents


def _count(database: "Connection", table: str) -> int:
    return int(database.execute(f'select count(*) from "{table}"').fetchone()[0])


def _sample(database: "Connection", table: str) -> list[str]:
    first_rows = database.execute(f'select * from "{table}" not indexed limit {_ROWS_IN_A_SAMPLE}')
    return [_checksums(column) for column in zip(*first_rows, strict=True)]


def _checksums(values: Sequence[object]) -> str:
    """An empty value is left out, since filling it in loses nothing."""
    filled = (value for value in values if value not in (None, b""))
    as_bytes = (value if isinstance(value, bytes) else str(value).encode() for value in filled)
    return " ".join(f"{zlib.crc32(value):x}" for value in as_bytes)
