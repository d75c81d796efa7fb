"""Keep the work that a turn discarded, and word the way back."""

import shlex
from contextlib import suppress
from pathlib import Path

from uv_gate.base import report
from uv_gate.base.finding import Finding
from uv_gate.base.wording import some
from uv_gate.git import snapshot
from uv_gate.git.repository import GitError, Repository
from uv_gate.git.snapshot import Snapshot
from uv_gate.rescue import discarded, saved
from uv_gate.turn import authors
from uv_gate.turn.state import Turn

NAME = "discarded"
RESTORE = "uv run .agents/gate.py restore"
_MOST_NAMED, _LONGEST = 12, 800


def rescue(turn: Turn, now: Snapshot | None = None) -> list[Finding]:
    """The notices. It looks at the checkout where the turn began, wherever the agent is by now."""
    if not turn.start or turn.scope or not turn.settings.wants(NAME):
        return []
    if not Path(turn.root).is_dir():
        return []
    repository = Repository.open(Path(turn.root))
    now = now or snapshot.take(repository)
    wrote = authors.Authors(turn.conversation, repository.root, turn.start.time)
    lost: dict[str, saved.Copy] = {}
    for prompt in filter(None, (turn.start, turn.resumed, turn.reopened)):
        with suppress(GitError):  # The snapshot is lost, and with it all knowledge of the work.
            gone = discarded.find(repository, prompt, now)
            gone = {p: entry for p, entry in gone.items() if not wrote.an_edit_tool_left_it_so(p)}
            for copy, content in saved.read_from(repository, prompt, gone).items():
                # What the agent wrote before it was interrupted has never been green.
                if prompt is turn.start or authors.mark_of(content) not in wrote.marks(copy.path):
                    lost[copy.path] = saved.keep(repository.store, copy, content)
    return [Finding.notice(NAME, text) for text in _notices(sorted(lost.values()))]


def _notices(lost: list[saved.Copy]) -> list[str]:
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
    shown = [report.clip(name, _LONGEST // _MOST_NAMED * 3) for name in names]
    return some(shown, _MOST_NAMED)
