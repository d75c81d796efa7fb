"""The worktrees that a turn's commands may have changed. No prompt took a snapshot of those."""

from contextlib import suppress
from pathlib import Path

from uv_gate.base.errors import NotVerifiedError
from uv_gate.git import stamps, worktrees
from uv_gate.git.repository import Repository
from uv_gate.project.checkout import Checkout
from uv_gate.turn import event_log
from uv_gate.turn.attribution import Authors
from uv_gate.turn.state import Turn


def worktrees_changed(
    turn: Turn, since: float, named: set[str], entered: set[Path], home: Path
) -> list[Path]:
    """Not one where another conversation is at work: looking at it changes nothing."""
    others = Authors(turn.conversation, home, since)
    return [
        folder
        for folder in worktrees.linked(home)
        if folder in entered
        or folder.name in named
        or (event_log.NEW_WORKTREE in named and _is_newer(folder / ".git", since))
        if folder.is_dir() and not others.are_others_in(folder) and _has_new_work(folder, since)
    ]


def _has_new_work(root: Path, since: float) -> bool:
    with suppress(NotVerifiedError):
        checkout = Checkout.open(root)
        unseen = (path for path, stamp in checkout.beyond_git.items() if stamp)
        changed = [*checkout.uncommitted().paths, *(p for p in unseen if not p.startswith("../"))]
        # A deleted file has changed its folder.
        places = (
            root / path if (root / path).exists() else (root / path).parent for path in changed
        )
        made = Repository.open(root).answer("log", "-1", "--format=%ct")
        return int(made or 0) > since or any(_is_newer(place, since) for place in places)
    return True  # Its own review says what is wrong.


def _is_newer(path: Path, since: float) -> bool:
    status = stamps.lstat(path)
    return bool(status and status.st_mtime >= since)
