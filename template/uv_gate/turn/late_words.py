"""Put what the full check behind a turn has found into words, for the user and for the agent."""

import json
import time
from collections.abc import Collection
from pathlib import Path

from uv_gate.base import records, report
from uv_gate.base.finding import Severity
from uv_gate.clients.payload import Event
from uv_gate.project import settings
from uv_gate.turn import deciding, turn_log
from uv_gate.turn.late_result import LateResult
from uv_gate.turn.messages import LONGEST_NOTICE
from uv_gate.turn.owed_work import mark_of
from uv_gate.turn.review import Review
from uv_gate.turn.state import Turn

_HEADING = "Gate: the full check after the last turn has ended."
_FOR_THE_AGENT = (
    "The gate's full check ended after your last turn, and it failed. The user has been told. "
    "Unless they want something else first, fix this:"
)
_WORTH_A_WORD = (Severity.UNPROVEN, Severity.NOT_CHECKED)


def result(
    root: Path, found: Review, heard: Collection[str], turn: Turn | None, event: Event | None
) -> LateResult:
    """What the quick look has told already is left out."""
    turn = turn or Turn("", str(root), settings.load(root))
    whole = deciding.after_the_turn(turn, found)
    if event:
        turn_log.note(event, turn, root, time.time(), whole.ending, whole.topics, whole.remarks)
    news = _without(heard, found)
    said = deciding.after_the_turn(turn, news).reply
    has_a_gap = any(remark.severity in _WORTH_A_WORD for remark in found.verdict.remarks)
    receipt = whole.reply.receipt if has_a_gap else ""
    faults = [*news.verdict.red, *news.verdict.weakened]
    context = f"{_FOR_THE_AGENT}\n{report.listing(faults, LONGEST_NOTICE)}" if faults else ""
    return LateResult(
        notice=f"{_HEADING}\n{said.notice}".strip() if said.notice or receipt else "",
        context=context,
        receipt=receipt,
        conversation=turn.conversation,
        told=whole.turn.told,
        reported_red=whole.turn.reported_red,
        review=json.dumps(records.to_json(news)) if faults else "",
    )


def _without(heard: Collection[str], found: Review) -> Review:
    """Red is told whole, if any of it is new."""
    verdict = found.verdict
    is_red_news = any(mark_of(each) not in heard for each in (*verdict.red, *found.of_others))
    news = verdict._replace(
        red=verdict.red if is_red_news else (),
        unverified=[each for each in verdict.unverified if mark_of(each) not in heard],
        weakened=[each for each in verdict.weakened if mark_of(each) not in heard],
        for_review=[each for each in verdict.for_review if mark_of(each) not in heard],
        notices=[each for each in verdict.notices if mark_of(each) not in heard],
    )
    return found._replace(verdict=news, of_others=found.of_others if is_red_news else ())
