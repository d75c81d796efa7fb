"""Where a turn has written, beyond what the snapshot of its last folder shows."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from uv_gate.base import paths
from uv_gate.base.roots import find_root, main_checkout
from uv_gate.git import ignored, watched
from uv_gate.git.repository import Repository
from uv_gate.git.snapshot import Snapshot
from uv_gate.shell import CHANGES
from uv_gate.turn import event_log
from uv_gate.turn.state import Turn

Steps = list[dict[str, Any]]


def steps_of(turn: Turn) -> Steps:
    return event_log.since(turn.conversation, turn.start.time) if turn.start else []


def checkouts(turn: Turn, last: Path, home: str) -> list[Path]:
    """Return the checkouts that the turn began and ends in, and each worktree that it changed.

    A subagent's worktree is left out, since its own Stop has judged that.
    """
    own = [step for step in steps_of(turn) if not step.get("agent")]
    found = [root for root in (Path(turn.root), *_edited_in(own, home)) if root.is_dir()]
    named = {name for step in own for name in step.get("worktrees", ())}
    entered = {find_root(cwd, home) for cwd in {step["cwd"] for step in own} - {turn.root}}
    if turn.start and (named or entered - {last, *found}):
        from uv_gate.turn import changed_worktrees

        found += changed_worktrees.since(turn.start.time, turn, named, entered, Path(home))
    return [*dict.fromkeys(root for root in found if root != last), last]


def _edited_in(steps: Steps, home: str) -> list[Path]:
    """Return the checkouts of this repository in which an edit tool wrote."""
    roots = {folder: find_root(folder, home) for folder in map(os.path.dirname, edited(steps))}
    around = {root for folder, root in roots.items() if Path(folder).is_relative_to(root)}
    return sorted(root for root in around if _main(root) == _main(Path(home)))


def beyond_git(turn: Turn, root: Path, now: Snapshot) -> dict[str, str]:
    """Return the files that may have changed unseen by the snapshots, as paths from the root.

    Those that are watched as ignored data, and still exist, have today's stamp.
    """
    if not turn.start or turn.scope or turn.root != str(root):
        return {}
    earlier = turn.start.watched
    found = ignored.files_in(root, now.ignored)
    today = found | watched.stamped(root, earlier.keys() - found.keys())
    changed = watched.differing(earlier, today) + sorted({*now.ignored} - {*turn.start.ignored})
    return {path: found.get(path, "") for path in changed}


def changed_output(turn: Turn, repository: Repository, steps: Steps) -> list[str]:
    """Return the changed build output, scratch files and linked data that no check has seen.

    There may be many, so they are looked at only after a command that could have changed them.
    Logs are left out, since a server writes those during any turn.
    """
    if not turn.start or not any(CHANGES in step.get("effects", ()) for step in steps):
        return []
    at_prompt = (*turn.start.ignored, *turn.start.output)
    checked = watched.IGNORED_WHEN_CHECKED.read(repository.store) or {}
    earlier = {path: stamp for path, stamp in checked.items() if path.startswith(at_prompt)}
    return [
        path
        for path in watched.differing(earlier, ignored.all_files_in(repository))
        if path not in turn.start.watched
        if not ignored.is_a_cache_or_report(path) and not ignored.is_in_a_log_folder(path)
        if _has_changed_since(repository.root, path, turn.start.time)
    ]


def _has_changed_since(root: Path, path: str, moment: float) -> bool:
    """A deletion, a move or a new link shows only in a folder above, unless that is gone too."""
    _, *steps = paths.from_the_top(path)
    if not os.path.lexists(f"{root}/{steps[0]}"):
        return True
    for step in steps:
        with suppress(OSError):
            link, target = os.lstat(f"{root}/{step}"), os.stat(f"{root}/{step}")
            if max(link.st_ctime, target.st_ctime, target.st_mtime) >= moment:
                return True
    return False


def edited(steps: Steps) -> set[str]:
    return {step["file"] for step in steps if "file" in step}


def has_pushed(steps: Steps) -> bool:
    return any(step.get("pushes") for step in steps)


def _main(root: Path) -> Path:
    return main_checkout(root) or root
