"""The agent wants to end its turn. With no change, that costs a snapshot and nothing more."""

import time
from collections.abc import Callable
from pathlib import Path

from uv_gate.base import newer_python
from uv_gate.base.errors import NotVerifiedError
from uv_gate.base.roots import find_root
from uv_gate.base.slots import Slot
from uv_gate.base.store import Store
from uv_gate.clients.client import Moment
from uv_gate.clients.payload import Event
from uv_gate.clients.reply import SILENCE, Reply
from uv_gate.git import snapshot
from uv_gate.git.repository import GitError, Repository
from uv_gate.project import settings as settings_file
from uv_gate.project.settings import Mode
from uv_gate.turn import event_log, lost_data, places, relay, turn_log
from uv_gate.turn import state as turns
from uv_gate.turn.state import Turn
from uv_gate.turn.turn_log import Ending, Topic
from uv_gate.verdict import owed

HOOKS_SECONDS, _SECONDS_TO_ANSWER = 900, 20
_BUSY_SECONDS = 60
_ANSWERED = Slot("turns/answered", bool)


def handle(event: Event) -> Reply:
    try:
        return _handle(event)
    finally:
        if event.client.is_waiting_to_be_woken(event):
            _ANSWERED.write(Store.open(Path(event.home)), True, event.raw.hex())


def has_answered(event: Event) -> bool:
    """For the hook that runs beside this one with the same payload. It holds for one call."""
    store = Store.open(Path(event.home))
    if has := bool(_ANSWERED.read(store, event.raw.hex())):
        _ANSWERED.drop(store, event.raw.hex())
    return has


def _handle(event: Event) -> Reply:
    said = SILENCE
    if not _waits_for_agents(event):
        root = find_root(event.cwd, event.home)
        turn = _current_turn(event, root)
        if turn.is_telling and event.is_after_block:
            return SILENCE  # What it has changed meanwhile is judged with the next turn.
        event.last_message = event.last_message or turn.last_message
        turn = turn._replace(last_message="", is_telling=False)
        said = _answer_for_each_checkout(event, turn, root)
        if said.block:
            return Reply(block=said.block + lost_data.for_the_agent(turn))
        said = said.with_notice(lost_data.notice(turn))
        event_log.note(event)
    said = said.with_notice(relay.collect(event))
    if said.notice and event.client.has_the_agent_tell:
        ended = turns.load(event)
        is_noted = ended and turns.save(event, ended._replace(is_telling=True))
        return said if is_noted or not event.is_after_block else SILENCE
    return said


def begin(event: Event, turn: Turn) -> float:
    """Returns the deadline of this Stop. It lies before the client ends the hook in silence."""
    newer_python.entered.append(newer_python.Entry("uv_gate.hooks", event.home, event.raw))
    seconds = turn.settings.timeout
    if seconds > HOOKS_SECONDS - _SECONDS_TO_ANSWER:
        from uv_gate.clients import settings_files

        seconds = min(seconds, (settings_files.seconds_for(event) or seconds) - _SECONDS_TO_ANSWER)
    return time.monotonic() + seconds


def about(root: Path, said: Reply, who: str) -> Reply:
    """For a checkout that the reader may not be in."""
    heading = f"Gate: {who} worked in {root}. This is about that checkout:"
    return Reply(
        block=said.block and f"{said.block}\nThis is about {root}, so run the commands there.",
        notice=said.notice and f"{heading}\n{said.notice}",
        receipt=said.receipt and f"{said.receipt} That is in {root}.",
    )


def _waits_for_agents(event: Event) -> bool:
    """The end of a subagent brings another Stop. A teammate may linger for good, and so may a task
    that the user has stopped waiting for."""
    if not (kinds := event.agents_in_the_background):
        return False
    turn = turns.load(event)
    is_awaited = kinds != {"teammate"} and not (turn and turn.before_prompt)
    lately = event_log.since(event.conversation, time.time() - _BUSY_SECONDS)
    latest = {step.get("agent"): step.get("moment") for step in reversed(lately)}
    return is_awaited or any(agent and at != Moment.SUBAGENT for agent, at in latest.items())


def _answer_for_each_checkout(event: Event, turn: Turn, last: Path) -> Reply:
    """The first block ends it. Only then, or after the last checkout, is the turn saved."""
    deadline, endings, said = begin(event, turn), list[Turn](), list[Reply]()

    def save(following: Turn) -> bool:
        endings.append(following)
        return not following.is_open or turns.save(event, following)

    for root in places.checkouts(turn, places.steps_of(turn), last, event.home):
        reply = answer(event, turn, root, save, deadline)
        said.append(reply if root == last else about(root, reply, "this turn"))
        if reply.block:
            return said[-1]
    if len(endings) == len(said):  # A checkout without an ending has yet to be judged.
        turns.save(event, turns.merged(turn, endings))
    notices, receipts = [each.notice for each in said], [each.receipt for each in said]
    return Reply(notice="\n".join(filter(None, notices)), receipt="\n".join(filter(None, receipts)))


def answer(
    event: Event, turn: Turn, root: Path, save: Callable[[Turn], bool], deadline: float
) -> Reply:
    """Judge what changed under `root` since the turn's start, against the turn's budget."""
    if turn.is_switched_off:
        save(turn._replace(is_open=False))
        return SILENCE
    began = time.time()
    try:
        try:
            return _answer(event, turn, root, save, began, deadline)
        except GitError:
            Store.open(root).forget_snapshots()
            return _answer(event, turn, root, save, began, deadline)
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
        fresh = turn._replace(id=event.turn, blocks=0, has_blocked_for_coverage=False)
        return fresh._replace(pause=None, forbids_tests=False, before_prompt=None)
    return turn._replace(before_prompt=None)


def _answer(
    event: Event,
    turn: Turn,
    root: Path,
    save: Callable[[Turn], bool],
    began: float,
    deadline: float,
) -> Reply:
    repository = Repository.open(root)
    now = snapshot.take(repository)
    if _is_idle(turn, root, now) and not _owes_a_check(event, turn, repository.store):
        save(turn._replace(is_open=False))
        turn_log.note(event, turn, root, began, Ending.NO_CHANGE)
        return SILENCE
    if event.is_planning:
        return SILENCE  # The turn stays open, so the next Stop still sees this change.
    if turn.mode is Mode.OFF:
        from uv_gate.turn import lost_work

        lost = [f"Gate: {each.message}" for each in lost_work.rescue(turn, repository, now)]
        save(turn._replace(is_open=False))
        turn_log.note(event, turn, root, began, Ending.PAUSED, [Topic.DISCARDED] if lost else [])
        return Reply(notice="\n".join([turn.pause_notice, *lost]))
    return _after_a_change(event, turn, repository, now, save, began, deadline)


def _is_idle(turn: Turn, root: Path, now: snapshot.Snapshot) -> bool:
    if not turn.start or turn.root != str(root) or now.has_moved_since(turn.start):
        return False
    prompts = filter(None, (turn.start, turn.resumed, turn.reopened))
    if not all(then.lives_on_in(now) and now.tracks_as(then) for then in prompts):
        return False
    steps = places.steps_of(turn)
    return not (
        places.edited(steps) or places.has_pushed(steps) or places.beyond_git(turn, root, now)
    )


def _owes_a_check(event: Event, turn: Turn, store: Store) -> bool:
    may_run = turn.mode is not Mode.OFF and not turn.forbids_tests and not event.subagent
    return may_run and owed.is_due(store)


def _after_a_change(
    event: Event,
    turn: Turn,
    repository: Repository,
    now: snapshot.Snapshot,
    save: Callable[[Turn], bool],
    began: float,
    deadline: float,
) -> Reply:
    from uv_gate.turn.deciding import decide
    from uv_gate.turn.review import review_turn

    review, put_off = review_turn(event, turn, repository, now, deadline)
    decision = decide(turn, review, event)
    if decision.reply.block:
        files = snapshot.take(repository).id if review.is_quick else ""
        decision = decision._replace(turn=decision.turn._replace(files_at_block=files))
    if not save(decision.turn) and decision.reply.block and event.may_be_after_block:
        # A block that cannot be counted may be sent once, or it could be sent for ever.
        spent = turn._replace(settings=turn.settings._replace(block_budget=turn.blocks))
        decision = decide(spent, review, event)
    for_the_log = decision.ending, decision.topics, decision.remarks
    turn_log.note(event, decision.turn, repository.root, began, *for_the_log)
    if put_off and not decision.reply.block:
        from uv_gate.turn import background

        background.start(repository.root, put_off, decision.turn, event)
    elif not decision.reply.block and not event.subagent and owed.is_due(repository.store):
        owed.settle(repository.store)
    return decision.reply
