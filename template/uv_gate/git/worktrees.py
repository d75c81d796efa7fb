"""A repository's other checkouts."""

from pathlib import Path

from uv_gate.base import files
from uv_gate.base.roots import main_checkout
from uv_gate.git.repository import Repository


def linked(top: Path) -> list[Path]:
    """Return the linked worktrees. git lists them in files, so it need not be started."""
    records = (main_checkout(top) or top).glob(".git/worktrees/*/gitdir")
    return [(file.parent / files.read_text(file).strip()).parent.resolve() for file in records]


def inside(repository: Repository) -> list[str]:
    """Return the linked worktrees below the root, as paths from it."""
    root = repository.root.resolve()
    return sorted(
        files.relative(folder, root) for folder in linked(repository.top) if root in folder.parents
    )


def prefixes_inside(repository: Repository) -> tuple[str, ...]:
    """Return the same with a slash at each end, as `str.startswith` takes them."""
    return tuple(f"{folder}/" for folder in inside(repository))


def main_root(repository: Repository) -> Path | None:
    """Return the root's place in the main checkout, or None if this is no linked worktree."""
    main = main_checkout(repository.top)
    return main / repository.prefix if main else None
