"""What the gate remembers of one conversation's current turn.

It is stored with the gate that the client runs, so a budget follows the agent into a worktree.
"""

from pathlib import Path
from typing import NamedTuple

from uv_gate.base import files, house
from uv_gate.base.slots import Slot
from uv_gate.base.store import CODE, Store, digest
from uv_gate.clients.payload import Event
from uv_gate.git.snapshot import Snapshot
from uv_gate.project import settings as settings_file
from uv_gate.project.settings import Mode, Settings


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
    last_message: str = ""
    is_telling: bool = False
    """The agent has been handed a notice for the user, and that must be the end."""
    pause: Mode | None = None
    """The mode that the user typed in the prompt."""
    forbids_tests: bool = False
    """The user typed `gate:no-tests` in the prompt."""
    files_at_block: str = ""
    """The id of the snapshot that the last block was about."""
    personal_mode: Mode | None = None
    """The mode in the client's environment."""
    settings_from: str = ""
    """A mark of the text that the settings were parsed from, and of the build that parsed it."""

    @property
    def mode(self) -> Mode:
        return self.pause or self.personal_mode or self.settings.mode

    @property
    def is_switched_off(self) -> bool:
        """Off, and not merely paused: there is no snapshot, and nothing to say."""
        return self.mode is Mode.OFF and (self.personal_mode or self.settings.mode) is Mode.OFF

    @property
    def paused_by(self) -> str:
        if self.pause:
            return f"gate:{self.pause}"
        return f"{settings_file.VARIABLE}={self.personal_mode}" if self.personal_mode else ""

    @property
    def pause_notice(self) -> str:
        effect = "nothing blocks."
        if self.mode is Mode.OFF:
            effect = "this turn is not verified. To check it: uv run .agents/gate.py check"
        return f"Gate: paused by `{self.paused_by}`, so {effect}"


_TURNS = Slot("turns/of-conversations", Turn)


def begin(event: Event, root: Path, settings: Settings) -> Turn:
    turn = Turn(event.turn, str(root), settings, conversation=event.conversation)
    return turn._replace(personal_mode=settings_file.personal_mode())


def begin_after(previous: Turn | None, event: Event, root: Path) -> Turn:
    """By today's settings. They seldom change, and importing tomllib is a tenth of a prompt."""
    content = settings_file.content_in(root)
    mark = digest(str(CODE), content.hex(), files.read(root / house.PATH).hex())
    known = previous.settings if previous and previous.settings_from == mark else None
    known = known or settings_file.with_house(settings_file.parse(content), root)
    settings = settings_file.with_plan(known, root)
    return begin(event, root, settings)._replace(settings_from=mark)


def load(event: Event) -> Turn | None:
    turn = _TURNS.read(_store(event), event.conversation)
    return turn and turn._replace(personal_mode=settings_file.personal_mode())


def under_way(root: Path) -> list[Turn]:
    """The turns that began in this checkout, and that no Stop has ended."""
    found = _TURNS.values(Store.open(root))
    return [turn for turn in found if turn.is_open and turn.root == str(root)]


def is_new(event: Event) -> bool:
    """Whether this conversation has no state yet, in a store that can keep some."""
    store = _store(event)
    return not store.is_forgetful and not _TURNS.file(store, event.conversation).exists()


def save(event: Event, turn: Turn) -> bool:
    return _TURNS.write(_store(event), turn, event.conversation)


def merged(turn: Turn, endings: list[Turn]) -> Turn:
    """After a Stop that judged several checkouts, each from `turn`."""
    changed = [each.reported_red for each in endings if each.reported_red != turn.reported_red]
    red = sum(changed, ()) if changed else turn.reported_red
    told = dict.fromkeys(mark for each in endings for mark in each.told)
    return endings[-1]._replace(reported_red=red, told=(*told,))


def settings_in_force(event: Event, root: Path) -> Settings:
    """A turn is judged by the settings it began with."""
    turn = load(event)
    if not turn or not turn.is_open:
        turn = begin(event, root, settings_file.load(root))
    return turn.settings._replace(mode=turn.mode)


def _store(event: Event) -> Store:
    return Store.open(Path(event.home))
