"""Name the configs outside the repository that changed between the prompt and Stop."""

from pathlib import Path

from uv_gate.base.slots import Slot
from uv_gate.base.store import Store
from uv_gate.git import watched
from uv_gate.project import outer_configs
from uv_gate.turn.state import Turn

_AT_PROMPT = Slot("turns/outer-configs", dict[str, str])


def note(turn: Turn, store: Store) -> None:
    """What an interrupted turn had noted stays, since no Stop has looked at it."""
    if turn.settings.wants("weakening") and _AT_PROMPT.read(store, turn.conversation) is None:
        _AT_PROMPT.write(store, outer_configs.stamps(Path(turn.root)), turn.conversation)


def notice(turn: Turn, store: Store) -> str:
    """Return an empty text if each config is as it was. A change is told once."""
    if (earlier := _AT_PROMPT.read(store, turn.conversation)) is None:
        return ""
    _AT_PROMPT.drop(store, turn.conversation)
    today = outer_configs.stamps(Path(turn.root))
    if not (changed := watched.differing(earlier, today)):
        return ""
    return (
        f"Gate: {', '.join(changed)} changed during this turn. A config outside the repository "
        "can loosen your checks, and no diff shows it. If that was not you, look at the file."
    )
