"""A repository's other checkouts."""

from pathlib import Path

from uv_gate.base import files
from uv_gate.base.roots import main_checkout
from uv_gate.git.repository import Repository


def inside(repository: Repository) -> list[str]:
    """The linked worktrees below the root, as paths from it. git lists them in files."""
    records = (main_checkout(repository.top) or repository.top).glob(".git/worktrees/*/gitdir")
    folders = ((file.parent / files.read_text(file).strip()).parent.resolve() for file in records)
    root = repository.root.resolve()
    return sorted(files.relative(folder, root) for folder in folders if root in folder.parents)


def main_root(repository: Repository) -> Path | None:
    """In a linked worktree, the root's place in the main checkout."""
    main = main_checkout(repository.top)
    return main and main / repository.prefix
