"""What a Stop replies, as docs/stop.md lists it. Nothing here reads, runs or stores anything."""

import re
from collections import Counter

from gate.checks import Finding
from gate.clients import reply
from gate.clients.payload import Event
from gate.events import messages
from gate.events.turn import Turn
from gate.verdict import Result

_WAITING = r"(?m)^[ \t]*[*_]{0,2}Waiting on you:"


def decide(turn: Turn, result: Result, event: Event) -> tuple[reply.Reply | None, Turn]:
    """The reply, and the turn as it stands after that reply."""
    red = Counter((finding.key, finding.path) for finding in result.findings)
    given_up = Counter((key, path) for key, path in turn.given_up)
    unquestioned = [f for f in result.weakened if _identity(f) not in turn.questioned]
    deserves_block = bool(red - given_up or unquestioned)
    # A finding that was fixed and comes back is a new one.
    given_up = Counter(
        {mark: n for mark, n in given_up.items() if mark in red or mark[1] not in result.rechecked}
    )

    if red and re.search(_WAITING, event.last_message):
        why_red = "and the agent is waiting on you"
    elif result.is_from_interrupted_turn:
        why_red = "from the turn that was interrupted"
    elif not deserves_block:
        why_red = "as it was left in an earlier turn"
    elif turn.settings.mode != "block":
        why_red = "(warn mode)"
    elif turn.blocks >= turn.settings.block_budget:
        why_red = f"after {turn.blocks} block{'s' * (turn.blocks != 1)}"
        given_up |= red
    else:
        reason = messages.block_reason(turn, result, unquestioned)
        return reply.block(reason), turn._replace(
            is_open=True,
            blocks=turn.blocks + 1,
            last_block=reason,
            questioned=(*turn.questioned, *map(_identity, unquestioned)),
        )
    notice = messages.notice(result, why_red)
    ended = turn._replace(is_open=False, given_up=tuple(given_up.elements()))
    return reply.tell_user(notice) if notice else None, ended


def _identity(finding: Finding) -> str:
    """Later lines hold values, which may differ from run to run."""
    return f"{finding.key} {finding.message.splitlines()[0]}"
