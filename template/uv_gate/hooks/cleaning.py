"""Ask before a `git clean` that would delete ignored data, of which the gate keeps no copy."""

import codecs
import os
from contextlib import suppress
from pathlib import Path

from uv_gate.base import files, paths, report
from uv_gate.base.errors import NotVerifiedError
from uv_gate.base.roots import find_root
from uv_gate.base.variables import native
from uv_gate.base.wording import some
from uv_gate.clients.payload import Event
from uv_gate.clients.reply import Reply
from uv_gate.git import ignored
from uv_gate.git.repository import Repository, git
from uv_gate.project.settings import Mode
from uv_gate.turn.state import settings_in_force

_MOST_NAMED = 12


def question(event: Event, dry_runs: list[tuple[list[str], list[str]]]) -> Reply | None:
    root = find_root(event.cwd, event.home)
    settings = settings_in_force(event, root)
    if settings.mode is not Mode.BLOCK or not settings.wants("discarded"):
        return None
    lost: set[str] = set()
    for moves, arguments in dry_runs:
        with suppress(NotVerifiedError, OSError):  # The command itself will fail too.
            removed = _would_remove(root, _folder(root, event.cwd, moves), arguments)
            lost.update(_holding_data(root, removed))
    if not lost:
        return None
    names = report.printable(report.clip(some(sorted(lost), _MOST_NAMED), 1000))
    return Reply(
        question=f"This `git clean` deletes files that git ignores: {names}. The gate keeps no "
        "copy of those. To keep them, refuse, and have only the caches removed, by name."
    )


def _folder(root: Path, cwd: str, moves: list[str]) -> Path:
    """Where only the shell knows it, the root has the most to lose."""
    folder = os.path.join(cwd, *(os.path.expanduser(native(move)) for move in moves))
    return Path(folder).resolve() if os.path.isdir(folder) else root


def _would_remove(root: Path, folder: Path, arguments: list[str]) -> list[str]:
    """From the root. `git clean` has no machine-readable output, and quotes odd names as C does."""
    found = []
    for line in git(folder, *arguments).splitlines():
        if line.startswith(b"Would remove "):
            name = line.removeprefix(b"Would remove ")
            if name.startswith(b'"'):
                name = codecs.decode(name[1:-1], "unicode_escape").encode("latin-1")
            slash = "/" if name.endswith(b"/") else ""
            found.append(files.relative(folder / os.fsdecode(name), root) + slash)
    return found


def _holding_data(root: Path, removed: list[str]) -> list[str]:
    """`-x` also removes untracked files, which `restore` can bring back."""
    removed = [path for path in removed if not ignored.is_made_by_a_tool(path)]
    listed = Repository.open(root).ignored_paths() if removed else []
    hidden = [path for path in listed if not ignored.is_made_by_a_tool(path)]
    known, folders = set(hidden), tuple(path for path in hidden if path.endswith("/"))

    def ignored_part(path: str) -> list[str]:
        if path in known or path.startswith(folders):
            return [path]
        inside = (each for each in hidden if paths.is_within(each, path.rstrip("/")))
        return list(inside) if path.endswith("/") else []

    return [path for path in removed if ignored.data_in(root, ignored_part(path))]
