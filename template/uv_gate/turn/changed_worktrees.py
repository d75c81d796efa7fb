"""The worktrees that a turn's commands may have changed. No prompt took a snapshot of those."""

from pathlib import Path

from uv_gate.base.errors import NotVerifiedError
from uv_gate.git import ignored, stamps, watched, worktrees
from uv_gate.project.checkout import Checkout
from uv_gate.turn import event_log
from uv_gate.turn.attribution import Authors
from uv_gate.turn.state import Turn


def since(moment: float, turn: Turn, named: set[str], entered: set[Path], home: Path) -> list[Path]:
    """Return the worktrees that a command named, entered or made, and that hold new work.

    Where another conversation is at work, the new work is taken for that conversation's.
    """
    reached = [
        folder
        for folder in worktrees.linked(home)
        if folder in entered
        or folder.name in named
        or (event_log.NEW_WORKTREE in named and _is_newer(folder / ".git", moment))
    ]
    authors = Authors(turn.conversation, home, moment)
    return [
        folder
        for folder in reached
        if folder.is_dir() and not authors.are_others_in(folder) and _has_new_work(folder, moment)
    ]


def _has_new_work(root: Path, since: float) -> bool:
    try:
        checkout = Checkout.open(root)
        found = ignored.files_in(root, checkout.snapshot.ignored)
        found |= watched.that_tests_read(checkout.store, root)
        inside = [path for path, stamp in found.items() if stamp and not path.startswith("../")]
        changed = [root / path for path in (*checkout.uncommitted().paths, *inside)]
        last_commit = int(checkout.repository.answer("log", "-1", "--format=%ct") or 0)
    except NotVerifiedError:
        return True  # The review of that worktree will say what is wrong.
    # A deleted file has changed its folder.
    places = (file if file.exists() else file.parent for file in changed)
    return last_commit > since or any(_is_newer(place, since) for place in places)


def _is_newer(path: Path, since: float) -> bool:
    status = stamps.lstat(path)
    return bool(status and status.st_mtime >= since)
