"""The cells of a Jupyter notebook."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from uv_gate.base import files


class Cell(NamedTuple):
    number: int
    """Cells of every kind are counted from 1, as ruff counts them."""
    id: str
    code: str
    """A cell of prose has no code."""
    error: str
    """This is the exception that is saved among the cell's outputs, if any."""
    starts_at: int
    """This line of the file opens the cell's source."""
    has_own_lines: bool
    """Each line of the cell is one line of the file, as Jupyter saves them."""

    def place(self, line: int = 0) -> str:
        name = f"cell {self.number} (id {self.id})" if self.id else f"cell {self.number}"
        return f"{name}, line {line}: " if line else f"{name}: "

    def line_in_the_file(self, line: int) -> int:
        return self.starts_at + line if self.has_own_lines else self.starts_at


def is_notebook(path: str) -> bool:
    return path.endswith(".ipynb") and ".ipynb_checkpoints/" not in path


def cells(content: bytes) -> list[Cell]:
    """Return a notebook's cells. A file that is no notebook has none, and the linter reports it."""
    try:
        listed = _objects(files.lookup(json.loads(content), "cells"))
    except ValueError:
        return []
    lines = enumerate(content.split(b"\n"), 1)
    starts = [(number, text) for number, text in lines if text.lstrip().startswith(b'"source":')]
    if len(starts) != len(listed):  # The file is not laid out as Jupyter does it.
        starts = [(1, b"") for _ in listed]
    return [
        Cell(
            number=number,
            id=str(cell.get("id", "")),
            code=_code(cell),
            error=_error(cell),
            starts_at=line,
            has_own_lines=text.strip().endswith(b"["),
        )
        for number, (cell, (line, text)) in enumerate(zip(listed, starts, strict=True), 1)
    ]


def located(file: Path, number: int, line: int, message: str) -> tuple[int, str]:
    """Return the file's line for a cell's line, and the message with the cell's name before it."""
    for cell in cells(files.read(file)):
        if cell.number == number:
            return cell.line_in_the_file(line), cell.place(line) + message
    return line, message


def as_python(cell: Cell) -> str:
    """Return the cell's code without IPython's own commands, and with each line in its place."""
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
