"""Name the files of which there is no copy, and that a turn has overwritten."""

import itertools
import posixpath
from pathlib import Path
from typing import NamedTuple

from uv_gate.base.slots import Slot
from uv_gate.base.store import Store
from uv_gate.git import ignored, stamps, watched
from uv_gate.git.snapshot import Snapshot
from uv_gate.turn import content_marks, lost_data
from uv_gate.turn.content_marks import Mark
from uv_gate.turn.state import Turn

_ENDINGS_OF_LOCKS = (".lock", "-lock.json", "-lock.yaml", "pylock.toml")
"""Libraries often ignore their lock, which the package manager rewrites for each new dependency."""


class _AtPrompt(NamedTuple):
    since: float
    stamps: dict[str, str]
    marks: dict[str, Mark]
    output_of_checks: list[str]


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
    marks = content_marks.marks_of(store, turn.root, found)
    noted = _AtPrompt(taken.time, found, marks, watched.written_by_checks(store))
    if earlier := _AT_PROMPT.read(store, turn.conversation):
        noted = earlier._replace(stamps=found | earlier.stamps, marks=marks | earlier.marks)
    _AT_PROMPT.write(store, noted, turn.conversation)


def notice(turn: Turn, store: Store, checks_began: float) -> str:
    """Return an empty text if nothing is lost."""
    root = Path(turn.root)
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
    unseen = [path for path in overwritten if not authors.an_edit_tool_left_it_so(path)]
    if authors.ran_no_command:  # Then a person has overwritten the other files.
        unseen = [p for p in unseen if p in by_checks or authors.was_overwritten_blindly(p)]
    if not (news := _not_yet_told(turn, store, noted, unseen)):
        return ""
    return (
        f"Gate: during this turn, data in {lost_data.listed(news)} was overwritten or removed. The "
        "gate keeps no copy. If you need what was there, and git lacks it, take it from a backup."
    )


def _is_of_content(stamp: str) -> bool:
    """A link and a nested repository have another kind of stamp, and a named pipe has no size."""
    return "@" in stamp and stamps.size_in(stamp) > 0


def _overwritten(root: Path, noted: _AtPrompt) -> list[str]:
    changed = set(watched.changed(root, noted.stamps))
    lost = [
        path
        for path, mark in noted.marks.items()
        if path in changed or content_marks.may_change_unseen(f"{root}/{path}", mark)
        if not ignored.is_of_an_editor(path)
        if not path.endswith(_ENDINGS_OF_LOCKS)
        if not lost_data.is_gone_or_empty(f"{root}/{path}")  # Another notice tells that.
        if content_marks.has_lost_content(f"{root}/{path}", mark)
    ]
    if not lost:
        return []
    moved = lost_data.stamps_at_new_places(root, noted.stamps)
    return [path for path in lost if noted.stamps[path] not in moved]


def _not_yet_told(turn: Turn, store: Store, noted: _AtPrompt, paths: list[str]) -> list[str]:
    """What the checks or turn after turn make anew is told once, and again if it loses half."""
    root = Path(turn.root)
    told = _TOLD.read(store, turn.conversation) or {}
    plain_files = [path for path in paths if not noted.marks[path].database]
    _TOLD.write(store, told | watched.stamped(root, plain_files), turn.conversation)
    made_anew = [path for path in paths if told.get(path) == noted.stamps[path]]
    output = set(filter(_may_be_output, (*made_anew, *noted.output_of_checks)))
    return [
        path
        for path in paths
        if path not in output or content_marks.has_lost_half(f"{root}/{path}", noted.marks[path])
    ]


def _may_be_output(path: str) -> bool:
    """A folder and a `.env` file keep older content too, so each loss in them is news."""
    name = posixpath.basename(path)
    return bool(name) and not name.startswith(".env")
