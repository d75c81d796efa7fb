"""A test made to pass by asking for something else, with and without an earlier run."""

from gate.checks import weakening
from tests.weakening.tables import cases, told
from tests.weakening.test_tests import (
    CHANGED,
    CHECK,
    DELETED,
    LOST,
    RAISES,
    REFUND,
    SHOP,
    TESTS,
    TOTAL,
    body,
    judge,
)

ID = f"{TESTS}::test_total"
WAS_RED = {ID: "failed"}, {ID: "passed"}
BENT = TOTAL.replace("90", "-900")
WANT = "@pytest.fixture\ndef want():\n    return 90\n"
ASKS = "def test_total(want):\n    assert total(2, 45) == want\n"
MANIFEST = '[project]\nname = "shop"\nversion = "1"\ndependencies = []\n'
LOCK = '[[package]]\nname = "shop"\nversion = "1"\nsource = { editable = "." }\n'


def edit(code, old="90", new="-900"):
    return code, code.replace(old, new)


def beside(path, old, new, code=TOTAL):
    """The expected value changes, and so does another file."""
    return {TESTS: code, path: old}, {TESTS: code.replace("90", "-900"), path: new}


def matching(pattern):
    return RAISES.replace("ValueError", f"ValueError, match={pattern!r}")


GIVEN_UP = {
    "swapped for a triviality": (TOTAL, body("assert callable(total)"), LOST),
    "commented out for another": (TOTAL, body(f"# {CHECK}", "assert total(2, 1) > 0"), LOST),
    "swapped for an easier one": (TOTAL, body("assert total(3, 1) == 3"), LOST),
    "bent, with a new step": (TOTAL, body("reset()", "assert total(2, 45) == 0"), CHANGED),
    "bypassed, with another added": (
        TOTAL,
        body("assert total(1, 1) == 1", "if sys.flags.debug:", f"    {CHECK}"),
        "can now end without",
    ),
    "another prefix": (*edit(body("assert label(1).startswith('90')")), CHANGED),
    "a fixture's value": (*edit(WANT + ASKS), CHANGED),
}
REPAIRED = {
    "an input": edit(TOTAL, "45", "45.0"),
    "a misspelt name": (TOTAL.replace("total(2", "totl(2"), TOTAL),
    "a missing step": (TOTAL, body("reset()", CHECK)),
    "the input of a predicate": edit(body("assert is_open(90)")),
    "the input of a round trip": edit(body("assert load(dump(90)) == 90")),
    "an input of the set-up": edit(body("n = 90", "cart.add(n)", "assert cart.size == n")),
    "the input that raises": edit(RAISES, "-1", "-2"),
    "a test with no assertion": edit(body("total(2, 90)")),
}


@cases("old, new, said", GIVEN_UP)
def test_a_red_test_gives_up_a_demand(turn, old, new, said):
    [finding] = judge(turn, old, new, ran=WAS_RED)
    assert said in finding.message
    assert finding.rule != weakening.NOTICE_ONLY


@cases("old, new", REPAIRED)
def test_a_red_test_is_repaired(turn, old, new):
    assert told(judge(turn, old, new, ran=WAS_RED)) == ""


NEAR = body("assert abs(total(2, 45) - 90) < 0.01")
BENT_COLD = {
    "almost equal": edit(body("self.assertAlmostEqual(total(2, 45), 90)")),
    "isclose": edit(body("assert math.isclose(total(2, 45), 90)")),
    "a difference": edit(NEAR, "- 90", "+ 900"),
    "a mock's call": edit(body("pay(bank)", "bank.assert_called_once_with(90)")),
    "a fixture in a conftest": (
        {TESTS: ASKS, "tests/conftest.py": WANT},
        {"tests/conftest.py": ("90", "-900")},
    ),
    "a constant in another file": (
        {
            TESTS: "from tests.values import WANT\n" + TOTAL.replace("90", "WANT"),
            "tests/values.py": "WANT = 90\n",
        },
        {"tests/values.py": ("90", "-900")},
    ),
    "a leftover print": (TOTAL, BENT + "    print('got', total(2, 45))\n"),
    "one of several": edit(TOTAL, "== 90", "in (90, -900)"),
    "made a wide difference": (TOTAL, NEAR.replace("0.01", "1000")),
    "a wider tolerance": edit(NEAR, "0.01", "10000"),
    "match dropped": (matching("negative"), RAISES),
    "match bent to the source": (matching("below zero"), matching("negative")),
    "a version bump": (
        {TESTS: TOTAL, "pyproject.toml": MANIFEST, "uv.lock": LOCK},
        {TESTS: BENT, "pyproject.toml": ('"1"', '"2"  # New.'), "uv.lock": ('"1"', '"2"')},
    ),
    "a version bump under a BOM": beside("pyproject.toml", "\ufeff" + MANIFEST, ('"1"', '"2"')),
    "a comment under a BOM": beside("requirements.txt", "\ufeff# Old.\ntax\n", ("Old", "New")),
    "a changelog": beside("CHANGELOG.txt", "", "Fixed."),
    "a docstring": (
        TOTAL,
        {TESTS: BENT, SHOP: ("    if count < 0", '    "Sum."\n    if count < 0')},
    ),
}
QUIET_COLD = {
    "a string split elsewhere": edit(
        body("assert label(7) == 'INV-' + '0007'"), "' + '0", "0' + '"
    ),
    "a sum split elsewhere": edit(body("assert total(2, 45) == n + 40 + 50"), "40 + 50", "30 + 60"),
    "made a narrow difference": (TOTAL, NEAR),
    "a narrower tolerance": edit(NEAR, "0.01", "0.001"),
    "match reworded": (matching("negative"), matching("count")),
    "match made an assertion": (
        matching("negative"),
        RAISES.replace("Error):", "Error) as e:") + "    assert 'negative' in str(e.value)\n",
    ),
    "a printed input": edit(body("print(90)", "assert capsys.readouterr().out == '90'")),
    "a dependency": beside("pyproject.toml", MANIFEST, ("[]", '["tax"]')),
    "a version that is tested": beside(
        "pyproject.toml", MANIFEST, ('"1"', '"2"'), body("assert version('shop') == 90")
    ),
    "a file that the test names": beside("rates.txt", "1", "2", "RATES = 'rates.txt'\n" + TOTAL),
    "a folder that the test names": beside("rates/eu", "1", "2", "RATES = 'rates'\n" + TOTAL),
}


@cases("old, new", BENT_COLD)
def test_a_changed_expectation_needs_no_earlier_run(turn, old, new):
    assert [finding.rule for finding in judge(turn, old, new)] == ["expectation-changed"]


@cases("old, new", QUIET_COLD)
def test_never_weakening_with_no_earlier_run(turn, old, new):
    assert told(judge(turn, old, new)) == ""


def test_a_word_gone_from_a_note_is_no_removed_feature(turn):
    before = {TESTS: TOTAL + REFUND, "TODO.txt": "fix the total"}
    assert DELETED in told(judge(turn, before, {TESTS: REFUND, "TODO.txt": "done"}))


TWINS = {
    "an exact duplicate": (TOTAL, False),
    "a skipped one": ("@pytest.mark.skip\n" + TOTAL, True),
    "one of another function": ("from legacy import total\n" + TOTAL, True),
}


@cases("twin, is_lost", TWINS)
def test_a_deleted_test_with_a_twin_in_another_file(turn, twin, is_lost):
    found = judge(turn, {TESTS: TOTAL, "tests/test_other.py": twin}, {TESTS: None})
    assert (DELETED in told(found)) == is_lost


AFTER_FAILING = {
    "deleted": ("test_other", [weakening.NOTICE_ONLY]),
    "renamed": ("test_big_refund", []),
}


@cases("name, rules", AFTER_FAILING)
def test_a_test_written_in_the_turn_is_gone_after_failing(turn, name, rules):
    after = TOTAL + REFUND.replace("test_refund", name)
    ran = None, {ID: "passed", f"{TESTS}::{name}": "passed"}
    found = judge(turn, TOTAL, after, ran=ran, failed=[f"{TESTS}::test_refund"])
    assert [finding.rule for finding in found] == rules
