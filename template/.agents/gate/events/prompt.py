"""A prompt: note where the turn starts."""

from contextlib import suppress

from gate.clients.payload import Event
from gate.events import turn as turns
from gate.events.turn import Turn
from gate.workspace import NotVerifiedError, settings, snapshot
from gate.workspace.git import Repository
from gate.workspace.root import find_root


def handle(event: Event) -> None:
    previous = turns.load(event)
    if event.is_clients_own_prompt or (previous and _echoes_block(event, previous)):
        if previous and not event.subagent:
            turns.save(event, previous._replace(id=event.turn, is_open=True))
        return
    root = find_root(event.cwd)
    turn = Turn(event.turn, str(root), settings.load(root))
    if previous:
        turn = turn._replace(given_up=previous.given_up)
    # Without a snapshot, Stop runs the checks or says why it cannot.
    with suppress(NotVerifiedError, OSError):
        if turn.settings.mode != "off":
            repository = Repository(root)
            repository.store.prune()
            turn = turn._replace(start=snapshot.take(repository))
    turns.save(event, _carry_on(previous, turn) if previous and previous.is_open else turn)


def _echoes_block(event: Event, turn: Turn) -> bool:
    """Copilot CLI sends a block's reason back as a prompt."""
    return turn.is_open and bool(turn.last_block) and event.prompt.strip() == turn.last_block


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
