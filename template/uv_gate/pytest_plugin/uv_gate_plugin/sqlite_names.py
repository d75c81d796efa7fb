"""What the first argument of `sqlite3.connect` names. It is a path or a URI."""

from __future__ import annotations

from .system import system


def file_of(database: object) -> str:
    """Return the path of the database, or "" for one in memory."""
    name: str = system.fsdecode(database)
    if name.startswith("file:"):
        # Each child Python loads this module, and these two are slow to import.
        import re
        from urllib.parse import unquote

        name, _, query = name[len("file:") :].partition("?")
        if "mode=memory" in query:
            return ""
        # The URI may name a host, and has a slash before a drive of Windows.
        name = unquote(re.sub(r"^(//[^/]*)?(/(?=[A-Za-z]:))?", "", name))
    return "" if name == ":memory:" else name


def is_read_only(database: object) -> bool:
    name, _, query = system.fsdecode(database).partition("?")
    return bool(name.startswith("file:")) and ("mode=ro" in query or "immutable=1" in query)
