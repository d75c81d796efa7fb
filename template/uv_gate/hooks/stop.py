"""The agent wants to end its turn. With no change, that costs a snapshot and nothing more."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from uv_gate.base.errors import NotVerifiedError
from uv_gate.base.roots import find_root
from uv_gate.base.store import Store
from uv_gate.clients.payload import Event
from uv_gate.clients.reply import SILENCE, Reply
from uv_gate.git import snapshot
from uv_gate.git.repository import GitError, Repository
from uv_gate.project import settings as settings_file
from uv_gate.project.settings import Mode
from uv_gate.turn import lost_data, relay, trail, turn_log
from uv_gate.turn import state as turns
from uv_gate.turn.state import Turn
from uv_gate.turn.turn_log import Ending, Topic


def handle(event: Event) -> Reply:
    said = SILENCE
    if not event.subagents_are_working:
        root = find_root(event.cwd, event.home)
        turn = _current_turn(event, root)
        said = answer(event, turn, root, partial(turns.save, event))
        if said.block:
            return said
        said = said.with_notice(lost_data.notice(turn))
        trail.note(event)
    return said.with_notice(relay.collect(event))


def answer(event: Event, turn: Turn, root: Path, save: Callable[[Turn], bool]) -> Reply:
    """Judge what changed under `root` since the turn's start, against the turn's budget."""
    if turn.is_switched_off:
        save(turn._replace(is_open=False))
        return SILENCE
    began = time.time()
    try:
        try:
            return _answer(event, turn, root, save, began)
        except GitError:
            Store.open(root).forget_snapshots()
            return _answer(event, turn, root, save, began)
    except NotVerifiedError as error:
        from uv_gate.base.report import printable

        turn_log.note(event, turn, root, began, Ending.NOT_VERIFIED)
        return Reply(notice=printable(f"Gate: this turn is not verified: {error}"))


def _current_turn(event: Event, root: Path) -> Turn:
    turn = turns.load(event)
    if turn is None:
        settings = settings_file.load(root)
        if event.is_after_block or not turns.is_new(event):
            # Earlier blocks cannot be counted, so the client's word of one has to do.
            settings = settings._replace(block_budget=1)
        return turns.begin(event, root, settings)._replace(blocks=int(event.is_after_block))
    if event.is_after_block and turn.before_prompt and turn.before_prompt.blocks:
        # The client says that it is still answering a block, so that prompt was not a new one.
        return turn.before_prompt._replace(
            id=event.turn, pause=turn.pause or turn.before_prompt.pause
        )
    if not event.is_after_block and event.turn != turn.id:
        # Its prompt never reached us.
        return turn._replace(
            id=event.turn, blocks=0, has_blocked_for_coverage=False, pause=None, before_prompt=None
        )
    return turn._replace(before_prompt=None)


def _answer(
    event: Event, turn: Turn, root: Path, save: Callable[[Turn], bool], began: float
) -> Reply:
    repository = Repository.open(root)
    now = snapshot.take(repository)
    prompts = filter(None, (turn.start, turn.resumed, turn.reopened))
    is_here = turn.start and turn.root == str(root)
    if is_here and all(then.lives_on_in(now) and now.tracks_as(then) for then in prompts):
        save(turn._replace(is_open=False))
        turn_log.note(event, turn, root, began, Ending.NO_CHANGE)
        return SILENCE
    if event.is_planning:
        return SILENCE  # The turn stays open, so the next Stop still sees this change.
    if turn.mode is Mode.OFF:
        from uv_gate.turn import lost_work

        lost = [
            f"Gate: {each.message}" for each in lost_work.rescue(turn, now if is_here else None)
        ]
        save(turn._replace(is_open=False))
        turn_log.note(event, turn, root, began, Ending.PAUSED, [Topic.DISCARDED] if lost else [])
        return Reply(notice="\n".join([turn.pause_notice, *lost]))
    return _after_a_change(event, turn, repository, now, save, began)


def _after_a_change(
    event: Event,
    turn: Turn,
    repository: Repository,
    now: snapshot.Snapshot,
    save: Callable[[Turn], bool],
    began: float,
) -> Reply:
    from uv_gate.turn.deciding import decide
    from uv_gate.turn.review import review_turn

    may_block_again = 0 < turn.blocks < turn.settings.block_budget
    review = review_turn(event, turn, repository, now, failed_first=may_block_again)
    decision = decide(turn, review, event)
    if review.verdict.is_cut_short and not decision.reply.block:
        # The turn ends here, so the user must hear of every test.
        repository = Repository.open(repository.root)
        review = review_turn(event, turn, repository, snapshot.take(repository), failed_first=False)
        decision = decide(turn, review, event)
    if not save(decision.turn) and decision.reply.block and event.may_be_after_block:
        # A block that cannot be counted may be sent once, or it could be sent for ever.
        spent = turn._replace(settings=turn.settings._replace(block_budget=turn.blocks))
        decision = decide(spent, review, event)
    turn_log.note(event, decision.turn, repository.root, began, decision.ending, decision.topics)
    return decision.reply
