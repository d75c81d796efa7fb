"""A prompt: note where the turn starts."""

from contextlib import suppress
from pathlib import Path

from gate.clients import reply
from gate.clients.payload import Event
from gate.events import turn as turns
from gate.events.turn import Turn
from gate.workspace import NotVerifiedError, settings, snapshot
from gate.workspace.git import Repository
from gate.workspace.root import find_root
from gate.workspace.settings import Settings
from gate.workspace.snapshot import Snapshot
from gate.workspace.store import digest


def handle(event: Event) -> reply.Reply | None:
    previous, root = turns.load(event), find_root(event.cwd)
    is_echo = previous and previous.is_open and event.echoes(previous.last_block)
    if event.is_clients_own_prompt or is_echo:
        if previous and not event.subagent:
            if not previous.is_open:
                previous = previous._replace(reopened=_snapshot(root, previous.settings))
            turns.save(event, previous._replace(id=event.turn, is_open=True))
        return None
    now = settings.load(root)
    turn = Turn(event.turn, str(root), now, _snapshot(root, now))
    if previous:
        turn = turn._replace(given_up=previous.given_up)
    if not previous or not previous.is_open:
        turns.save(event, turn)
        return None
    turns.save(event, _carry_on(previous, turn))
    # The user must be able to interrupt and switch the gate off, but the agent may have done it.
    changed = [
        k for k in settings.KEYS if digest(getattr(now, k)) != digest(getattr(previous.settings, k))
    ]
    if not changed:
        return None
    return reply.tell_user(
        f"Gate: {', '.join(changed)} in {settings.PATH} changed during the interrupted turn, "
        f"and applies from now. If that was not you, run: git restore {settings.PATH}"
    )


def _snapshot(root: Path, in_force: Settings) -> Snapshot | None:
    """Without one, Stop runs the checks or says why it cannot."""
    with suppress(NotVerifiedError, OSError):
        if in_force.mode != "off":
            repository = Repository.open(root)
            repository.store.prune()
            return snapshot.take(repository)
    return None


def _carry_on(interrupted: Turn, turn: Turn) -> Turn:
    """No Stop has judged the interrupted work, so its starting point stays."""
    turn = turn._replace(replaced=interrupted._replace(replaced=None))
    if interrupted.root != turn.root or not (interrupted.start and turn.start):
        return turn
    if interrupted.start.id == turn.start.id:
        return turn
    return turn._replace(
        start=interrupted.start, resumed=turn.start, questioned=interrupted.questioned
    )
