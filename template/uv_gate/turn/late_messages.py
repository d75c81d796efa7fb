"""Put what the full check behind a turn has found into words, for the user and for the agent."""

import json
import time
from collections.abc import Sequence
from pathlib import Path

from uv_gate.base import records, report
from uv_gate.base.finding import Severity
from uv_gate.clients.payload import Event
from uv_gate.project import settings
from uv_gate.turn import deciding, turn_log
from uv_gate.turn.deferred_check import unknown
from uv_gate.turn.late_result import LateResult
from uv_gate.turn.messages import LONGEST_NOTICE
from uv_gate.turn.review import Review
from uv_gate.turn.state import Turn

_HEADING = "Gate: the full check after the last turn has ended."
_FOR_THE_AGENT = (
    "The gate's full check ended after your last turn, and it failed. The user has been told. "
    "Unless they want something else first, fix this:"
)
_WORTH_A_WORD = (Severity.UNPROVEN, Severity.NOT_CHECKED)


def result_of(
    review: Review, known: Sequence[str], root: Path, turn: Turn | None, event: Event | None
) -> LateResult:
    """Note the review in `log`, and return what the user and the agent are to hear of it.

    `known` holds fingerprints of the findings that the quick look has told, which are left out.
    After `check --changed` there is neither a turn nor an event.
    """
    turn = turn or Turn("", str(root), settings.load(root))
    whole = deciding.after_the_turn(turn, review)
    if event:
        turn_log.note_decision(event, root, time.time(), whole)
    result = LateResult(
        conversation=turn.conversation, told=whole.turn.told, reported_red=whole.turn.reported_red
    )

    if any(remark.severity in _WORTH_A_WORD for remark in review.verdict.remarks):
        result = result._replace(receipt=whole.reply.receipt)
    news = _only_the_news(review, known)
    notice = deciding.after_the_turn(turn, news).reply.notice
    if notice or result.receipt:
        result = result._replace(notice=f"{_HEADING}\n{notice}".strip())
    if faults := [*news.verdict.red, *news.verdict.weakened]:
        result = result._replace(
            context=f"{_FOR_THE_AGENT}\n{report.listing(faults, LONGEST_NOTICE)}",
            review=json.dumps(records.to_json(news)),
        )
    return result


def _only_the_news(review: Review, known: Sequence[str]) -> Review:
    """If any red finding is new, all of them are told."""
    verdict = review.verdict._replace(
        unverified=unknown(review.verdict.unverified, known),
        weakened=unknown(review.verdict.weakened, known),
        for_review=unknown(review.verdict.for_review, known),
        notices=unknown(review.verdict.notices, known),
    )
    if unknown([*verdict.red, *review.of_others], known):
        return review._replace(verdict=verdict)
    return review._replace(verdict=verdict._replace(red=()), of_others=())
