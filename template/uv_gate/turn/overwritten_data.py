"""Name the files of which there is no copy, and that a turn has overwritten."""

import itertools
import posixpath
from pathlib import Path
from typing import NamedTuple

from uv_gate.base.slots import Slot
from uv_gate.base.store import Store
from uv_gate.clients import FOLDERS
from uv_gate.git import ignored, stamps, watched
from uv_gate.git.snapshot import Snapshot
from uv_gate.turn import content_marks, lost_data
from uv_gate.turn.state import Turn

_FOLDERS_OF_TOOLS = tuple(
    f"/{each}" for each in (*FOLDERS, ".cursor/", ".idea/", ".vscode/", ".git/")
)
"""Clients, editors and git rewrite their files in these all the time."""
_ENDINGS_OF_LOCKS = (".lock", "-lock.json", "-lock.yaml", "pylock.toml")
"""Libraries often ignore their lock, which the package manager rewrites for each new dependency."""


class _AtPrompt(NamedTuple):
    since: float
    stamps: dict[str, str]
    marks: dict[str, int]


_AT_PROMPT = Slot("turns/data-without-a-copy", _AtPrompt)
_TOLD = Slot("turns/told-overwritten", dict[str, str])
"""Each file that a conversation has overwritten has the stamp here that it was left with."""


def note(turn: Turn, store: Store, taken: Snapshot, ignored_data: dict[str, str]) -> None:
    """What an interrupted turn had noted stays, since no Stop has looked at it."""
    # A snapshot holds only the stamp of `.env` or of a big file.
    uncopied = ((path, stamp) for path, stamp in taken.stamps.items() if _is_of_content(stamp))
    found = ignored_data | dict(itertools.islice(uncopied, ignored.MOST))
    if not found or not turn.settings.wants("discarded"):
        return
    for path in filter(_may_be_output, watched.written_by_checks(store)):
        found.pop(path, None)
    marks = content_marks.marks_of(store, Path(turn.root), found)
    earlier = _AT_PROMPT.read(store, turn.conversation) or _AtPrompt(taken.time, {}, {})
    noted = _AtPrompt(earlier.since, found | earlier.stamps, marks | earlier.marks)
    _AT_PROMPT.write(store, noted, turn.conversation)


def notice(turn: Turn, checks_began: float) -> str:
    """A file that the checks write is told the first time, and then known as their output."""
    root = Path(turn.root)
    if not root.is_dir():
        return ""
    store = Store.open(root)
    if not (noted := _AT_PROMPT.read(store, turn.conversation)):
        return ""
    _AT_PROMPT.drop(store, turn.conversation)
    if not (overwritten := _overwritten(root, noted)):
        return ""
    from uv_gate.turn.attribution import Authors

    by_checks = [
        path
        for path in overwritten
        if (status := stamps.lstat(root / path)) and status.st_mtime >= checks_began
    ]
    watched.note_written(store, root, by_checks)
    authors = Authors(turn.conversation, root, noted.since)
    # With no command, a person did it, or an edit that the client showed.
    unseen = by_checks if authors.ran_no_command else overwritten
    unseen = [path for path in unseen if not authors.an_edit_tool_left_it_so(path)]
    if not (news := _not_yet_told(turn, store, noted, unseen)):
        return ""
    return (
        f"Gate: this turn overwrote or removed data in {lost_data.listed(news)}. Neither git nor "
        "the gate has a copy. If you need what was there, take it from a backup."
    )


def _is_of_content(stamp: str) -> bool:
    """A link and a nested repository have another kind of stamp, and a named pipe has no size."""
    return "@" in stamp and stamps.size_in(stamp) > 0


def _overwritten(root: Path, noted: _AtPrompt) -> list[str]:
    return [
        path
        for path in watched.changed(root, noted.stamps)
        if not any(folder in f"/{path}" for folder in _FOLDERS_OF_TOOLS)
        if not path.endswith(_ENDINGS_OF_LOCKS)
        if not lost_data.is_gone_or_empty(f"{root}/{path}")  # Another notice tells that.
        if content_marks.has_lost_content(
            f"{root}/{path}", stamps.size_in(noted.stamps[path]), noted.marks[path]
        )
    ]


def _not_yet_told(turn: Turn, store: Store, noted: _AtPrompt, paths: list[str]) -> list[str]:
    """A file that turn after turn makes anew is told once, unless somebody else has written it."""
    root = Path(turn.root)
    told = _TOLD.read(store, turn.conversation) or {}
    made_anew = (path for path in paths if content_marks.amount_in(f"{root}/{path}") is None)
    stamps_now = watched.stamped(root, filter(_may_be_output, made_anew))
    _TOLD.write(store, told | stamps_now, turn.conversation)
    return [path for path in paths if told.get(path) != noted.stamps[path]]


def _may_be_output(path: str) -> bool:
    """A folder and a `.env` file keep older content too, so each loss in them is news."""
    name = posixpath.basename(path)
    return bool(name) and not name.startswith(".env")
