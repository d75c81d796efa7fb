"""Copier's answers file. It is YAML, but Copier writes it so plainly that no parser is needed."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from uv_gate.base import files

Answers = dict[str, list[str]]
"""Each question maps to its one value, or to the entries of its list."""


def read(paths: Iterable[str], content_of: Callable[[str], bytes]) -> Answers:
    """A project may follow several templates. The answers are empty if none is this one."""
    for path in sorted(path for path in paths if path.startswith(".copier-answers")):
        text = content_of(path).decode("utf-8-sig", "replace")
        entries = re.findall(r"(?m)^(\w+):(.*(?:\n[ -].*)*)", text)
        found = {
            key: [_plain(line) for line in value.strip().splitlines()] for key, value in entries
        }
        if "gate_script" in found:
            return found
    return {}


def load(root: Path) -> Answers:
    names = (file.name for file in root.glob(".copier-answers*.y*ml"))
    return read(names, lambda name: files.read(root / name))


def _plain(line: str) -> str:
    return line.strip().removeprefix("- ").strip("'\"")
