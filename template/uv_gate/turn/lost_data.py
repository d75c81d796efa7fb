"""Name the git-ignored data that was there at the prompt, and is gone or empty at Stop."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from uv_gate.base.errors import NotVerifiedError
from uv_gate.base.slots import Slot
from uv_gate.base.store import Store
from uv_gate.git import ignored, watched
from uv_gate.git.repository import Repository
from uv_gate.turn.state import Turn

_MOST_NAMED = 12
_LONGEST_NAME = 200
_LONGEST_LIST_IN_A_BLOCK = 200


class _Data(NamedTuple):
    since: float
    stamps: dict[str, str]
    gone_at_a_block: list[str]
    """A file that the agent has since made anew is lost all the same."""


_AT_PROMPT = Slot("turns/ignored-data", _Data)


def note(turn: Turn, store: Store, since: float, found: dict[str, str]) -> None:
    """What an interrupted turn had noted stays, since no Stop has looked for it."""
    if turn.settings.wants("discarded") and found:
        earlier = _AT_PROMPT.read(store, turn.conversation) or _Data(since, {}, [])
        _AT_PROMPT.write(store, earlier._replace(stamps=earlier.stamps | found), turn.conversation)


def notice(turn: Turn, store: Store) -> str:
    """Return an empty text if nothing is gone. Each loss is told once."""
    names = _take_note_of_losses(turn, store, is_ending=True)
    if not names:
        return ""
    return (
        f"Gate: this turn deleted or emptied files that git ignores: {names}. The gate keeps no "
        "copy of those. If you need them, take them from a backup."
    )


def warning_for_the_agent(turn: Turn, store: Store) -> str:
    """Without this line, the agent might answer a block with invented data."""
    names = _take_note_of_losses(turn, store, is_ending=False)
    if not names:
        return ""
    from uv_gate.base.report import clip

    names = clip(names, _LONGEST_LIST_IN_A_BLOCK)
    return (
        f"\nThis turn deleted or emptied files that git ignores: {names}. If a check needs "
        "them, do not make up their content. Ask the user for them."
    )


def _take_note_of_losses(turn: Turn, store: Store, *, is_ending: bool) -> str:
    """Return the names of what is gone. They are remembered until the turn ends."""
    root = Path(turn.root)
    if not (data := _AT_PROMPT.read(store, turn.conversation)):
        return ""
    missing = {path for path in data.stamps if is_gone_or_empty(f"{root}/{path}")}
    gone = sorted(missing.union(data.gone_at_a_block))
    if is_ending:
        _AT_PROMPT.drop(store, turn.conversation)
    elif gone:
        _AT_PROMPT.write(store, data._replace(gone_at_a_block=gone), turn.conversation)
    return _named(turn, root, data, gone) if gone else ""


def is_gone_or_empty(file: str) -> bool:
    """Only files that had content were noted."""
    try:
        status = os.lstat(file)
    except OSError:
        return True
    return stat.S_ISREG(status.st_mode) and not status.st_size


def _named(turn: Turn, root: Path, data: _Data, gone: list[str]) -> str:
    from uv_gate.turn.attribution import Authors

    if Authors(turn.conversation, root, data.since).ran_no_command:
        return ""  # Then a person did it, or an edit that the client showed.
    moved = stamps_at_new_places(root, data.stamps)
    lost = {_outermost_gone(root, path) for path in gone if data.stamps[path] not in moved}
    return listed(lost)


def listed(paths: Iterable[str]) -> str:
    from uv_gate.base.report import clip
    from uv_gate.base.wording import some

    return some([clip(path, _LONGEST_NAME) for path in sorted(paths)], _MOST_NAMED)


def stamps_at_new_places(root: Path, earlier: dict[str, str]) -> set[str]:
    """A moved file keeps its size and time. Files from one archive may share those, too."""
    with suppress(NotVerifiedError):
        repository = Repository.open(root)
        visible = watched.stamped(root, repository.visible_files())
        today = visible | ignored.files_in(root, repository.ignored_paths())
        return {stamp for path, stamp in today.items() if stamp != earlier.get(path)}
    return set()


def _outermost_gone(root: Path, path: str) -> str:
    folders = reversed(PurePosixPath(path).parents)
    return next((f"{each}/" for each in folders if not os.path.lexists(root / each)), path)
