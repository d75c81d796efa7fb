"""One module for each package manager, and which of them a project uses."""

import re
from pathlib import Path

from gate.workspace import files
from gate.workspace.git import GitError, git
from gate.workspace.managers.base import Manager
from gate.workspace.managers.listed import Pipenv, Pylock
from gate.workspace.managers.pdm import Pdm
from gate.workspace.managers.poetry import Poetry
from gate.workspace.managers.uv import Uv
from gate.workspace.manifest import Manifest

OTHERS: tuple[type[Manager], ...] = (Poetry, Pdm, Pylock, Pipenv)


def find(manifest: Manifest, root: Path) -> Manager:
    ours, others = Uv(manifest), [manager(manifest) for manager in OTHERS]
    locked = [manager for manager in others if manager.has_lock]
    other = next(iter(locked + [m for m in others if m.is_configured]), None)
    if manifest.is_workspace:
        return ours
    if ours.has_lock:
        # Any `uv run` leaves a lock. Beside another manager's files, only a tracked one counts.
        is_alone = not other and not any(manifest.folder.glob("requirements*"))
        if is_alone or not _was_adopted(root) or _is_tracked(manifest.folder, ours.lock_file):
            return ours
    elif ours.is_configured and not other and not _was_adopted(root):
        return ours  # A rendered project, whose lock the first run writes.
    return other or Manager(manifest)


def _was_adopted(root: Path) -> bool:
    answers = (files.read_text(file) for file in root.glob(".copier-answers*.yml"))
    return any(re.search(r"(?m)^existing_code: true", text) for text in answers)


def _is_tracked(folder: Path, name: str) -> bool:
    try:
        return bool(git(folder, "ls-files", "--", name))
    except GitError:
        return False
