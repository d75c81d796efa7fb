"""A prompt: note where the turn starts."""

import re
from contextlib import suppress
from pathlib import Path

from gate.clients import reply
from gate.clients.payload import Event
from gate.events import trail
from gate.events import turn as turns
from gate.events.turn import Turn
from gate.workspace import NotVerifiedError, settings, snapshot
from gate.workspace.git import Repository
from gate.workspace.root import find_root
from gate.workspace.snapshot import Snapshot
from gate.workspace.store import digest

_QUOTED = r"(?s:```.*?```)|`[^`\n]*`|(?m:^[ \t]*>.*)"
_PAUSE = r"(?i)(?<![\w/.:-])gate:(warn|off)(?![\w/-]|\.\w)"


def handle(event: Event) -> reply.Reply | None:
    said = _note_the_start(event)
    trail.note(event)
    return said


def _note_the_start(event: Event) -> reply.Reply | None:
    previous, root = turns.load(event), find_root(event.cwd)
    is_echo = previous and previous.is_open and event.echoes(previous.last_block)
    if event.is_clients_own_prompt or is_echo:
        if previous and not event.subagent:
            if not previous.is_open:
                previous = previous._replace(reopened=_snapshot(root, previous))
            turns.save(event, previous._replace(id=event.turn, is_open=True))
        return None
    now = settings.load(root)
    turn = turns.begin(event, root, now)._replace(pause=_pause(event, previous))
    turn = turn._replace(start=_snapshot(root, turn))
    if previous:
        turn = turn._replace(reported_red=previous.reported_red, told=previous.told)
    if not previous or not previous.is_open:
        turns.save(event, turn)
        return None
    turns.save(event, _continue_interrupted(previous, turn))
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


def _pause(event: Event, previous: Turn | None) -> str:
    """Only in the user's own words: not in a block that they pasted, nor in quoted code."""
    if "gate:" not in event.prompt.lower() or not event.is_typed_by_user:
        return ""
    own_words = event.prompt.replace(previous.last_block if previous else "", "")
    modes = re.findall(_PAUSE, re.sub(_QUOTED, " ", own_words))
    return str(modes[-1]).lower() if modes else ""


def _snapshot(root: Path, turn: Turn) -> Snapshot | None:
    """Without one, Stop runs the checks or says why it cannot."""
    with suppress(NotVerifiedError, OSError):
        if not turn.is_switched_off:
            repository = Repository.open(root)
            repository.store.prune()
            return snapshot.take(repository)
    return None


def _continue_interrupted(interrupted: Turn, turn: Turn) -> Turn:
    """No Stop has judged the interrupted work, so its starting point stays."""
    turn = turn._replace(before_prompt=interrupted._replace(before_prompt=None))
    if interrupted.root != turn.root or not (interrupted.start and turn.start):
        return turn
    if interrupted.start.id == turn.start.id:
        return turn
    return turn._replace(
        start=interrupted.start, resumed=turn.start, has_blocked_for=interrupted.has_blocked_for
    )
