"""Keep the work that a turn discarded, and word the way back."""

import shlex
from contextlib import suppress
from pathlib import Path

from gate import report
from gate.events import authors
from gate.events.turn import Turn
from gate.workspace import discarded, rescued, snapshot
from gate.workspace.git import GitError, Repository
from gate.workspace.snapshot import Snapshot

RESTORE = "uv run .agents/gate.py restore"
_MOST_NAMED, _LONGEST = 12, 800


def rescue(turn: Turn, now: Snapshot | None = None) -> list[str]:
    """The notices. It looks at the checkout where the turn began, wherever the agent is by now."""
    if not turn.start or turn.scope or not turn.settings.wants("discarded"):
        return []
    if not Path(turn.root).is_dir():
        return []
    repository = Repository.open(Path(turn.root))
    now = now or snapshot.take(repository)
    wrote = authors.Authors(turn.conversation, repository.root, turn.start.time)
    lost: dict[str, rescued.Copy] = {}
    for prompt in filter(None, (turn.start, turn.resumed, turn.reopened)):
        with suppress(GitError):  # The snapshot is lost, and with it all knowledge of the work.
            gone = discarded.find(repository, prompt, now)
            gone = {p: entry for p, entry in gone.items() if not wrote.an_edit_tool_left_it_so(p)}
            for copy, content in rescued.read_from(repository, prompt, gone).items():
                # What the agent wrote before it was interrupted has never been green.
                if prompt is turn.start or authors.mark_of(content) not in wrote.marks(copy.path):
                    lost[copy.path] = rescued.keep(repository.store, copy, content)
    return _notices(sorted(lost.values()))


def _notices(lost: list[rescued.Copy]) -> list[str]:
    notices = []
    if kept := [copy.path for copy in lost if not copy.why_not]:
        folders = sorted({path.split("/")[0] for path in kept})
        named = next(each for each in (kept, folders, ["."]) if len(" ".join(each)) < _LONGEST)
        words = [f"./{path}" if path.startswith("-") else path for path in named]
        notices.append(
            f"this turn discarded uncommitted work in {_some(kept)}.\n"
            f"Bring it back with: {RESTORE} {report.printable(shlex.join(words))}"
        )
    for why_not in sorted({copy.why_not for copy in lost} - {""}):
        names = _some([copy.path for copy in lost if copy.why_not == why_not])
        notices.append(f"uncommitted work is gone, and cannot come back ({why_not}): {names}.")
    return notices


def _some(names: list[str]) -> str:
    more = len(names) - _MOST_NAMED
    return report.clip(", ".join(names[:_MOST_NAMED]), _LONGEST) + f" and {more} more" * (more > 0)
