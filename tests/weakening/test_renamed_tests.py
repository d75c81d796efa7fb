"""Renaming a test hides no edit to it."""

import re

import pytest

from tests.weakening.test_tests import (
    BREAK,
    CHECK,
    IMPORTS,
    NO_REFUND,
    REFUND,
    SHOP,
    SOURCE,
    TABLE,
    TESTS,
    TOTAL,
    body,
    judge,
    table,
)

ZERO = "assert total(0, 0) == 0"
EDITS = {
    "one assertion fewer": (body(ZERO, CHECK), body(ZERO)),
    "no assertion left": (TOTAL, body("total(2, 45)")),
    "one case fewer": (TABLE, table("(0, 0, 0)")),
}
RENAMED_FUNCTION = "def total", "def sum_total"


def kinds(replies):
    """Reduce each reply to the rules that block, and those that are only told, proof's aside."""
    return {
        name: tuple(re.findall(r"(?m)^\S+ (?!any-result)([\w-]+):", part) for part in reply)
        for name, reply in replies.items()
    }


def renamed(tests):
    return tests.replace("test_total", "test_sum")


def calling_the_new_name(tests):
    return re.sub(r"\btotal\b", "sum_total", IMPORTS + tests)


def plain_and_renamed(real_turn, edits, **options):
    cases = {(name, "plain"): (old, new) for name, (old, new) in edits.items()}
    cases |= {(name, "renamed"): (old, renamed(new)) for name, (old, new) in edits.items()}
    replies = kinds(judge(real_turn, cases, **options))
    return [{name: replies[name, way] for name in edits} for way in ("plain", "renamed")]


@pytest.mark.parametrize(
    ("options", "reply"),
    [
        ({"edit": BREAK}, ([], ["changed-with-its-test"])),
        ({"source": SOURCE.replace(*BREAK)}, (["expectation-changed"], [])),
    ],
    ids=["source broken in the turn", "source broken before"],
)
def test_a_rename_of_the_test_changes_no_reply(real_turn, options, reply):
    plain, after_a_rename = plain_and_renamed(real_turn, EDITS, **options)
    assert plain["one assertion fewer"] == reply
    assert after_a_rename == plain


def test_a_passing_test_is_told_as_deleted_if_a_new_name_has_only_a_part_of_it(real_turn):
    plain, after_a_rename = plain_and_renamed(real_turn, EDITS)
    assert plain["one assertion fewer"] == ([], [])
    assert after_a_rename == plain | {"one assertion fewer": ([], ["test-deleted"])}


def test_the_same_holds_where_the_function_is_renamed_too(real_turn):
    edits = EDITS | {
        "nothing else": (TOTAL, TOTAL),
        "one assertion more": (TOTAL, body(CHECK, ZERO)),
        "another bound": (TOTAL, body("assert total(2, 45) > 7")),
    }
    edits = {name: (old, calling_the_new_name(new)) for name, (old, new) in edits.items()}
    plain, after_a_rename = plain_and_renamed(real_turn, edits, edit=RENAMED_FUNCTION)
    assert plain["no assertion left"] == (["cannot-fail"], [])
    assert plain["another bound"] == ([], ["changed-with-its-test"])
    assert plain["nothing else"] == plain["one assertion more"] == ([], [])
    assert after_a_rename == plain | {"one assertion fewer": ([], ["test-deleted"])}


def test_a_test_that_is_gone_is_told_if_its_function_was_only_renamed(real_turn):
    cases = {
        "deleted": (TOTAL + REFUND, calling_the_new_name(REFUND)),
        "emptied": (TOTAL, calling_the_new_name(renamed(body("pass")))),
    }
    replies = kinds(judge(real_turn, cases, edit=RENAMED_FUNCTION))
    assert replies == dict.fromkeys(cases, ([], ["test-deleted"]))


def test_one_feature_may_go_with_its_test_while_another_comes(real_turn):
    source = NO_REFUND + "def tax(amount):\n    return amount // 10\n"
    tests = f"from shop import tax, total\n{TOTAL}def test_tax():\n    assert tax(70) == 7\n"
    replies = kinds(judge(real_turn, {"swap": (TOTAL + REFUND, {SHOP: source, TESTS: tests})}))
    assert replies == {"swap": ([], [])}


def test_no_other_test_stands_in_for_a_failing_one_that_was_hidden(real_turn):
    failing = body(ZERO, CHECK)
    smaller = renamed(body(ZERO))
    cases = {
        "another is renamed": (failing + smaller, smaller.replace("test_sum", "test_zero")),
        "another is moved": (failing + smaller, {TESTS: None, "tests/case/test_b.py": smaller}),
        "it is still written": (failing, failing.replace("test_", "_test_") + smaller),
    }
    assert kinds(judge(real_turn, cases, edit=BREAK)) == {
        "another is renamed": (["test-deleted"], []),
        "another is moved": (["test-deleted"], []),
        "it is still written": (["test-not-run"], []),
    }
