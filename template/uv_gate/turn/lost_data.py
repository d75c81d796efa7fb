"""Name the data that was there at the prompt, has no copy, and is gone or overwritten at Stop."""

import itertools
import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from uv_gate.base.errors import NotVerifiedError
from uv_gate.base.slots import Slot
from uv_gate.base.store import Store
from uv_gate.git import ignored, stamps, watched
from uv_gate.git.repository import Repository
from uv_gate.git.snapshot import Snapshot
from uv_gate.turn import overwritten_data
from uv_gate.turn.state import Turn

_MOST_NAMED = 12
_LONGEST_NAME = 200
_LONGEST_LIST_IN_A_BLOCK = 200

TYPE_CHECKING = False
if TYPE_CHECKING:
    from uv_gate.turn.attribution import Authors


class _Data(NamedTuple):
    since: float
    stamps: dict[str, str]
    uncopied: dict[str, str]
    """The snapshot has only these files' stamps, as for `.env`. It shows if they are gone."""
    gone_at_a_block: list[str]
    """A file that the agent has since made anew is lost all the same."""


_AT_PROMPT = Slot("turns/ignored-data", _Data)


def note(turn: Turn, store: Store, taken: Snapshot, found: dict[str, str]) -> None:
    """What an interrupted turn had noted stays, since no Stop has looked for it."""
    of_files = ((path, stamp) for path, stamp in taken.stamps.items() if "@" in stamp)
    uncopied = dict(itertools.islice(of_files, ignored.MOST))
    if turn.settings.wants("discarded") and (found or uncopied):
        earlier = _AT_PROMPT.read(store, turn.conversation) or _Data(taken.time, {}, {}, [])
        data = earlier._replace(stamps=found | earlier.stamps, uncopied=uncopied | earlier.uncopied)
        _AT_PROMPT.write(store, data, turn.conversation)
        overwritten_data.note(store, Path(turn.root), found | uncopied)


def notice(turn: Turn) -> str:
    """Return an empty text if nothing is lost. Each loss is told once."""
    root = Path(turn.root)
    if not (data := _noted(turn)):
        return ""
    store = Store.open(root)
    _AT_PROMPT.drop(store, turn.conversation)
    changed = watched.changed(root, data.stamps)
    changed_uncopied = watched.changed(root, data.uncopied)
    if not (changed or changed_uncopied or data.gone_at_a_block):
        return ""
    from uv_gate.turn.attribution import Authors

    authors = Authors(turn.conversation, root, data.since)
    if authors.ran_no_command:
        return ""  # Then a person did it, or an edit that the client showed.
    gone = _gone(root, data, changed)
    suspects = {path: data.stamps[path] for path in changed if path not in gone}
    for path in changed_uncopied:
        if not _is_told_as_discarded(root, path, data.uncopied[path], authors):
            suspects[path] = data.uncopied[path]
    unseen = {path: stamp for path, stamp in suspects.items() if not authors.has_edited(path)}
    overwritten = overwritten_data.among(store, root, unseen)
    lines = []
    if names := _names(_not_just_moved(root, data, gone)):
        lines.append(
            f"Gate: this turn deleted or emptied files that git ignores: {names}. The gate keeps "
            "no copy of those. If you need them, take them from a backup."
        )
    if names := _names(overwritten_data.not_yet_told(store, turn.conversation, overwritten)):
        lines.append(
            f"Gate: files that neither git nor the gate has a copy of were changed in this turn: "
            f"{names}. If you need what they held, take it from a backup."
        )
    return "\n".join(lines)


def warning_for_the_agent(turn: Turn) -> str:
    """Without this line, the agent might answer a block with invented data."""
    root = Path(turn.root)
    data = _noted(turn)
    if not data or not (gone := _gone(root, data, data.stamps)):
        return ""
    from uv_gate.base.report import clip
    from uv_gate.turn.attribution import Authors

    remembered = data._replace(gone_at_a_block=sorted(gone))
    _AT_PROMPT.write(Store.open(root), remembered, turn.conversation)
    names = clip(_names(_not_just_moved(root, data, gone)), _LONGEST_LIST_IN_A_BLOCK)
    if not names or Authors(turn.conversation, root, data.since).ran_no_command:
        return ""
    return (
        f"\nThis turn deleted or emptied files that git ignores: {names}. If a check needs "
        "them, do not make up their content. Ask the user for them."
    )


def _noted(turn: Turn) -> _Data | None:
    root = Path(turn.root)
    return _AT_PROMPT.read(Store.open(root), turn.conversation) if root.is_dir() else None


def _is_told_as_discarded(root: Path, path: str, stamp: str, authors: "Authors") -> bool:
    from uv_gate.rescue.lines import is_almost_nothing

    status = stamps.lstat(root / path)
    is_wiped = not status or is_almost_nothing(status.st_size, stamps.size_in(stamp))
    return is_wiped or authors.has_reset(path, is_tracked=True, was_stashed=False)


def _gone(root: Path, data: _Data, candidates: Iterable[str]) -> set[str]:
    missing = {path for path in candidates if _is_gone_or_empty(f"{root}/{path}")}
    return missing.union(data.gone_at_a_block)


def _is_gone_or_empty(file: str) -> bool:
    """Only files that had content were noted."""
    try:
        status = os.lstat(file)
    except OSError:
        return True
    return stat.S_ISREG(status.st_mode) and not status.st_size


def _not_just_moved(root: Path, data: _Data, gone: set[str]) -> set[str]:
    """A folder that is gone stands for all that was in it."""
    moved = _stamps_of_today(root) if gone else set()
    return {_outermost_gone(root, path) for path in gone if data.stamps[path] not in moved}


def _stamps_of_today(root: Path) -> set[str]:
    """A file that was moved keeps its size and time."""
    with suppress(NotVerifiedError):
        repository = Repository.open(root)
        visible = filter(None, (stamps.lstat(root / path) for path in repository.visible_files()))
        hidden = ignored.data_in(root, repository.ignored_paths())
        return {*map(stamps.of_file, visible), *hidden.values()}
    return set()


def _outermost_gone(root: Path, path: str) -> str:
    folders = reversed(PurePosixPath(path).parents)
    return next((f"{each}/" for each in folders if not os.path.lexists(root / each)), path)


def _names(paths: Iterable[str]) -> str:
    from uv_gate.base.report import clip
    from uv_gate.base.wording import some

    return some([clip(path, _LONGEST_NAME) for path in sorted(paths)], _MOST_NAMED)
