"""Gemini CLI loads a `.env` file, and its hooks inherit that. The user's own test run does not."""

import os
import re
from contextlib import suppress
from pathlib import Path

from uv_gate.base.variables import MAYBE_EXPORTED

_PROCESSES = Path("/proc")
_ASSIGNMENT = (
    r"(?m)^\s*(?:export\s+)?([\w.-]+)\s*[=:][ \t]*"
    r"""(?:"((?:\\"|[^"])*)"|'([^']*)'|`([^`]*)`|([^#\n]*))"""
)


def drop_dotenv_variables(project: str) -> None:
    """Take out of this process what only that file gave it. The gate's own variables stay."""
    loaded = {name for name, value in _assignments(Path(project)) if os.environ.get(name) == value}
    if not loaded:
        return
    exported = _exported_by_the_user()
    dropped = sorted(name for name in loaded - exported if not name.startswith("UV_GATE_"))
    for name in dropped:
        del os.environ[name]
    if not _PROCESSES.is_dir():
        os.environ[MAYBE_EXPORTED] = " ".join(dropped)


def _assignments(project: Path) -> list[tuple[str, str]]:
    """Return the names and values in the first `.env` file on Gemini CLI's search path."""
    for folder in (project, *project.parents, Path.home()):
        for file in (folder / ".gemini/.env", folder / ".env"):
            with suppress(OSError):
                return _parse(file.read_text("utf-8-sig", "replace"))
    return []


def _parse(text: str) -> list[tuple[str, str]]:
    # A value is written in one of four ways, and the groups for the other three are empty.
    return [
        (name, double_quoted.replace("\\n", "\n") + single_quoted + backticked + bare.strip())
        for name, double_quoted, single_quoted, backticked, bare in re.findall(_ASSIGNMENT, text)
    ]


def _exported_by_the_user() -> set[str]:
    """Return the variables that the client was started with. Only Linux shows them."""
    names: set[str] = set()
    process = _PROCESSES / str(os.getppid())
    with suppress(OSError):  # The walk ends above the first process.
        while True:
            first_arguments = (process / "cmdline").read_bytes().split(b"\0")[:4]
            if b"gemini" in b" ".join(first_arguments):  # The outermost such process counts.
                entries = os.fsdecode((process / "environ").read_bytes()).split("\0")
                names = {entry.partition("=")[0] for entry in entries}
            _, _, fields_after_name = (process / "stat").read_bytes().rpartition(b")")
            _state, parent_id, *_ = fields_after_name.split()
            process = process.with_name(parent_id.decode())
    return names
