"""The table of docs/reference/stop.md, with no repository and no tool."""

import json

import pytest

from tests.support.replies import Output
from tests.wording.codes import phrase
from uv_gate.base.finding import Finding
from uv_gate.clients.payload import Event
from uv_gate.project.settings import Mode, Settings
from uv_gate.turn.deciding import decide
from uv_gate.turn.review import Review
from uv_gate.turn.state import Turn
from uv_gate.verdict.verdict import Verdict


def review(of_others=(), rechecked=(), is_from_interrupted_turn=False, **found):
    return Review(Verdict(**found), of_others, (), (), rechecked, is_from_interrupted_turn)


TIMED_OUT = Finding.unverified("tests", "it timed out")
FLAKY = Finding.notice("tests", "test_a is flaky")
FAILING = Finding("tests", "test_a.py", 3, "test_a", "assert 1 == 2", "Repeat: pytest")
SKIPPED = Finding("weakening", "test_a.py", 3, "test-not-run", "test_a is skipped", "Run it.")
RED = review(red=[FAILING])
FRESH = Turn("id", "/root", Settings())
GAVE_UP = FRESH._replace(reported_red=((FAILING.key, FAILING.path),))


def stop(turn, result, last_message=""):
    payload = {"hook_event_name": "Stop", "last_assistant_message": last_message}
    said, following, *_ = decide(turn, result, Event(json.dumps(payload).encode(), "/root"))
    return said.block or None, said.notice or None, following


def test_green_is_silence():
    assert stop(FRESH, review()) == (None, None, FRESH._replace(is_open=False))


def test_red_blocks_until_the_budget_is_spent_and_is_then_given_up():
    turn = FRESH
    for number in (1, 2, 3):
        reason, _, turn = stop(turn, RED)
        assert Output(reason).blocks == [(number, 3)]
    reason, notice, turn = stop(turn, RED)
    assert (reason, turn.is_open, turn.reported_red) == (None, False, GAVE_UP.reported_red)
    assert Output(notice).gave_up_after == 3


@pytest.mark.parametrize(
    ("turn", "result", "last_message", "told"),
    [
        (GAVE_UP, RED, "", phrase("left-earlier")),
        (FRESH, RED, "Done.\n**Waiting on you:** go on?", phrase("waiting-on-the-user")),
        (
            FRESH,
            review(red=[FAILING], is_from_interrupted_turn=True),
            "",
            phrase("interrupted-turn"),
        ),
        (FRESH._replace(settings=Settings(mode=Mode.WARN)), RED, "", phrase("warn-mode")),
        (FRESH, review(unverified=[TIMED_OUT]), "", "not verified: it timed out"),
        (FRESH, review(for_review=[SKIPPED]), "", "test_a is skipped"),
        (FRESH, review(notices=[FLAKY]), "", "Gate: test_a is flaky"),
    ],
)
def test_told_with_no_block_and_nothing_more_given_up(turn, result, last_message, told):
    reason, notice, following = stop(turn, result, last_message)
    assert (reason, following._replace(told=())) == (None, turn._replace(is_open=False))
    assert told in notice


def test_weakening_blocks_once_and_is_then_told():
    reason, _, turn = stop(FRESH, review(weakened=[SKIPPED]), "Waiting on you: only red may wait")
    assert phrase("weakening-block") in reason
    reason, notice, _ = stop(turn, review(weakened=[SKIPPED._replace(line=9)]))
    assert (reason, "test_a is skipped" in notice) == (None, True)


def test_a_finding_is_forgotten_only_once_its_file_was_checked_without_it():
    assert stop(GAVE_UP, review())[2].reported_red == GAVE_UP.reported_red
    assert stop(GAVE_UP, review(rechecked={FAILING.path}))[2].reported_red == ()
    assert Output(stop(GAVE_UP, review(red=[FAILING, FAILING]))[0]).blocks == [(1, 3)]


def test_coverage_blocks_once_a_prompt_and_is_never_given_up():
    uncovered = Finding("coverage", "a.py", 3, "uncovered", "5 statements", "Test them.")
    reason, _, turn = stop(FRESH, review(red=[uncovered]))
    assert "5 statements" in reason
    reason, _, turn = stop(turn, review(red=[FAILING, uncovered]))
    assert ("test_a" in reason, "5 statements" in reason) == (True, False)
    reason, notice, turn = stop(turn, review(red=[uncovered._replace(path="b.py")]))
    assert (reason, "5 statements" in notice, turn.reported_red) == (None, True, ())


def test_a_notice_comes_again_only_when_it_changes_or_the_turn_is_not_green():
    flaky = review(notices=[FLAKY], for_review=[SKIPPED])
    _, _, turn = stop(FRESH, flaky)
    assert stop(turn, flaky)[1] is None
    later = stop(turn, review())[2]._replace(id="a later prompt")
    notice = stop(later, flaky)[1]
    assert ("is flaky" in notice, "is skipped" in notice) == (False, True)
    assert (
        stop(later, review(notices=[FLAKY._replace(message="test_b is flaky")]))[1]
        == "Gate: test_b is flaky"
    )
    assert "is flaky" in stop(later._replace(pause=Mode.WARN), flaky)[1]
    assert "is flaky" in stop(later, review(notices=[FLAKY], unverified=[TIMED_OUT]))[1]


def test_the_red_of_others_is_told_and_blocks_no_later_turn():
    reason, notice, turn = stop(FRESH, review(of_others=[FAILING]))
    assert (reason, phrase("red-of-others") in notice, stop(turn, RED)[0]) == (None, True, None)
