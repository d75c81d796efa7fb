"""A green turn takes what it mended out of the debt file."""

import json

import pytest

from tests.support.project import RIGHT, TEST, TEST_TOTALS, TOTALS
from tests.wording.codes import phrase, values_in

DEBT = ".agents/gate-debt.json"
TYPO = "def old() -> object:\n    return undefined_name\n"
FAILING = "\n\ndef test_old() -> None:\n    assert line_total(1, 1) == 2\n"


@pytest.fixture
def indebted(project):
    project.configure(proof_seconds=0)
    project.write(TOTALS, f"{RIGHT}\n\n{TYPO}")
    project.write(TEST_TOTALS, TEST + FAILING)
    assert project.gate("baseline").returncode == 0
    project.commit()
    return project


def owed(project):
    files = json.loads(project.read(DEBT))["files"]
    return {path: [*entry["findings"]] for path, entry in files.items()}


def test_what_was_paid_stays_paid_without_the_cache(indebted, tmp_path):
    chat = indebted.conversation()
    chat.prompt()
    indebted.write(TOTALS, RIGHT)
    reply = chat.stop()
    assert reply.is_green
    assert reply.receipt.tests["debt"] == 1
    assert phrase("debt-fixed", 1, DEBT) in reply.receipt.passed
    assert owed(indebted) == {TEST_TOTALS: ["tests test_old"]}
    indebted.write(TOTALS, f"{RIGHT}\n\n{TYPO}")
    assert "undefined_name" in indebted.gate("check", XDG_CACHE_HOME=str(tmp_path)).stdout


def test_a_test_that_did_not_run_is_still_owed(indebted):
    indebted.configure(pytest_args=["-k", "not old"])
    before, chat = indebted.read(DEBT), indebted.conversation()
    chat.prompt()
    indebted.write("notes.txt", "A change")
    assert chat.stop().is_green
    assert indebted.read(DEBT) == before


def test_debt_follows_a_function_but_covers_no_copy(indebted):
    chat = indebted.conversation()
    chat.prompt()
    indebted.write("src/invoicing/legacy.py", TYPO)
    assert "legacy.py" in chat.stop().block
    indebted.write(TOTALS, RIGHT)
    assert chat.stop().is_green
    chat.prompt()
    indebted.replace(TOTALS, "return ", "return 2 if quantity == price else ")
    indebted.configure(skip=["weakening"])
    chat.prompt()
    indebted.write("notes.txt", "A change")
    assert phrase("debt-fixed", 1, DEBT) in chat.stop().receipt.passed
    assert owed(indebted) == {"src/invoicing/legacy.py": ["lint F821"]}
    indebted.configure(skip=[])
    assert values_in("debt-grew", indebted.gate("check").stdout) == []


@pytest.mark.slow
def test_a_test_in_debt_may_move_but_is_new_under_another_name(indebted):
    chat = indebted.conversation()
    chat.prompt()
    indebted.write(TEST_TOTALS, TEST)
    indebted.write("tests/test_legacy.py", f"from invoicing.totals import line_total\n{FAILING}")
    assert chat.stop().is_green
    chat.prompt()
    indebted.replace("tests/test_legacy.py", "test_old", "test_older")
    assert chat.stop().blocked_for == ["test_older"]
