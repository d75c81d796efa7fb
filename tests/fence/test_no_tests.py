"""Where the user forbade the tests, the gate runs none of the project's code, and says so."""

import pytest

from tests.support.project import TOTALS, WRONG
from tests.wording.codes import phrase

FORBIDDEN = "Done. You asked me to leave the database alone.\n**gate:no-tests**"


def test_no_test_runs_and_the_next_change_is_tested(project, runs):
    project.configure(extra_checks=["python -c \"open('ran', 'w')\""])
    chat = project.conversation()
    chat.prompt()
    project.write(TOTALS, WRONG)
    said = chat.stop(FORBIDDEN).notice
    assert list(said.not_verified) == ["extra", "tests"]
    assert "`gate:no-tests`" in said
    assert not runs.count
    assert not (project / "ran").exists()
    chat.prompt()
    project.append(TOTALS, "\n\nLATER = 1\n")
    assert (
        "test_discount" in chat.stop("Fixed, without gate:no-tests.\nNot tested: on Windows.").block
    )


def test_the_user_can_say_it_in_the_prompt(project, runs):
    chat = project.conversation("copilot")
    chat.prompt("Change the discount. gate:no-tests")
    project.write(TOTALS, WRONG)
    assert list(chat.stop().notice.not_verified) == ["tests"]
    assert not runs.count


@pytest.mark.slow
def test_lint_still_blocks(project):
    chat = project.conversation()
    chat.prompt()
    project.append(TOTALS, "\n\nLATER = nowhere\n")
    assert "F821" in chat.stop(FORBIDDEN).block


@pytest.mark.slow
def test_as_a_way_out_of_a_block_it_tells_of_the_failure(project):
    chat = project.conversation()
    chat.prompt()
    project.write(TOTALS, WRONG)
    assert chat.stop().block
    assert phrase("failed-at-last-run", 1) in chat.stop(FORBIDDEN).notice
