"""The linter's fixes as edits to a text, for when only some fixes of a rule may be applied."""

import codecs
from typing import Any

Diagnostic = dict[str, Any]
"""This is one of ruff's findings, or a part of one, as its JSON has it."""


def text_at(source: bytes, place: Diagnostic) -> str:
    start, end = _byte_range(source, place)
    return source[start:end].decode(errors="replace")


def deletes_a_line(source: bytes, fix: Diagnostic) -> bool:
    deleted = [text_at(source, edit) for edit in fix.get("edits", ()) if not edit["content"]]
    return any("\n" in text and text.strip() for text in deleted)


def apply(source: bytes, fixes: list[Diagnostic]) -> bytes:
    """Apply each fix that is a single edit, from the end up. One that overlaps is left out."""
    edits = [fix["edits"][0] for fix in fixes if len(fix.get("edits", ())) == 1]
    replacements = {(_byte_range(source, edit), edit["content"]) for edit in edits}
    unchanged_up_to = len(source)
    for (start, end), text in sorted(replacements, reverse=True):
        if end <= unchanged_up_to:
            source = source[:start] + text.encode() + source[end:]
            unchanged_up_to = start
    return source


def _byte_range(source: bytes, place: Diagnostic) -> tuple[int, int]:
    return _offset(source, place["location"]), _offset(source, place["end_location"])


def _offset(source: bytes, position: dict[str, int]) -> int:
    """The linter counts rows and characters from 1, after any BOM. It may point past the end."""
    text = source.removeprefix(codecs.BOM_UTF8)
    lines = text.splitlines(keepends=True)
    row, column = position["row"] - 1, position["column"] - 1
    line = b"".join(lines[row : row + 1]).decode(errors="replace")
    line_start = len(source) - len(text) + sum(map(len, lines[:row]))
    return line_start + len(line[:column].encode())
