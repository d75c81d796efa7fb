"""A repository's other checkouts."""

from pathlib import Path

from uv_gate.base import files
from uv_gate.base.roots import main_checkout
from uv_gate.git.repository import Repository


def linked(top: Path) -> list[Path]:
    """git lists them in files."""
    records = (main_checkout(top) or top).glob(".git/worktrees/*/gitdir")
    return [(file.parent / files.read_text(file).strip()).parent.resolve() for file in records]


def inside(repository: Repository) -> list[str]:
    """The linked worktrees below the root, as paths from it."""
    root = repository.root.resolve()
    return sorted(files.relative(f, root) for f in linked(repository.top) if root in f.parents)


def main_root(repository: Repository) -> Path | None:
    """In a linked worktree, the root's place in the main checkout."""
    main = main_checkout(repository.top)
    return main and main / repository.prefix
