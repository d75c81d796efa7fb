"""Put back what pre-commit's hooks rewrote, since they have no dry run, and nothing else.

The user may save a file while the hooks run. So a change counts as the hooks' own only if they
make the very same one in a copy of the files as they were.
"""

import filecmp
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from uv_gate.base import files
from uv_gate.base.errors import BrokenConfigError, NotVerifiedError
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.repository import Repository, git


class Originals:
    """The files as they are before the hooks run, kept in a scratch folder."""

    def __init__(self, project: PreparedProject, targets: list[str], scratch: Path) -> None:
        self._project = project
        self._root = project.folder
        self._scratch = scratch.resolve()
        self._kept = {
            path: scratch / str(number)
            for number, path in enumerate(targets)
            if (self._root / path).is_file() and not (self._root / path).is_symlink()
        }
        for path, kept in self._kept.items():
            shutil.copy2(self._root / path, kept)

    def put_back(self, run_hooks: Callable[[PreparedProject], object]) -> list[str]:
        """Undo what the hooks rewrote, and return the changed files that they do not explain."""
        changed = [
            path for path, kept in self._kept.items() if not _is_same(self._root / path, kept)
        ]
        if not changed:
            return []
        try:
            copy = self._copy()
            run_hooks(self._project.in_copy(copy))
        except (BrokenConfigError, NotVerifiedError, OSError):
            return changed
        left = []
        for path in changed:
            file = self._root / path
            kept = self._kept[path]
            if _content(file) == _content(copy / path):
                files.write(file, kept.read_bytes())
                with suppress(PermissionError):  # Only the file's owner may set its mode.
                    shutil.copymode(kept, file)
            else:
                left.append(path)
        return left

    def _copy(self) -> Path:
        """Make a repository with the files as they were, and return the root's place in it."""
        repository = self._project.checkout.repository
        top = self._scratch / "copy"
        copy = top / repository.prefix  # The hooks' patterns start at the top of the repository.
        for path in repository.visible_files():
            with suppress(OSError):  # The path may be a submodule, or a deleted file.
                (copy / path).parent.mkdir(parents=True, exist_ok=True)
                source = self._kept.get(path, self._root / path)
                shutil.copy(source, copy / path, follow_symlinks=False)
        git(top, "init", "--quiet", "--template=")
        git(top, "add", "--all", "--force")
        _link_installed_programs(repository, copy)
        return copy


def _link_installed_programs(repository: Repository, copy: Path) -> None:
    for path in repository.ignored_paths():
        folder = repository.root / path
        if folder.name == "node_modules" or (folder / "pyvenv.cfg").exists():
            with suppress(OSError):
                (copy / path).symlink_to(folder, target_is_directory=True)


def _is_same(file: Path, kept: Path) -> bool:
    return file.is_file() and filecmp.cmp(file, kept)


def _content(file: Path) -> bytes | None:
    return file.read_bytes() if file.is_file() else None
