"""Gemini CLI loads a `.env` file, and its hooks inherit that. The user's own test run does not."""

import os
import re
from contextlib import suppress
from pathlib import Path

_ASSIGNMENT = (
    r"(?m)^\s*(?:export\s+)?([\w.-]+)\s*[=:][ \t]*"
    r"""(?:"((?:\\"|[^"])*)"|'([^']*)'|`([^`]*)`|([^#\n]*))"""
)


def forget(project: str) -> None:
    """Take out of this process what only that file gave it. The gate's own variables stay."""
    loaded = {name for name, value in _assignments(Path(project)) if os.environ.get(name) == value}
    for name in loaded - _exported_by_the_user() if loaded else ():
        if not name.startswith("UV_GATE_"):
            del os.environ[name]


def _assignments(project: Path) -> list[tuple[str, str]]:
    """It loads the first file that it finds."""
    folders = (project, *project.parents, Path.home())
    for file in (folder / name for folder in folders for name in (".gemini/.env", ".env")):
        with suppress(OSError):
            found = re.findall(_ASSIGNMENT, file.read_text("utf-8-sig", "replace"))
            return [
                (name, double.replace("\\n", "\n") + single + ticked + bare.strip())
                for name, double, single, ticked, bare in found
            ]
    return []


def _exported_by_the_user() -> set[str]:
    """The names with which the client was started, say by direnv. Only Linux shows them."""
    names: set[str] = set()
    process = Path("/proc", str(os.getppid()))
    with suppress(OSError):  # The walk ends above the first process.
        while True:
            if b"gemini" in b" ".join((process / "cmdline").read_bytes().split(b"\0")[:4]):
                entries = os.fsdecode((process / "environ").read_bytes()).split("\0")
                names = {entry.partition("=")[0] for entry in entries}
            parent = (process / "stat").read_bytes().rpartition(b")")[2].split()[1]
            process = process.with_name(parent.decode())
    return names
