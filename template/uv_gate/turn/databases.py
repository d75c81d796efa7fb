"""What a SQLite or DuckDB file stores. Its bytes say little, since any write changes them."""

import os
import struct
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from uv_gate.base import files
from uv_gate.base.files import SQLITE_HEADER
from uv_gate.base.paths import SQLITE_LOG

if TYPE_CHECKING:
    from sqlite3 import Connection

_BYTES_OF_THE_HEADER = 40
_MOST_BYTES_TO_COUNT = 32 * 2**20
_ROWS_IN_A_SAMPLE = 1000
_A_FEW_ROWS = 4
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
    variety: dict[str, int] | None = None
    """Each column gives its table a point here if it has values, and another if they differ."""
    had_a_log: bool = False


def is_one(file: str) -> bool:
    header = files.header(file, _BYTES_OF_THE_HEADER)
    return header.startswith(SQLITE_HEADER) or _is_of_duckdb(header)


def contents_of(file: str, size: int) -> Contents | None:
    """Return None if the file is no database."""
    header = files.header(file, _BYTES_OF_THE_HEADER).ljust(_BYTES_OF_THE_HEADER)
    if _is_of_duckdb(header):
        return Contents(pages=size // 4096)
    if not header.startswith(SQLITE_HEADER):
        return None
    # SQLite keeps the pages of a dropped table in the file, and counts them as free.
    pages, free_pages = struct.unpack_from(">I4xI", header, 28)
    contents = Contents(pages - free_pages, had_a_log=has_a_log(file))
    return _with_its_tables(contents, file, is_to_count=size <= _MOST_BYTES_TO_COUNT)


def has_lost_data(earlier: Contents, now: Contents) -> bool:
    """Tell whether a table has lost rows, or a column is gone, empty or all the same.

    Other changes of values are what any application does to its database.
    """
    if earlier.variety and now.variety and _has_one_fallen(earlier.variety, now.variety):
        return True
    if earlier.rows is None or now.rows is None:
        return now.pages < earlier.pages
    return _has_one_fallen(earlier.rows, now.rows)


def has_lost_half(earlier: Contents, now: Contents) -> bool:
    if earlier.rows is None or now.rows is None:
        return now.pages <= earlier.pages / 2
    return sum(now.rows.values()) <= sum(earlier.rows.values()) / 2


def has_a_log(file: str) -> bool:
    """While a database in WAL mode is open, its changes go to this second file."""
    return os.path.exists(file + SQLITE_LOG)


def _is_of_duckdb(header: bytes) -> bool:
    return header.startswith(b"DUCK", 8)


def _has_one_fallen(earlier: dict[str, int], now: dict[str, int]) -> bool:
    """A table that is gone may live on under a new name."""
    in_a_new_table = max((now[table] for table in now.keys() - earlier), default=0)
    return any(now.get(table, in_a_new_table) < amount for table, amount in earlier.items())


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
            tables = [_quoted(name) for (name,) in database.execute(_TABLES).fetchall()]
            if is_to_count:
                contents = contents._replace(rows={each: _count(database, each) for each in tables})
            variety = {each: _variety(database, each) for each in tables}
            contents = contents._replace(variety=variety)
    except sqlite3.OperationalError:  # Another program may hold the file locked.
        pass
    except sqlite3.DatabaseError:  # It is corrupt.
        return contents._replace(pages=0, rows={})
    return contents


def _count(database: "Connection", rows: str) -> int:
    return int(database.execute(f"select count(*) from {rows}").fetchone()[0])


def _variety(database: "Connection", table: str) -> int:
    """In a few rows, one ordinary edit can make the values of a column the same."""
    if not _count(database, f"(select 1 from {table} limit 1 offset {_A_FEW_ROWS})"):
        return 0
    points = 0
    for name, *_ in database.execute(f"select * from {table} limit 0").description:
        column = _quoted(name)
        # SQLite knows the length of a blob without reading it.
        value = f"case typeof({column}) when 'blob' then length({column}) else {column} end"
        sample = f"select {value} as value from {table} not indexed limit {_ROWS_IN_A_SAMPLE}"
        distinct = f"(select distinct value from ({sample}) where value is not null limit 2)"
        points += _count(database, distinct)
    return points


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
