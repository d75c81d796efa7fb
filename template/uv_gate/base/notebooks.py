"""The cells of a Jupyter notebook."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from uv_gate.base import files


class Cell(NamedTuple):
    number: int
    """From 1, among cells of every kind, as ruff counts."""
    id: str
    code: str
    """Empty for a cell of prose."""
    error: str
    """The exception that is saved among its outputs, if any."""
    starts_at: int
    """The line of the file that opens its source."""
    has_own_lines: bool
    """Each of its lines is one of the file's, as Jupyter saves them."""

    def place(self, line: int = 0) -> str:
        name = f"cell {self.number} (id {self.id})" if self.id else f"cell {self.number}"
        return f"{name}, line {line}: " if line else f"{name}: "

    def line_in_the_file(self, line: int) -> int:
        return self.starts_at + line if self.has_own_lines else self.starts_at


def is_notebook(path: str) -> bool:
    return path.endswith(".ipynb") and ".ipynb_checkpoints/" not in path


def cells(content: bytes) -> list[Cell]:
    """None where the file is no notebook, which the linter reports."""
    try:
        listed = _objects(files.lookup(json.loads(content), "cells"))
    except ValueError:
        return []
    lines = enumerate(content.split(b"\n"), 1)
    starts = [(n, text) for n, text in lines if re.match(rb'\s*"source":', text)]
    if len(starts) != len(listed):
        starts = [(1, b"")] * len(listed)
    return [
        Cell(n, str(cell.get("id", "")), _code(cell), _error(cell), at, text.strip().endswith(b"["))
        for n, (cell, (at, text)) in enumerate(zip(listed, starts, strict=True), 1)
    ]


def located(file: Path, number: int, line: int, message: str) -> tuple[int, str]:
    """For a line of a cell: the line of the file, and the message with the cell's name."""
    for cell in cells(files.read(file))[number - 1 : number]:
        return cell.line_in_the_file(line), cell.place(line) + message
    return line, message


def as_python(cell: Cell) -> str:
    """Without IPython's own commands, and with each line in its place."""
    if re.match(r"\s*%%(?!time|capture|prun)", cell.code):
        return ""
    return re.sub(r"(?m)^([ \t]*)(?:[%!?]|\w+ *= *[%!]).*", r"\1pass", cell.code)


def _code(cell: dict[str, Any]) -> str:
    source = cell.get("source") if cell.get("cell_type") == "code" else ""
    return "".join(map(str, source)) if isinstance(source, list) else str(source or "")


def _error(cell: dict[str, Any]) -> str:
    errors = (each for each in _objects(cell.get("outputs")) if each.get("output_type") == "error")
    return next((f"{each.get('ename')}: {each.get('evalue')}" for each in errors), "")


def _objects(value: object) -> list[dict[str, Any]]:
    listed = value if isinstance(value, list) else []
    return [each if isinstance(each, dict) else {} for each in listed]
