"""Claude Code's second Stop hook, which outlasts the turn. It wakes the agent for a late red."""

import json
import sys
import time

from uv_gate.base import records
from uv_gate.base.roots import find_root
from uv_gate.base.store import Store
from uv_gate.clients.payload import Event
from uv_gate.hooks import stop
from uv_gate.turn import judging, late_result, turn_log
from uv_gate.turn import state as turns
from uv_gate.verdict import owed

WAKE = 75
"""The hook's command turns this exit code into Claude Code's 2, which uv has for its own errors."""
_POLL_SECONDS = 0.1


def handle(event: Event) -> int:
    if not event.client.is_waiting_to_be_woken(event):
        return 0
    deadline = time.monotonic() + judging.HOOK_TIMEOUT
    while not stop.has_answered(event) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    root = find_root(event.cwd, event.home)
    store = Store.open(root)
    while (waiting := owed.read(store)) and waiting.conversation == event.conversation:
        if waiting.has_result:
            return _wake(event, store)
        if not owed.is_running(store, waiting) and owed.read(store) == waiting:
            break
        time.sleep(_POLL_SECONDS)
    return 0


def _wake(event: Event, store: Store) -> int:
    """What is worth no block, or is beyond the budget, stays for the next prompt."""
    from uv_gate.turn.deciding import decide
    from uv_gate.turn.review import Review

    root, turn = find_root(event.cwd, event.home), turns.load(event)
    if not turn or not (result := late_result.read(store, root)) or not result.may_block:
        return 0
    decision = decide(turn, records.from_json(Review, json.loads(result.review)), event)
    if not decision.reply.block or not late_result.claim(store):
        return 0
    if waiting := owed.read(store):  # The Stop that follows has to look again.
        owed.write(store, waiting.without_a_run()._replace(lost=0))
    turns.save(event, decision.turn._replace(files_at_block=result.files))
    turn_log.note_decision(event, root, time.time(), decision)
    sys.stderr.buffer.write(decision.reply.block.encode(errors="replace"))
    return WAKE
