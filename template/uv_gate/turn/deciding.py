"""Decide whether a Stop blocks, and what it tells. Nothing here reads, runs or stores."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from uv_gate.base.finding import CONFIG, Finding
from uv_gate.base.store import digest
from uv_gate.base.wording import counted
from uv_gate.checks import coverage, tests
from uv_gate.clients.payload import Event
from uv_gate.clients.reply import Reply
from uv_gate.project.settings import Mode
from uv_gate.turn import dependencies, lost_work, messages, pausing
from uv_gate.turn.review import Review
from uv_gate.turn.state import Turn
from uv_gate.turn.turn_log import Ending, Topic
from uv_gate.verdict import receipt

_MOST_TOLD = 200
_TOPICS = {
    lost_work.NAME: Topic.DISCARDED,
    dependencies.NAME: Topic.DEPENDENCY,
    coverage.NAME: Topic.COVERAGE,
}


class Decision(NamedTuple):
    reply: Reply
    turn: Turn
    """The turn stands like this after that reply."""
    ending: Ending
    topics: Sequence[str] = ()
    remarks: Sequence[str] = ()
    """`log` shows these and the topics."""


def decide(turn: Turn, review: Review, event: Event) -> Decision:
    verdict = review.verdict
    uncovered = [f for f in verdict.red if f.check == coverage.NAME and f.rule != CONFIG]
    red = _keys_and_paths([finding for finding in verdict.red if finding not in uncovered])
    given_up = Counter(turn.reported_red)
    new_weakening = [f for f in verdict.weakened if _identity(f) not in turn.has_blocked_for]
    is_newly_uncovered = bool(uncovered) and not turn.has_blocked_for_coverage
    deserves_block = bool(red - given_up or new_weakening or is_newly_uncovered)
    given_up = _without_what_was_fixed(given_up, red, review.rechecked)
    if verdict.red and pausing.WAITING.search(event.last_message):
        why_red = "and the agent is waiting on you"
    elif review.is_from_interrupted_turn:
        why_red = "from the turn that was interrupted"
    elif not deserves_block:
        why_red = "as it was left in an earlier turn" if red else "after its one block for coverage"
    elif turn.mode is not Mode.BLOCK:
        why_red = "(warn mode)"
    elif turn.blocks >= turn.settings.block_budget:
        why_red = f"after {counted(turn.blocks, 'block')}"
        given_up |= red
    else:
        return _block(turn, review, new_weakening, uncovered)
    reported_red = tuple((given_up | _keys_and_paths(review.of_others)).elements())
    return _without_a_block(turn.ended()._replace(reported_red=reported_red), review, why_red)


def after_the_turn(turn: Turn, review: Review) -> Decision:
    """Tell a late result with no block. Its new red findings may yet block a later turn."""
    given_up = _without_what_was_fixed(
        Counter(turn.reported_red), _keys_and_paths(review.verdict.red), review.rechecked
    )
    reported_red = tuple((given_up | _keys_and_paths(review.of_others)).elements())
    return _without_a_block(turn._replace(reported_red=reported_red), review, "")


def _without_what_was_fixed(
    given_up: Counter[tuple[str, str]], red: Counter[tuple[str, str]], rechecked: Collection[str]
) -> Counter[tuple[str, str]]:
    """A finding that was fixed and comes back is a new one."""
    return Counter(
        {
            (key, path): count
            for (key, path), count in given_up.items()
            if (key, path) in red or path not in rechecked
        }
    )


def _block(
    turn: Turn, review: Review, weakened: list[Finding], uncovered: list[Finding]
) -> Decision:
    spent = uncovered if turn.has_blocked_for_coverage else []
    due = [finding for finding in review.verdict.red if finding not in spent]
    verdict = review.verdict._replace(red=due, weakened=weakened)
    reason = messages.block_reason(turn, review._replace(verdict=verdict))
    following = turn._replace(
        is_open=True,
        blocks=turn.blocks + 1,
        last_block=reason,
        has_blocked_for=(*turn.has_blocked_for, *map(_identity, weakened)),
        has_blocked_for_coverage=turn.has_blocked_for_coverage or bool(uncovered),
    )
    return Decision(Reply(block=reason), following, Ending.BLOCKED, (), receipt.in_full(verdict))


def _without_a_block(turn: Turn, review: Review, why_red: str) -> Decision:
    news, told = _news(turn, review)
    is_green = review.verdict.is_green and not review.of_others
    line = ""
    if is_green and turn.settings.receipt:
        line = receipt.line(review.verdict, is_quick=review.is_quick)
    reply = Reply(notice=messages.notice(turn, news, why_red), receipt=line)
    topics, remarks = _topics(turn, news), receipt.in_full(review.verdict)
    return Decision(reply, turn._replace(told=told), _ending(review), topics, remarks)


def _news(turn: Turn, review: Review) -> tuple[Review, tuple[str, ...]]:
    """Return the review without what the user has heard, and the new value of `Turn.told`.

    Only a green turn leaves anything out. In any other, an old notice may explain the trouble.
    """
    verdict = review.verdict
    is_plain_green = verdict.is_green and not review.of_others and not turn.paused_by
    heard = set(turn.told) if is_plain_green else set()
    told = dict.fromkeys(turn.told)

    def tell_once(*parts: object) -> bool:
        """Remember this as told, and return whether it is new."""
        fingerprint = digest(*parts)
        told[fingerprint] = None
        return fingerprint not in heard

    # What a turn did is news again when a later turn does the same.
    began = turn.start.time if turn.start else turn.id
    news = verdict._replace(
        notices=[f for f in dict.fromkeys(verdict.notices) if tell_once(f.message)],
        weakened=[f for f in verdict.weakened if tell_once(began, _identity(f))],
        for_review=[f for f in verdict.for_review if tell_once(began, _identity(f))],
    )
    incidents = [f for f in review.incidents if tell_once(began, f.message)]
    return review._replace(verdict=news, incidents=incidents), tuple(told)[-_MOST_TOLD:]


def _ending(review: Review) -> Ending:
    if review.verdict.red or review.of_others:
        return Ending.RED
    if review.verdict.unverified:
        return Ending.NOT_VERIFIED
    if review.is_quick:
        return Ending.GREEN_SO_FAR
    return Ending.GREEN if review.verdict.ran else Ending.NOTHING_TO_CHECK


def _topics(turn: Turn, news: Review) -> list[str]:
    verdict = news.verdict
    topics = sorted({finding.check for finding in (*verdict.red, *news.of_others)})
    if turn.paused_by:
        topics.append(Topic.PAUSED)
    if verdict.weakened or verdict.for_review:
        topics.append(Topic.WEAKENING)
    for notice in (*news.incidents, *verdict.notices):
        is_flaky = notice.rule == tests.FLAKY
        topics.append(Topic.FLAKY if is_flaky else _TOPICS.get(notice.check, Topic.OTHER))
    return list(dict.fromkeys(topics))


def _keys_and_paths(findings: Sequence[Finding]) -> Counter[tuple[str, str]]:
    return Counter((finding.key, finding.path) for finding in findings)


def _identity(finding: Finding) -> str:
    """The later lines of a message hold values, which may differ from run to run."""
    return f"{finding.key} {finding.message.splitlines()[0]}"
