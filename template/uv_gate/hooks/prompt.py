"""A prompt: note where the turn starts."""

from contextlib import suppress
from pathlib import Path

from uv_gate.base.errors import NotVerifiedError
from uv_gate.base.roots import find_root
from uv_gate.base.store import Store, digest
from uv_gate.clients.payload import Event
from uv_gate.clients.reply import SILENCE, Reply
from uv_gate.git import ignored, snapshot, watched
from uv_gate.git.repository import Repository
from uv_gate.git.snapshot import Snapshot
from uv_gate.project import settings
from uv_gate.turn import event_log, late_result, lost_data, pausing
from uv_gate.turn import state as turns
from uv_gate.turn.state import Turn
from uv_gate.verdict import owed

_CHANGED = (
    "Gate: {what} in {path} changed during the interrupted turn, and applies from now. "
    "If that was not you, run: git restore {path}"
)


def handle(event: Event) -> Reply:
    said = _note_the_start(event)
    event_log.note(event)
    is_read = event.is_typed_by_user and not event.conversation.startswith("doctor-")
    return _with_a_late_result(event, said) if is_read else said


def _with_a_late_result(event: Event, said: Reply) -> Reply:
    late = late_result.take(find_root(event.cwd, event.home))
    if late.conversation == event.conversation and (turn := turns.load(event)):
        told = tuple(dict.fromkeys([*turn.told, *late.told]))
        turns.save(event, turn._replace(told=told, reported_red=late.reported_red))
    return late.added_to(said)


def _note_the_start(event: Event) -> Reply:
    previous, root = turns.load(event), find_root(event.cwd, event.home)
    is_echo = previous and previous.is_open and event.echoes(previous.last_block)
    if event.is_clients_own_prompt or is_echo:
        if previous and not event.subagent:
            if not previous.is_open:
                previous = previous._replace(reopened=_snapshot(root, previous))
            is_open = not previous.is_telling
            turns.save(event, previous._replace(id=event.turn, is_open=is_open))
        return SILENCE
    pause, forbids_tests, doubt = pausing.asked_for(event, previous.last_block if previous else "")
    turn = turns.begin_after(previous, event, root)._replace(
        pause=pause, forbids_tests=forbids_tests
    )
    if forbids_tests:
        owed.end(Store.open(root))
    turn = turn._replace(start=_snapshot(root, turn))
    if previous:
        turn = turn._replace(reported_red=previous.reported_red, told=previous.told)
    if not previous or not previous.is_open:
        turns.save(event, turn)
        return Reply(notice=doubt)
    turns.save(event, _continue_interrupted(previous, turn))
    # The user must be able to interrupt and switch the gate off, but the agent may have done it.
    now, then = turn.settings, previous.settings
    changed = [k for k in settings.KEYS if digest(getattr(now, k)) != digest(getattr(then, k))]
    if now.plan != then.plan:
        return Reply(notice=_CHANGED.format(what="a line", path=".agents/plan.toml"))
    if not changed:
        return Reply(notice=doubt)
    return Reply(notice=_CHANGED.format(what=", ".join(changed), path=settings.PATH))


def _snapshot(root: Path, turn: Turn) -> Snapshot | None:
    """Without one, Stop runs the checks or says why it cannot."""
    with suppress(NotVerifiedError, OSError):
        if not turn.is_switched_off:
            repository = Repository.open(root)
            repository.store.prune()
            taken = snapshot.take(repository)
            data = ignored.data_in(root, taken.ignored)
            lost_data.note(turn, repository.store, taken.time, data)
            return taken._replace(watched=data | watched.that_tests_read(repository.store, root))
    return None


def _continue_interrupted(interrupted: Turn, turn: Turn) -> Turn:
    """No Stop has judged the interrupted work, so its starting point stays."""
    turn = turn._replace(before_prompt=interrupted._replace(before_prompt=None))
    if interrupted.root != turn.root or not (interrupted.start and turn.start):
        return turn
    is_as_it_was = not watched.changed(Path(turn.root), interrupted.start.watched)
    if is_as_it_was and interrupted.start.lives_on_in(turn.start):
        return turn
    return turn._replace(
        start=interrupted.start, resumed=turn.start, has_blocked_for=interrupted.has_blocked_for
    )
