"""Judge a turn's work in one checkout. With no change, that costs a snapshot and nothing more."""

import time
from pathlib import Path
from typing import NamedTuple

from uv_gate.base import newer_python
from uv_gate.base.errors import NotVerifiedError
from uv_gate.base.store import Store
from uv_gate.clients.client import Moment
from uv_gate.clients.payload import Event
from uv_gate.clients.reply import SILENCE, Reply
from uv_gate.git import snapshot
from uv_gate.git.repository import GitError, Repository
from uv_gate.git.snapshot import Snapshot
from uv_gate.project.settings import Mode
from uv_gate.turn import event_log, places, turn_log
from uv_gate.turn import state as turns
from uv_gate.turn.state import Turn
from uv_gate.turn.turn_log import Ending, Topic
from uv_gate.verdict import owed

HOOK_TIMEOUT = 900
"""The template gives the Stop hook this many seconds."""
_SECONDS_TO_ANSWER = 20


class Judgement(NamedTuple):
    reply: Reply
    ended: Turn | None = None
    """The caller saves this turn. It is None after a block, and if the work is still unjudged."""


def begin(event: Event, turn: Turn) -> float:
    """Return the deadline of this Stop, which lies before the client ends the hook in silence."""
    newer_python.entered.append(newer_python.Entry("uv_gate.hooks", event.home, event.raw))
    seconds = turn.settings.timeout
    if seconds > HOOK_TIMEOUT - _SECONDS_TO_ANSWER:
        from uv_gate.clients import settings_files

        hook_timeout = settings_files.seconds_for(event) or seconds
        seconds = min(seconds, hook_timeout - _SECONDS_TO_ANSWER)
    return time.monotonic() + seconds


def judge(event: Event, turn: Turn, root: Path, deadline: float) -> Judgement:
    """Judge what changed under `root` since the turn's start. A block is counted and saved."""
    if turn.is_switched_off:
        return Judgement(SILENCE, turn.ended())
    began = time.time()
    try:
        try:
            return _judge(event, turn, root, began, deadline)
        except GitError:
            # A damaged snapshot is the usual cause, and a new one can be taken.
            Store.open(root).forget_snapshots()
            return _judge(event, turn, root, began, deadline)
    except NotVerifiedError as error:
        from uv_gate.base.report import printable

        turn_log.note(event, turn, root, began, Ending.NOT_VERIFIED)
        return Judgement(Reply(notice=printable(f"Gate: this turn is not verified: {error}")))


def about_another_checkout(root: Path, reply: Reply, who: str) -> Reply:
    """Name the checkout in each part of the reply, since the reader may be in another."""
    named = Reply()
    if reply.block:
        named.block = f"{reply.block}\nThis is about {root}, so run the commands there."
    if reply.notice:
        named.notice = f"Gate: {who} worked in {root}. This is about that checkout:\n{reply.notice}"
    if reply.receipt:
        named.receipt = f"{reply.receipt} That is in {root}."
    return named


def _judge(event: Event, turn: Turn, root: Path, began: float, deadline: float) -> Judgement:
    repository = Repository.open(root)
    now = snapshot.take(repository)
    is_unchanged = _has_changed_nothing(turn, repository, now)
    if is_unchanged and not _owes_a_check(event, turn, repository.store):
        turn_log.note(event, turn, root, began, Ending.NO_CHANGE)
        return Judgement(SILENCE, turn.ended())
    if event.is_planning:
        return Judgement(SILENCE)  # The turn stays open, so the next Stop still sees this change.
    if turn.mode is Mode.OFF:
        return _paused(event, turn, repository, now, began)
    return _check_and_decide(event, turn, repository, now, began, deadline)


def _has_changed_nothing(turn: Turn, repository: Repository, now: Snapshot) -> bool:
    root = repository.root
    if not turn.start or turn.root != str(root) or now.has_moved_since(turn.start):
        return False
    if not all(then.lives_on_in(now) and now.tracks_as(then) for then in turn.snapshots):
        return False
    steps = places.steps_of(turn)
    if places.edited(steps) or places.has_pushed(steps) or places.beyond_git(turn, root, now):
        return False
    return not places.changed_output(turn, repository, steps)


def _owes_a_check(event: Event, turn: Turn, store: Store) -> bool:
    if turn.mode is Mode.OFF or turn.forbids_tests or event.subagent:
        return False
    return owed.is_due(store)


def _paused(
    event: Event, turn: Turn, repository: Repository, now: Snapshot, began: float
) -> Judgement:
    """No check runs, but discarded work is still saved."""
    from uv_gate.turn import lost_work

    losses = [f"Gate: {each.message}" for each in lost_work.rescue(turn, repository, now)]
    topics = [Topic.DISCARDED] if losses else []
    turn_log.note(event, turn, repository.root, began, Ending.PAUSED, topics)
    return Judgement(Reply(notice="\n".join([turn.pause_notice, *losses])), turn.ended())


def _check_and_decide(
    event: Event, turn: Turn, repository: Repository, now: Snapshot, began: float, deadline: float
) -> Judgement:
    from uv_gate.turn.deciding import decide
    from uv_gate.turn.review import review_turn

    if not event.subagent:
        # Other conversations would take a Stop in the log for the end of this turn.
        event_log.note_checks(event, Moment.RESPONSE)
    review, deferred = review_turn(event, turn, repository, now, deadline)
    decision = decide(turn, review, event)
    if decision.reply.block:
        files = snapshot.take(repository).id if review.is_quick else ""
        is_counted = turns.save(event, decision.turn._replace(files_at_block=files))
        if not is_counted and event.may_be_after_block:
            # A block that cannot be counted is sent only once, or it could be sent for ever.
            decision = decide(turn.with_block_budget(turn.blocks), review, event)
    turn_log.note_decision(event, repository.root, began, decision)
    if decision.reply.block:
        return Judgement(decision.reply)

    if deferred:
        from uv_gate.turn import background

        background.start(repository.root, deferred, decision.turn, event)
    elif not event.subagent and owed.is_due(repository.store):
        owed.settle(repository.store)
    return Judgement(decision.reply, decision.turn)
