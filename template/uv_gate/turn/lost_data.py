"""Name the git-ignored data that was there at the prompt, and is gone at Stop."""

import os
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from uv_gate.base.errors import NotVerifiedError
from uv_gate.base.slots import Slot
from uv_gate.base.store import Store
from uv_gate.git import ignored, stamps
from uv_gate.git.repository import Repository
from uv_gate.turn.state import Turn

_MOST_NAMED, _LONGEST_NAME = 12, 200


class _Data(NamedTuple):
    since: float
    stamps: dict[str, str]


_AT_PROMPT = Slot("turns/ignored-data", _Data)


def note(turn: Turn, store: Store, since: float, found: dict[str, str]) -> None:
    """What an interrupted turn had noted stays, since no Stop has looked for it."""
    if turn.settings.wants("discarded") and found:
        earlier = _AT_PROMPT.read(store, turn.conversation) or _Data(since, {})
        _AT_PROMPT.write(store, earlier._replace(stamps=earlier.stamps | found), turn.conversation)


def notice(turn: Turn) -> str:
    """Empty if nothing is gone. Each loss is told once."""
    root = Path(turn.root)
    if not root.is_dir():
        return ""
    store = Store.open(root)
    if not (data := _AT_PROMPT.read(store, turn.conversation)):
        return ""
    _AT_PROMPT.drop(store, turn.conversation)
    gone = {p: stamp for p, stamp in data.stamps.items() if not os.path.lexists(f"{root}/{p}")}
    return _worded(turn, root, _Data(data.since, gone)) if gone else ""


def _worded(turn: Turn, root: Path, gone: _Data) -> str:
    from uv_gate.base import report
    from uv_gate.base.wording import some
    from uv_gate.turn.authors import Authors

    if Authors(turn.conversation, root, gone.since).ran_nothing:
        return ""  # Then a person did it, or an edit that the client showed.
    moved = _stamps_of_today(root)
    lost = {_outermost_gone(root, p) for p, stamp in gone.stamps.items() if stamp not in moved}
    if not lost:
        return ""
    names = some([report.clip(name, _LONGEST_NAME) for name in sorted(lost)], _MOST_NAMED)
    return report.printable(
        f"Gate: this turn deleted files that git ignores: {names}. The gate keeps no copy of "
        "those. If you need them, take them from a backup."
    )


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
