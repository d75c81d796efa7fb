"""What the gate remembers of one conversation's current turn.

It is stored with the gate that the client runs, so a budget follows the agent into a worktree.
"""

from pathlib import Path
from typing import NamedTuple

from uv_gate.base import files, house
from uv_gate.base.roots import find_root
from uv_gate.base.slots import Slot
from uv_gate.base.store import CODE, Store, digest
from uv_gate.clients.payload import Event
from uv_gate.git.snapshot import Snapshot
from uv_gate.project import settings as settings_file
from uv_gate.project.settings import Mode, Settings


class Turn(NamedTuple):
    """A turn is stored by the names of its fields, so a new field needs only a default."""

    id: str
    root: str
    settings: Settings
    start: Snapshot | None = None
    """The files were like this at the prompt. It is None if no snapshot could be taken."""
    resumed: Snapshot | None = None
    """If the turn carries on an interrupted one, this is the snapshot of the latest prompt."""
    reopened: Snapshot | None = None
    """If the client itself took up a finished turn again, this is the snapshot of that moment."""
    is_open: bool = True
    blocks: int = 0
    last_block: str = ""
    has_blocked_for: tuple[str, ...] = ()
    """These weakenings have had their one block."""
    reported_red: tuple[tuple[str, str], ...] = ()
    """This holds the key and the path of each finding that outlasted a budget."""
    scope: tuple[str, ...] = ()
    """A subagent that shares its parent's checkout answers for these paths alone."""
    before_prompt: "Turn | None" = None
    """This turn was open before the prompt, and goes on if that was only the echo of a block."""
    conversation: str = ""
    has_blocked_for_coverage: bool = False
    told: tuple[str, ...] = ()
    """This holds a fingerprint of each notice that the user has had in this conversation."""
    last_message: str = ""
    is_telling: bool = False
    """The agent has been handed a notice for the user, and its next Stop must be the last."""
    pause: Mode | None = None
    """The user typed this mode in the prompt."""
    forbids_tests: bool = False
    """The user typed `gate:no-tests` in the prompt."""
    files_at_block: str = ""
    """The last block of a quick look was about the snapshot with this id."""
    personal_mode: Mode | None = None
    """The client's environment sets this mode."""
    settings_from: str = ""
    """This is a fingerprint of the text of the settings, and of the build that parsed it."""

    @property
    def mode(self) -> Mode:
        return self.pause or self.personal_mode or self.settings.mode

    @property
    def is_switched_off(self) -> bool:
        """The gate is off and not merely paused, so it takes no snapshot and says nothing."""
        usual_mode = self.personal_mode or self.settings.mode
        return self.mode is Mode.OFF and usual_mode is Mode.OFF

    @property
    def snapshots(self) -> list[Snapshot]:
        """A person may have edited files before any of these."""
        return [each for each in (self.start, self.resumed, self.reopened) if each]

    @property
    def paused_by(self) -> str:
        if self.pause:
            return f"gate:{self.pause}"
        if self.personal_mode:
            return f"{settings_file.VARIABLE}={self.personal_mode}"
        return ""

    @property
    def pause_notice(self) -> str:
        effect = "nothing blocks."
        if self.mode is Mode.OFF:
            effect = "this turn is not verified. To check it: uv run .agents/gate.py check"
        return f"Gate: paused by `{self.paused_by}`, so {effect}"

    def ended(self) -> "Turn":
        return self._replace(is_open=False)

    def with_block_budget(self, budget: int) -> "Turn":
        return self._replace(settings=self.settings._replace(block_budget=budget))


_TURNS = Slot("turns/of-conversations", Turn)


def begin(event: Event, root: Path, settings: Settings) -> Turn:
    return Turn(
        event.turn,
        str(root),
        settings,
        conversation=event.conversation,
        personal_mode=settings_file.personal_mode(),
    )


def begin_after(previous: Turn | None, event: Event, root: Path) -> Turn:
    """Begin a turn with today's settings.

    They are parsed only if they have changed, since importing tomllib is a tenth of a prompt hook.
    """
    content = settings_file.content_in(root)
    fingerprint = digest(str(CODE), content.hex(), files.read(root / house.PATH).hex())
    if previous and previous.settings_from == fingerprint:
        settings = previous.settings
    else:
        settings = settings_file.with_house(settings_file.parse(content), root)
    turn = begin(event, root, settings_file.with_plan(settings, root))
    return turn._replace(settings_from=fingerprint)


def load(event: Event) -> Turn | None:
    turn = _TURNS.read(_store(event), event.conversation)
    return turn._replace(personal_mode=settings_file.personal_mode()) if turn else None


def save(event: Event, turn: Turn) -> bool:
    return _TURNS.write(_store(event), turn, event.conversation)


def at_stop(event: Event) -> Turn:
    """Return the turn that this Stop ends, also if its prompt was missed or its state is lost."""
    turn = load(event)
    if turn is None:
        return _without_state(event)
    if event.is_after_block:
        earlier = turn.before_prompt
        if earlier and earlier.blocks:
            # The client says that it is still answering a block, so that prompt was no new one.
            return earlier._replace(id=event.turn, pause=turn.pause or earlier.pause)
    elif event.turn != turn.id:
        # The prompt of this turn never reached the gate.
        turn = turn._replace(
            id=event.turn, blocks=0, has_blocked_for_coverage=False, pause=None, forbids_tests=False
        )
    return turn._replace(before_prompt=None)


def under_way(root: Path) -> list[Turn]:
    """Return the turns that began in this checkout, and that no Stop has ended."""
    stored = _TURNS.values(Store.open(root))
    return [turn for turn in stored if turn.is_open and turn.root == str(root)]


def merged(turn: Turn, endings: list[Turn]) -> Turn:
    """Combine the endings of a Stop that judged several checkouts, each starting from `turn`."""
    changed = [each.reported_red for each in endings if each.reported_red != turn.reported_red]
    reported_red = sum(changed, ()) if changed else turn.reported_red
    told = dict.fromkeys(fingerprint for each in endings for fingerprint in each.told)
    return endings[-1]._replace(reported_red=reported_red, told=tuple(told))


def settings_in_force(event: Event, root: Path) -> Settings:
    """A turn is judged by the settings that it began with."""
    turn = load(event)
    if not turn or not turn.is_open:
        turn = begin(event, root, settings_file.load(root))
    return turn.settings._replace(mode=turn.mode)


def _without_state(event: Event) -> Turn:
    root, store = find_root(event.cwd, event.home), _store(event)
    turn = begin(event, root, settings_file.load(root))
    # Earlier blocks cannot be counted, so the client's word that there was one has to do.
    if event.is_after_block:
        return turn.with_block_budget(1)._replace(blocks=1)
    if store.is_forgetful or _TURNS.file(store, event.conversation).exists():
        return turn.with_block_budget(1)
    return turn


def _store(event: Event) -> Store:
    return Store.open(Path(event.home))
