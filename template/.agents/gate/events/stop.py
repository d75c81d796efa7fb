"""The agent wants to end its turn. With no change, that costs a snapshot and nothing more."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from gate.clients import reply
from gate.clients.payload import Event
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
    return answer(event, _current_turn(event, root), root, partial(turns.save, event))


def answer(
    event: Event, turn: Turn, root: Path, save: Callable[[Turn], bool]
) -> reply.Reply | None:
    """Judge what changed under `root` since the turn's start, against the turn's budget."""
    if turn.settings.mode == "off":
        save(turn._replace(is_open=False))
        return None
    try:
        try:
            return _answer(event, turn, root, save)
        except GitError:
            Store.open(root).forget_snapshots()
            return _answer(event, turn, root, save)
    except NotVerifiedError as error:
        return reply.tell_user(f"Gate: this turn is not verified: {error}")


def _current_turn(event: Event, root: Path) -> Turn:
    turn = turns.load(event)
    if turn is None:
        settings = settings_file.load(root)
        if event.is_after_block or not turns.is_new(event):
            # Earlier blocks cannot be counted, so the client's word of one has to do.
            settings = settings._replace(block_budget=1)
        return Turn(event.turn, str(root), settings, blocks=int(event.is_after_block))
    if event.is_after_block and turn.replaced and turn.replaced.blocks:
        # The client says that it is still answering a block, so that prompt was not a new one.
        return turn.replaced._replace(id=event.turn)
    if not event.is_after_block and event.turn != turn.id:
        return turn._replace(id=event.turn, blocks=0, replaced=None)  # Its prompt never reached us.
    return turn._replace(replaced=None)


def _answer(
    event: Event, turn: Turn, root: Path, save: Callable[[Turn], bool]
) -> reply.Reply | None:
    repository = Repository.open(root)
    now = snapshot.take(repository)
    if turn.start and turn.root == str(root) and turn.start.id == now.id:
        save(turn._replace(is_open=False))
        return None
    if event.is_planning:
        return None  # The turn stays open, so the next Stop still sees this change.
    from gate.events.deciding import decide
    from gate.events.judgement import judge

    may_block_again = 0 < turn.blocks < turn.settings.block_budget
    result = judge(turn, repository, now, failed_first=may_block_again)
    said, following = decide(turn, result, event)
    if result.is_cut_short and not following.is_open:
        # The turn ends here, so the user must hear of every test.
        result = judge(turn, repository, snapshot.take(repository), failed_first=False)
        said, following = decide(turn, result, event)
    if not save(following) and following.is_open and event.may_be_after_block:
        # A block that cannot be counted may be sent once, or it could be sent for ever.
        spent = turn._replace(settings=turn.settings._replace(block_budget=turn.blocks))
        said, _ = decide(spent, result, event)
    return said
