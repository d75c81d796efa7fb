"""Questions about the outcomes of one run of the tests.

A *case* is one run of a test function, such as `test_a[1]`. A plain test has a single case.
"""

from collections.abc import Mapping

from uv_gate.base.node_id import NodeId
from uv_gate.testrun.report import Outcome

Outcomes = dict[NodeId, Outcome]
OutcomesByTest = dict[NodeId, Outcomes]
"""This gives each test function the outcomes of its cases."""


def by_test(outcomes: Mapping[NodeId, Outcome]) -> OutcomesByTest:
    grouped: OutcomesByTest = {}
    for case, outcome in outcomes.items():
        grouped.setdefault(case.function, {})[case] = outcome
    return grouped


def cases_that_ran(outcomes: Outcomes) -> set[NodeId]:
    """Return the cases that were neither skipped, nor xfailed, nor left out."""
    return {case for case, how in outcomes.items() if how in (Outcome.PASSED, Outcome.FAILED)}


def is_unsettled(run: OutcomesByTest, test: NodeId) -> bool:
    """It is too early to judge a test that is red, or that a quick look has not got to."""
    outcomes = {*run.get(test, {}).values(), collection_outcome(run, test)}
    return not outcomes.isdisjoint([Outcome.FAILED, Outcome.NOT_RUN])


def collection_outcome(run: OutcomesByTest, test: NodeId) -> Outcome | None:
    """Return the outcome of the test's file or folder, if that failed to load or was skipped."""
    parts = test.path.split("/")
    for count in range(1, len(parts) + 1):
        place = NodeId("/".join(parts[:count]))
        if place in run:
            return run[place][place]
    return None


def newly_skipped(before: Outcomes, after: Outcomes) -> set[NodeId]:
    """Return the cases of a test that ran before, and are now skipped or xfailed."""
    ran_before, ran_after = cases_that_ran(before), cases_that_ran(after)
    skipped_before, skipped_after = before.keys() - ran_before, after.keys() - ran_after
    if same_name := ran_before & skipped_after:
        return same_name
    # A case may have been renamed as well as skipped. Then only the counts show it.
    if len(skipped_after) > len(skipped_before) and len(ran_after) < len(ran_before):
        return ran_before - after.keys()
    return set()
