"""Say once that a checkout has more ignored files than the gate watches."""

from uv_gate.base.slots import Slot
from uv_gate.base.store import Store
from uv_gate.git import ignored, watched
from uv_gate.turn import lost_data
from uv_gate.turn.state import Turn

_IS_TOLD = Slot("turns/told-unwatched", bool)


def notice(turn: Turn, store: Store) -> str:
    """Return an empty text if all are watched, or if the user knows."""
    if not turn.start or not turn.settings.wants("discarded") or _IS_TOLD.read(store):
        return ""
    seen = [*turn.start.watched, *(watched.IGNORED_WHEN_CHECKED.read(store) or ())]
    places = {*filter(ignored.is_partly_watched, seen), *turn.start.ignored[ignored.MOST - 1 :]}
    if not places:
        return ""
    _IS_TOLD.write(store, True)
    return (
        f"Gate: git ignores more files than the gate can watch, as at {lost_data.listed(places)}. "
        "If a turn changes or deletes one of them, you may not be told, so keep a backup."
    )
