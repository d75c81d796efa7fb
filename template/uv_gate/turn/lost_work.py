"""Keep the work that a turn discarded, and word the way back."""

import shlex
from collections.abc import Iterator

from uv_gate.base import report
from uv_gate.base.finding import Finding
from uv_gate.base.wording import some
from uv_gate.git.repository import GitError, Repository
from uv_gate.git.snapshot import Snapshot
from uv_gate.rescue import discarded, saved
from uv_gate.turn import attribution
from uv_gate.turn.state import Turn

NAME = "discarded"
RESTORE = "uv run .agents/gate.py restore"
_MOST_NAMED = 12
_LONGEST_NAME = 200
_LONGEST_COMMAND = 800
_UNKNOWN = (
    "the snapshot from your prompt is lost, so the gate cannot tell whether this turn discarded "
    "uncommitted work. Look at `git status`."
)


def rescue(turn: Turn, repository: Repository, now: Snapshot) -> list[Finding]:
    """Save what was discarded, and return the notices.

    Only the checkout where the turn began has a snapshot from before the turn.
    """
    if not turn.start or turn.scope or not turn.settings.wants(NAME):
        return []
    if turn.root != str(repository.root):
        return []
    authors = attribution.Authors(turn.conversation, repository.root, turn.start.time)
    lost: dict[tuple[str, bytes], saved.Copy] = {}
    stashed: dict[str, str] = {}
    pruned: set[str] = set()
    notices = []
    for prompt in turn.snapshots:
        try:
            found = discarded.find_discarded(repository, prompt, now, authors)
            stashed |= found.stashed
            pruned.update(found.pruned)
            for copy, content in saved.copies_of(repository, prompt, found.lost).items():
                # What the agent wrote before it was interrupted has never been green.
                is_the_agents = attribution.fingerprint(content) in authors.fingerprints(copy.path)
                if prompt is turn.start or not is_the_agents:
                    lost[copy.path, content] = copy
        except GitError:
            notices = [] if authors.ran_no_command else [_UNKNOWN]
    kept = [saved.keep(repository.store, copy, content) for (_, content), copy in lost.items()]
    notices += [*_ways_back(kept, turn.snapshots), *_beyond_help(kept), *_in_stashes(stashed)]
    if pruned:
        names = _some(sorted(stash[:12] for stash in pruned))
        notices.append(f"a dropped stash is gone, and cannot come back (git pruned it): {names}.")
    return [Finding.notice(NAME, text) for text in notices]


def _ways_back(lost: list[saved.Copy], prompts: list[Snapshot]) -> Iterator[str]:
    """Yield a notice for each loss, with a command that restores no file of another loss."""
    newest_loss = {copy.path: copy.loss for copy in sorted(lost)}
    paths_by_loss: dict[str, list[str]] = {}
    for copy in sorted(lost):
        if not copy.why_not:
            paths_by_loss.setdefault(copy.loss, []).append(copy.path)
    prompt_times = {prompt.time for prompt in prompts}
    from_the_work_tree = {copy.loss for copy in lost if copy.time in prompt_times}
    for loss, paths in paths_by_loss.items():
        what = "discarded" if loss in from_the_work_tree else "dropped a stash with"
        arguments = [f"./{path}" if path.startswith("-") else path for path in paths]
        if len(" ".join(paths)) >= _LONGEST_COMMAND or any(
            newest_loss[path] != loss for path in paths
        ):
            arguments = ["--loss", loss]
        yield (
            f"this turn {what} uncommitted work in {_some(paths)}.\n"
            f"Bring it back with: {RESTORE} {report.printable(shlex.join(arguments))}"
        )


def _beyond_help(lost: list[saved.Copy]) -> Iterator[str]:
    for why_not in sorted({copy.why_not for copy in lost} - {""}):
        names = _some(sorted({copy.path for copy in lost if copy.why_not == why_not}))
        yield f"uncommitted work is gone, and cannot come back ({why_not}): {names}."


def _in_stashes(stashed: dict[str, str]) -> Iterator[str]:
    """A stash's number changes, and git takes a short hash of digits alone for such a number."""
    for stash in dict.fromkeys(stashed.values()):
        names = _some(sorted(path for path in stashed if stashed[path] == stash))
        yield (
            f"this turn left uncommitted work in a stash: {names}.\n"
            f"Bring it back with: git stash apply {stash}"
        )


def _some(names: list[str]) -> str:
    shown = [report.clip(name, _LONGEST_NAME) for name in names]
    return some(shown, _MOST_NAMED)
