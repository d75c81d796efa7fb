"""What a Stop replies, as docs/stop.md lists it. Nothing here reads, runs or stores anything."""

import re
from collections import Counter
from collections.abc import Sequence

from gate.checks import Finding
from gate.clients import reply
from gate.clients.payload import Event
from gate.events import messages
from gate.events.turn import Turn
from gate.verdict import Result
from gate.workspace.store import digest

_WAITING = r"(?m)^[ \t]*[*_]{0,2}Waiting on you:"
_MOST_TOLD = 200


def decide(turn: Turn, result: Result, event: Event) -> tuple[reply.Reply | None, Turn]:
    """The reply, and the turn as it stands after that reply."""
    coverage = [f for f in result.findings if f.check == "coverage" and f.rule != "config"]
    red = _marks([finding for finding in result.findings if finding not in coverage])
    of_others = _marks(result.of_others)
    reported_red = Counter((key, path) for key, path in turn.reported_red)
    new_weakening = [f for f in result.weakened if _identity(f) not in turn.has_blocked_for]
    is_uncovered = bool(coverage) and not turn.has_blocked_for_coverage
    deserves_block = bool(red - reported_red or new_weakening or is_uncovered)
    # A finding that was fixed and comes back is a new one.
    reported_red = Counter(
        {
            mark: n
            for mark, n in reported_red.items()
            if mark in red or mark[1] not in result.rechecked
        }
    )

    if result.findings and re.search(_WAITING, event.last_message):
        why_red = "and the agent is waiting on you"
    elif result.is_from_interrupted_turn:
        why_red = "from the turn that was interrupted"
    elif not deserves_block:
        why_red = "as it was left in an earlier turn" if red else "after its one block for coverage"
    elif turn.mode != "block":
        why_red = "(warn mode)"
    elif turn.blocks >= turn.settings.block_budget:
        why_red = f"after {turn.blocks} block{'s' * (turn.blocks != 1)}"
        reported_red |= red
    else:
        due = [finding for finding in result.findings if is_uncovered or finding not in coverage]
        reason = messages.block_reason(turn, result._replace(findings=due), new_weakening)
        return reply.block(reason), turn._replace(
            is_open=True,
            blocks=turn.blocks + 1,
            last_block=reason,
            has_blocked_for=(*turn.has_blocked_for, *map(_identity, new_weakening)),
            has_blocked_for_coverage=turn.has_blocked_for_coverage or is_uncovered,
        )
    news, told = _news(turn, result)
    notice = messages.notice(turn, news, why_red)
    ended = turn._replace(
        is_open=False, reported_red=tuple((reported_red | of_others).elements()), told=told
    )
    return reply.tell_user(notice) if notice else None, ended


def _news(turn: Turn, result: Result) -> tuple[Result, tuple[str, ...]]:
    """The result without what the user has heard, and the marks of all that they now have."""
    is_plain_green = not (
        result.findings or result.of_others or result.unverified or turn.paused_by
    )
    heard, told = set(turn.told if is_plain_green else ()), dict.fromkeys(turn.told)

    def is_news(*parts: object) -> bool:
        told[mark := digest(*parts)] = None
        return mark not in heard

    # What a turn did is news again when a later turn does the same.
    began = turn.start.time if turn.start else turn.id
    news = result._replace(
        notices=[text for text in dict.fromkeys(result.notices) if is_news(text)],
        incidents=[text for text in result.incidents if is_news(began, text)],
        weakened=[f for f in result.weakened if is_news(began, _identity(f))],
        for_review=[f for f in result.for_review if is_news(began, _identity(f))],
    )
    return news, tuple(told)[-_MOST_TOLD:]


def _marks(findings: Sequence[Finding]) -> Counter[tuple[str, str]]:
    return Counter((finding.key, finding.path) for finding in findings)


def _identity(finding: Finding) -> str:
    """Later lines hold values, which may differ from run to run."""
    return f"{finding.key} {finding.message.splitlines()[0]}"
