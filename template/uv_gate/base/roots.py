"""Find the checkout that a payload speaks of."""

from pathlib import Path

LAUNCHER = ".agents/gate/hook.py"


def find_root(cwd: str, home: str) -> Path:
    """Return the nearest gated folder around `cwd`, or the launcher's `home` if there is none."""
    if Path(cwd).is_absolute():
        start = Path(cwd).resolve()
        for folder in (start, *start.parents):
            if (folder / LAUNCHER).is_file() or main_checkout(folder) == Path(home):
                return folder
    return Path(home)


def gate_file(root: Path, name: str) -> Path:
    """Return the path of a file under `.agents/`.

    A worktree lacks that folder while it is uncommitted or ignored, and uses the main checkout's.
    """
    if (root / LAUNCHER).exists():
        return root / ".agents" / name
    return (main_checkout(root) or root) / ".agents" / name


def main_checkout(folder: Path) -> Path | None:
    """Return the checkout that this folder is a linked git worktree of, if it is one."""
    link = folder / ".git"
    if not link.is_file():
        return None
    target = (folder / link.read_text("utf-8", "replace").removeprefix("gitdir:").strip()).resolve()
    is_a_worktree = target.parent.match(".git/worktrees")  # A submodule has such a file too.
    return target.parents[2] if is_a_worktree else None
