"""Find the checkout that a payload speaks of."""

from pathlib import Path

LAUNCHER = ".agents/gate/hook.py"


def find_root(cwd: str, home: str) -> Path:
    """The nearest gated folder around `cwd`, or the launcher's `home` if the agent has left it."""
    if cwd and Path(cwd).is_absolute():
        start = Path(cwd).resolve()
        for folder in (start, *start.parents):
            if (folder / LAUNCHER).is_file() or main_checkout(folder) == Path(home):
                return folder
    return Path(home)


def gate_file(root: Path, name: str) -> Path:
    """A file under `.agents/`. A worktree lacks that folder while it is uncommitted or ignored."""
    holder = root if (root / LAUNCHER).exists() else main_checkout(root) or root
    return holder / ".agents" / name


def main_checkout(folder: Path) -> Path | None:
    """The checkout that this folder is a linked git worktree of."""
    link = folder / ".git"
    if not link.is_file():
        return None
    target = (folder / link.read_text("utf-8", "replace").removeprefix("gitdir:").strip()).resolve()
    return target.parents[2] if target.parts[-3:-1] == (".git", "worktrees") else None
