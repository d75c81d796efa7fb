"""Find the checkout that a payload speaks of."""

from pathlib import Path

HOME = Path(__file__).absolute().parents[3].resolve()
"""The checkout that this copy of the gate lies in."""


def find_root(cwd: str) -> Path:
    """The nearest gated folder around `cwd`, or this gate's own when the agent has left it."""
    if not cwd or not Path(cwd).is_absolute():
        return HOME
    start = Path(cwd).resolve()
    for folder in (start, *start.parents):
        if (folder / ".agents/gate/hook.py").is_file() or main_checkout(folder) == HOME:
            return folder
    return HOME


def gate_file(root: Path, name: str) -> Path:
    """A file under `.agents/`. A worktree lacks that folder while it is uncommitted or ignored."""
    return (root if (root / ".agents/gate").is_dir() else HOME) / ".agents" / name


def main_checkout(folder: Path) -> Path | None:
    """The checkout that this folder is a linked git worktree of."""
    link = folder / ".git"
    if not link.is_file():
        return None
    target = (folder / link.read_text("utf-8", "replace").removeprefix("gitdir:").strip()).resolve()
    return target.parents[2] if target.parts[-3:-1] == (".git", "worktrees") else None
