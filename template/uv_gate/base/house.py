"""The part of the template's rules, and of a team's, that the gate itself applies."""

from pathlib import Path
from typing import NamedTuple

from uv_gate.base import files

PATH = ".agents/gate/rules.json"


class House(NamedTuple):
    secrets: list[str]
    """These are globs, as in .gitignore."""
    extra_checks: list[str]
    protected: list[str]


def load(root: Path) -> House:
    document = files.parse_json(PATH, files.read(root / PATH))
    return House(*(document.get(key, []) for key in House._fields))
