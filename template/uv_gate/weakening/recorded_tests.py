"""Tests that the gate has seen run, and that no longer do, though no earlier form shows that.

The source may have turned a `skipif` on, or the test may have been written in this very turn.
"""

from collections.abc import Iterator

from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change
from uv_gate.testrun import history
from uv_gate.testrun.report import Outcome
from uv_gate.weakening.changed_files import ChangedFiles
from uv_gate.weakening.outcomes import (
    Outcomes,
    OutcomesByTest,
    by_test,
    cases_that_ran,
    collection_outcome,
)
from uv_gate.weakening.test_changes import TestChange


def no_longer_run(
    project: PreparedProject, files: ChangedFiles, earlier: OutcomesByTest, today: OutcomesByTest
) -> Iterator[TestChange]:
    """A test that ran in `earlier` is left to the comparison with its earlier form."""
    for test, cases in by_test(_recorded_outcomes(project, files.change)).items():
        if not test.name or not cases_that_ran(cases):
            continue
        if cases_that_ran(earlier.get(test, {})) or cases_that_ran(today.get(test, {})):
            continue
        outcome = min(today.get(test, {}).values(), default=collection_outcome(today, test))
        if outcome is Outcome.FAILED:
            continue  # Its file does not load today, which is red anyway.
        if outcome:
            what = f"is now {outcome}"
        elif test.name in files.new.definitions(test.path):
            what = "is no longer run"
        else:
            continue
        has_failed = Outcome.FAILED in cases.values()
        if has_failed:
            what += ", after it failed"
        yield TestChange("test-not-run", test.path, test.name, what, blocks=has_failed)


def _recorded_outcomes(project: PreparedProject, change: Change) -> Outcomes:
    """Return the outcomes at the start of the turn, and the failures since."""
    start = history.recorded(project, change.before)
    outcomes = dict(start.outcomes) if start else {}
    if change.since:
        outcomes |= dict.fromkeys(history.failed_since(project, change.since), Outcome.FAILED)
    return outcomes
