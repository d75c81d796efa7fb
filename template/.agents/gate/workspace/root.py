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
        if (folder / ".agents/gate/hook.py").is_file() or _is_worktree_of_home(folder):
            return folder
    return HOME


def gate_file(root: Path, name: str) -> Path:
    """A file under `.agents/`. A worktree lacks that folder while it is uncommitted or ignored."""
    return (root if (root / ".agents/gate").is_dir() else HOME) / ".agents" / name


def _is_worktree_of_home(folder: Path) -> bool:
    link = folder / ".git"
    if not link.is_file():
        return False
    target = link.read_text("utf-8", "replace").removeprefix("gitdir:").strip()
    return (folder / target).resolve().parent == HOME / ".git/worktrees"
