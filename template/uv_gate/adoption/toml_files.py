"""Edit the plan and the settings, and keep their comments, line ends and BOM."""

from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tomlkit

from uv_gate.base import files
from uv_gate.project import settings

_WIDEST_LIST = 100


@contextmanager
def editing(root: Path, path: str, start: str = "") -> Iterator[tomlkit.TOMLDocument]:
    """Yield the file's document, and save it afterwards. A missing file starts with `start`."""
    original = files.read(root / path)
    before = files.read_text(root / path)
    document = tomlkit.parse(settings.without_overruled(before or start))
    yield document
    if (text := tomlkit.dumps(document)) != before:
        files.write_inside(root, root / path, files.encode_like(original, text))


def key_in(table: MutableMapping[str, Any], key: str) -> str:
    """Return the key in the letter case that the user has written it in."""
    return next((written for written in table if written.lower() == key), key)


def put(table: Any, key: str, value: Any, comment: str = "") -> None:
    item: Any = tomlkit.item(value)
    if isinstance(value, dict):
        item = tomlkit.inline_table()
        item.update(value)
    elif isinstance(value, list):
        item.multiline(len(item.as_string()) > _WIDEST_LIST)
    written = key_in(table, key)
    table[written] = item
    if comment:
        table.item(written).comment(" ".join(comment.split())).trivia.comment_ws = "  "


def add_to_setting(root: Path, key: str, values: list[str]) -> None:
    with editing(root, settings.PATH) as document:
        document.setdefault(key_in(document, key), []).extend(values)
