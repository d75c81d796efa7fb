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
from uv_gate.shell.git_clean import DryRun
from uv_gate.turn.state import settings_in_force

_MOST_NAMED = 12


def question(event: Event, dry_runs: list[DryRun]) -> Reply | None:
    root = find_root(event.cwd, event.home)
    settings = settings_in_force(event, root)
    if settings.mode is not Mode.BLOCK or not settings.wants("discarded"):
        return None
    lost: set[str] = set()
    for dry_run in dry_runs:
        with suppress(NotVerifiedError, OSError):  # The command itself will fail too.
            folder = _folder(root, event.cwd, dry_run.cd_targets)
            removed = _would_remove(root, folder, dry_run.arguments)
            lost.update(_holding_data(root, removed))
    if not lost:
        return None
    names = report.printable(report.clip(some(sorted(lost), _MOST_NAMED), 1000))
    return Reply(
        question=f"This `git clean` deletes files that git ignores: {names}. The gate keeps no "
        "copy of those. To keep them, refuse, and have the agent delete only the caches."
    )


def _folder(root: Path, cwd: str, cd_targets: list[str]) -> Path:
    """Return the folder that the `cd`s lead to, or else the root, which has the most to lose."""
    folder = os.path.join(cwd, *(os.path.expanduser(native(target)) for target in cd_targets))
    return Path(folder).resolve() if os.path.isdir(folder) else root


def _would_remove(root: Path, folder: Path, arguments: list[str]) -> list[str]:
    """Return the paths that the dry run lists, from the root. A folder's path ends in `/`.

    `git clean` has no machine-readable output, and quotes odd names as C does.
    """
    removed = []
    for line in git(folder, *arguments).splitlines():
        if line.startswith(b"Would remove "):
            name = line.removeprefix(b"Would remove ")
            if name.startswith(b'"'):
                name = codecs.decode(name[1:-1], "unicode_escape").encode("latin-1")
            slash = "/" if name.endswith(b"/") else ""
            removed.append(files.relative(folder / os.fsdecode(name), root) + slash)
    return removed


def _holding_data(root: Path, removed: list[str]) -> list[str]:
    """Return those of the removed paths that hold ignored data.

    `-x` also removes files that are only untracked, but `restore` can bring those back.
    """
    removed = [path for path in removed if not ignored.is_made_by_a_tool(path)]
    listed = Repository.open(root).ignored_paths() if removed else []
    ignored_paths = {path for path in listed if not ignored.is_made_by_a_tool(path)}
    ignored_folders = tuple(path for path in ignored_paths if path.endswith("/"))

    def ignored_part(path: str) -> list[str]:
        if path in ignored_paths or path.startswith(ignored_folders):
            return [path]
        if not path.endswith("/"):
            return []
        return sorted(inner for inner in ignored_paths if paths.is_within(inner, path.rstrip("/")))

    return [
        path for path in removed if ignored.data_among(ignored.files_in(root, ignored_part(path)))
    ]
