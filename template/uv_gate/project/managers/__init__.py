"""One module for each package manager, and which of them a project uses."""

import re
from pathlib import Path

from uv_gate.base import files
from uv_gate.git.repository import GitError, git
from uv_gate.project.managers.base import Manager, Package
from uv_gate.project.managers.listed import Pipenv, Pylock
from uv_gate.project.managers.pdm import Pdm
from uv_gate.project.managers.poetry import Poetry
from uv_gate.project.managers.uv import Uv
from uv_gate.project.manifest import Manifest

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


def package(manifest: Manifest) -> Package:
    """From the tables of every manager: one may build a project that another one locks."""
    said = [Uv(manifest).package, *(manager(manifest).package for manager in OTHERS)]
    # As uv has it: `[project]` alone is an application, and only its dependencies install.
    can_build = manifest.get("build-system") is not None or (manifest.folder / "setup.py").exists()
    return Package(
        next((each.name for each in said if each.name), ""),
        next((each.pythons for each in said if each.pythons), ""),
        next((each.is_installable for each in said if each.is_installable is not None), can_build),
        [place for each in said for place in each.local_dependencies],
    )


def _was_adopted(root: Path) -> bool:
    answers = (files.read_text(file) for file in root.glob(".copier-answers*.yml"))
    return any(re.search(r"(?m)^existing_code: true", text) for text in answers)


def _is_tracked(folder: Path, name: str) -> bool:
    try:
        return bool(git(folder, "ls-files", "--", name))
    except GitError:
        return False
