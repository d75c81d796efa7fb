"""A prompt: note where the turn starts."""

from collections.abc import Iterable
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
from uv_gate.project.settings import Settings
from uv_gate.turn import (
    changed_configs,
    event_log,
    late_result,
    lost_data,
    overwritten_data,
    pausing,
)
from uv_gate.turn import state as turns
from uv_gate.turn.state import Turn
from uv_gate.verdict import owed

_CHANGED = (
    "Gate: {what} in {path} changed during the interrupted turn, and applies from now. "
    "If that was not you, run: git restore {path}"
)


def handle(event: Event) -> Reply:
    previous, root = turns.load(event), find_root(event.cwd, event.home)
    is_echo = previous is not None and previous.is_open and event.echoes(previous.last_block)
    if event.is_clients_own_prompt or is_echo:
        _carry_on(event, previous, root)
        reply = SILENCE
    else:
        reply = _begin_a_turn(event, previous, root)
    event_log.note(event)
    if event.is_typed_by_user and not event_log.is_from_doctor(event):
        return _with_a_late_result(event, root, reply)
    return reply


def _carry_on(event: Event, turn: Turn | None, root: Path) -> None:
    """A prompt that the client sent by itself brings no new turn, and no new budget."""
    if not turn or event.subagent:
        return
    if not turn.is_open:
        turn = turn._replace(reopened=_snapshot(root, turn))
    turns.save(event, turn._replace(id=event.turn, is_open=not turn.is_telling))


def _begin_a_turn(event: Event, previous: Turn | None, root: Path) -> Reply:
    request = pausing.asked_for(event, previous.last_block if previous else "")
    turn = turns.begin_after(previous, event, root)
    turn = turn._replace(pause=request.pause, forbids_tests=request.forbids_tests)
    if request.forbids_tests:
        owed.end(Store.open(root))
    turn = turn._replace(start=_snapshot(root, turn))
    reply = Reply(notice=request.notice)
    if previous:
        turn = turn._replace(reported_red=previous.reported_red, told=previous.told)
        if previous.is_open:
            reply = reply.with_notice(_notice_of_changed_settings(previous.settings, turn.settings))
            turn = _continue_interrupted(previous, turn)
    turns.save(event, turn)
    return reply


def _notice_of_changed_settings(before: Settings, after: Settings) -> str:
    """The new settings apply, since they may be the user's. They may be the agent's too."""
    if after.plan != before.plan:
        return _CHANGED.format(what="a line", path=".agents/plan.toml")
    changed = [
        key for key in settings.KEYS if digest(getattr(after, key)) != digest(getattr(before, key))
    ]
    return _CHANGED.format(what=", ".join(changed), path=settings.PATH) if changed else ""


def _with_a_late_result(event: Event, root: Path, reply: Reply) -> Reply:
    late = late_result.take(root)
    if late.conversation == event.conversation and (turn := turns.load(event)):
        told = tuple(dict.fromkeys([*turn.told, *late.told]))
        turns.save(event, turn._replace(told=told, reported_red=late.reported_red))
    return late.added_to(reply)


def _snapshot(root: Path, turn: Turn) -> Snapshot | None:
    """Without a snapshot, Stop runs the checks or says why it cannot."""
    with suppress(NotVerifiedError, OSError):
        if not turn.is_switched_off:
            repository = Repository.open(root)
            repository.store.prune()
            taken = snapshot.take(repository)
            found = ignored.files_in(root, taken.ignored)
            read = watched.that_tests_read(repository.store, root)
            scratch = _scratch_files(repository, taken, read)
            data = ignored.data_among(found | scratch)
            lost_data.note(turn, repository.store, taken.time, data)
            overwritten_data.note(turn, repository.store, taken, data)
            changed_configs.note(turn, repository.store)
            too_full = {path: scratch[path] for path in filter(ignored.is_partly_watched, scratch)}
            return taken._replace(watched=found | too_full | read)
    return None


def _scratch_files(repository: Repository, taken: Snapshot, read: Iterable[str]) -> dict[str, str]:
    """These get a look of their own, or a full `tmp/` would crowd out other data.

    What the tests only write there, they may also clear away at their next run.
    """
    found = ignored.files_in(repository.root, taken.output)
    only_written = set(watched.written_by_checks(repository.store)).difference(read)
    return {path: stamp for path, stamp in found.items() if path not in only_written}


def _continue_interrupted(interrupted: Turn, turn: Turn) -> Turn:
    """No Stop has judged the interrupted work, so its starting point stays."""
    turn = turn._replace(before_prompt=interrupted._replace(before_prompt=None))
    if interrupted.root != turn.root or not (interrupted.start and turn.start):
        return turn
    is_as_it_was = interrupted.start.watched == turn.start.watched
    if is_as_it_was and interrupted.start.lives_on_in(turn.start):
        return turn
    return turn._replace(
        start=interrupted.start, resumed=turn.start, has_blocked_for=interrupted.has_blocked_for
    )
