"""The Stop hook: the agent wants to end its turn."""

import time
from pathlib import Path

from uv_gate.base.roots import find_root
from uv_gate.base.slots import Slot
from uv_gate.base.store import Store
from uv_gate.clients.client import Moment
from uv_gate.clients.payload import Event
from uv_gate.clients.reply import SILENCE, Reply
from uv_gate.turn import (
    changed_configs,
    deferred_notices,
    event_log,
    judging,
    lost_data,
    overwritten_data,
    places,
    unwatched_data,
)
from uv_gate.turn import state as turns
from uv_gate.turn.state import Turn

_SECONDS_AN_AGENT_STAYS_BUSY = 60
_ANSWERED = Slot("turns/answered", bool)


def handle(event: Event) -> Reply:
    try:
        return _reply_to(event)
    finally:
        if event.client.is_waiting_to_be_woken(event):
            _ANSWERED.write(Store.open(Path(event.home)), True, event.raw.hex())


def has_answered(event: Event) -> bool:
    """Tell the wake hook, which gets the same payload, that this hook is done. It is told once."""
    store = Store.open(Path(event.home))
    if not _ANSWERED.read(store, event.raw.hex()):
        return False
    _ANSWERED.drop(store, event.raw.hex())
    return True


def _reply_to(event: Event) -> Reply:
    if _is_waiting_for_agents(event):
        return _end_with(event, SILENCE)
    turn = turns.at_stop(event)
    if turn.is_telling and event.is_after_block:
        return SILENCE  # Whatever the agent has changed meanwhile is judged with the next turn.
    event.last_message = event.last_message or turn.last_message
    turn = turn._replace(last_message="", is_telling=False)

    began = time.time()
    reply = _with_what_git_cannot_show(_judge_each_checkout(event, turn), turn, began)
    if reply.block:
        return reply
    event_log.note(event)
    return _end_with(event, reply)


def _with_what_git_cannot_show(reply: Reply, turn: Turn, checks_began: float) -> Reply:
    if not Path(turn.root).is_dir():
        return reply
    store = Store.open(Path(turn.root))
    if reply.block:
        return Reply(block=reply.block + lost_data.warning_for_the_agent(turn, store))
    reply = reply.with_notice(lost_data.notice(turn, store))
    reply = reply.with_notice(overwritten_data.notice(turn, store, checks_began))
    reply = reply.with_notice(changed_configs.notice(turn, store))
    # A limit of the gate is no reason to break the silence after a mere question.
    return reply.with_notice(unwatched_data.notice(turn, store)) if reply else reply


def _judge_each_checkout(event: Event, turn: Turn) -> Reply:
    """Return the first block, or else all that there is to tell of the checkouts."""
    deadline = judging.begin(event, turn)
    current = find_root(event.cwd, event.home)
    roots = places.checkouts(turn, current, event.home)
    replies, ended_turns = [], []
    for root in roots:
        reply, ended = judging.judge(event, turn, root, deadline)
        if root != current:
            reply = judging.about_another_checkout(root, reply, "this turn")
        if reply.block:
            return Reply(block=reply.block)
        replies.append(reply)
        if ended:
            ended_turns.append(ended)
    if len(ended_turns) == len(roots):
        turns.save(event, turns.merged(turn, ended_turns))
    notices = [reply.notice for reply in replies if reply.notice]
    receipts = [reply.receipt for reply in replies if reply.receipt]
    return Reply(notice="\n".join(notices), receipt="\n".join(receipts))


def _end_with(event: Event, reply: Reply) -> Reply:
    """Add the notices that other hooks have left, and see that the user gets them only once."""
    reply = reply.with_notice(deferred_notices.collect(event))
    if not reply.notice or not event.client.has_the_agent_tell:
        return reply
    # This client shows no notice, so the agent is asked to pass it on, and then stops again.
    turn = turns.load(event)
    if turn and turns.save(event, turn._replace(is_telling=True)):
        return reply
    return SILENCE if event.is_after_block else reply


def _is_waiting_for_agents(event: Event) -> bool:
    """Tell whether a background agent is at work, whose end will bring another Stop.

    A teammate may linger for good, and so may a task that the user has stopped waiting for. Those
    count only while they are busy.
    """
    kinds = event.agents_in_the_background
    if not kinds:
        return False
    turn = turns.load(event)
    has_user_moved_on = bool(turn and turn.before_prompt)
    if kinds != {"teammate"} and not has_user_moved_on:
        return True
    recent = event_log.since(event.conversation, time.time() - _SECONDS_AN_AGENT_STAYS_BUSY)
    last_moments = {step.get("agent"): step.get("moment") for step in reversed(recent)}
    return any(agent and moment != Moment.SUBAGENT for agent, moment in last_moments.items())
