"""The agent wants to end its turn. With no change, that costs a snapshot and nothing more."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from gate.clients import reply
from gate.clients.payload import Event
from gate.events import journal, trail
from gate.events import turn as turns
from gate.events.turn import Turn
from gate.workspace import NotVerifiedError, snapshot
from gate.workspace import settings as settings_file
from gate.workspace.git import GitError, Repository
from gate.workspace.root import find_root
from gate.workspace.store import Store


def handle(event: Event) -> reply.Reply | None:
    if event.subagents_are_working:
        return None
    root = find_root(event.cwd)
    said = answer(event, _current_turn(event, root), root, partial(turns.save, event))
    if not said or "decision" not in said:
        trail.note(event)
    return said


def answer(
    event: Event, turn: Turn, root: Path, save: Callable[[Turn], bool]
) -> reply.Reply | None:
    """Judge what changed under `root` since the turn's start, against the turn's budget."""
    if turn.is_switched_off:
        save(turn._replace(is_open=False))
        return None
    began = time.time()
    try:
        try:
            return _answer(event, turn, root, save, began)
        except GitError:
            Store.open(root).forget_snapshots()
            return _answer(event, turn, root, save, began)
    except NotVerifiedError as error:
        from gate.report import printable

        journal.note(event, turn, root, began, "not verified")
        return reply.tell_user(printable(f"Gate: this turn is not verified: {error}"))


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
            id=event.turn, blocks=0, has_blocked_for_coverage=False, pause="", before_prompt=None
        )
    return turn._replace(before_prompt=None)


def _answer(
    event: Event, turn: Turn, root: Path, save: Callable[[Turn], bool], began: float
) -> reply.Reply | None:
    repository = Repository.open(root)
    now = snapshot.take(repository)
    prompts = filter(None, (turn.start, turn.resumed, turn.reopened))
    is_here = turn.start and turn.root == str(root)
    if is_here and all(then.id == now.id and now.tracks_as(then) for then in prompts):
        save(turn._replace(is_open=False))
        journal.note(event, turn, root, began, "no change")
        return None
    if event.is_planning:
        return None  # The turn stays open, so the next Stop still sees this change.
    if turn.mode == "off":
        from gate.events import losses

        lost = [f"Gate: {text}" for text in losses.rescue(turn, now if is_here else None)]
        save(turn._replace(is_open=False))
        journal.note(event, turn, root, began, "paused", *["discarded work"] * bool(lost))
        return reply.tell_user("\n".join([turn.pause_notice, *lost]))
    from gate.events import messages
    from gate.events.deciding import decide
    from gate.events.judgement import judge

    may_block_again = 0 < turn.blocks < turn.settings.block_budget
    result = judge(event, turn, repository, now, failed_first=may_block_again)
    said, following = decide(turn, result, event)
    if result.is_cut_short and not following.is_open:
        # The turn ends here, so the user must hear of every test.
        result = judge(event, turn, repository, snapshot.take(repository), failed_first=False)
        said, following = decide(turn, result, event)
    if not save(following) and following.is_open and event.may_be_after_block:
        # A block that cannot be counted may be sent once, or it could be sent for ever.
        spent = turn._replace(settings=turn.settings._replace(block_budget=turn.blocks))
        said, following = decide(spent, result, event)
    journal.note(event, following, root, began, *messages.for_the_log(following, result, said))
    return said
