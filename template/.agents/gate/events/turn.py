"""What the gate remembers of one conversation's current turn.

It is stored with the gate that the client runs, so a budget follows the agent into a worktree.
"""

from pathlib import Path
from typing import Any, NamedTuple

from gate.clients.payload import Event
from gate.workspace import settings as settings_file
from gate.workspace.root import HOME
from gate.workspace.settings import Settings
from gate.workspace.snapshot import Snapshot
from gate.workspace.store import Store, digest


class Turn(NamedTuple):
    id: str
    root: str
    settings: Settings
    start: Snapshot | None = None
    resumed: Snapshot | None = None
    """The tree at the latest prompt, when the turn carries on an interrupted one."""
    reopened: Snapshot | None = None
    """The tree when the client itself took up a finished turn again."""
    is_open: bool = True
    blocks: int = 0
    last_block: str = ""
    has_blocked_for: tuple[str, ...] = ()
    """Weakening that has had its one block."""
    reported_red: tuple[tuple[str, str], ...] = ()
    """The key and path of each finding that outlasted a budget."""
    scope: tuple[str, ...] = ()
    """Where others work in the same checkout, the only paths that are this agent's."""
    before_prompt: "Turn | None" = None
    """The open turn before this prompt, in case the prompt was only the echo of a block."""
    conversation: str = ""
    has_blocked_for_coverage: bool = False
    told: tuple[str, ...] = ()
    """A mark of each notice that the user has had in this conversation."""
    pause: str = ""
    """The mode that the user typed in the prompt."""
    personal_mode: str = ""
    """The mode in the client's environment."""

    @property
    def mode(self) -> str:
        return self.pause or self.personal_mode or self.settings.mode

    @property
    def is_switched_off(self) -> bool:
        """Off, and not merely paused: there is no snapshot, and nothing to say."""
        return self.mode == (self.personal_mode or self.settings.mode) == "off"

    @property
    def paused_by(self) -> str:
        by_variable = self.personal_mode and f"{settings_file.VARIABLE}={self.personal_mode}"
        return f"gate:{self.pause}" if self.pause else by_variable

    @property
    def pause_notice(self) -> str:
        effect = "nothing blocks."
        if self.mode == "off":
            effect = "this turn is not verified. To check it: uv run .agents/gate.py check"
        return f"Gate: paused by `{self.paused_by}`, so {effect}"


def begin(event: Event, root: Path, settings: Settings) -> Turn:
    turn = Turn(event.turn, str(root), settings, conversation=event.conversation)
    return turn._replace(personal_mode=settings_file.personal_mode())


def load(event: Event) -> Turn | None:
    return _read(Store.open(HOME), _name(event))


def under_way(root: Path) -> list[Turn]:
    """The turns that began in this checkout, and that no Stop has ended."""
    store = Store.open(HOME)
    names = (file.stem for file in store.folder.glob("turns/*.json") if "-" not in file.stem)
    found = (_read(store, f"turns/{name}") for name in names)
    return [turn for turn in found if turn and turn.is_open and turn.root == str(root)]


def _read(store: Store, name: str) -> Turn | None:
    stored = store.read(name)
    try:
        return _revive(stored["turn"]) if stored["digest"] == digest(stored["turn"]) else None
    except (TypeError, LookupError):
        return None


def is_new(event: Event) -> bool:
    """Whether this conversation has no state yet, in a store that can keep some."""
    store = Store.open(HOME)
    return not store.is_forgetful and not (store.folder / f"{_name(event)}.json").exists()


def save(event: Event, turn: Turn) -> bool:
    stored = _by_name(turn)
    return Store.open(HOME).write(_name(event), {"turn": stored, "digest": digest(stored)})


def settings_in_force(event: Event, root: Path) -> Settings:
    """A turn is judged by the settings it began with."""
    turn = load(event)
    if not turn or not turn.is_open:
        turn = begin(event, root, settings_file.load(root))
    return turn.settings._replace(mode=turn.mode)


def _name(event: Event) -> str:
    return f"turns/{digest(event.conversation)}"


def _by_name(value: Any) -> Any:
    if hasattr(value, "_asdict"):
        return {name: _by_name(field) for name, field in value._asdict().items()}
    return value


def _revive(stored: dict[str, Any]) -> Turn:
    """A field that an older gate did not store, or named otherwise, takes its default."""
    fields = {name: value for name, value in stored.items() if name in Turn._fields}
    fields["settings"] = Settings(**stored["settings"])
    for name in ("start", "resumed", "reopened"):
        fields[name] = stored.get(name) and Snapshot(**stored[name])
    fields["before_prompt"] = stored.get("before_prompt") and _revive(stored["before_prompt"])
    return Turn(**fields)._replace(personal_mode=settings_file.personal_mode())
