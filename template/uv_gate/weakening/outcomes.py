"""Questions about the outcomes of one run of the tests."""

from collections.abc import Mapping

from uv_gate.base.node_id import NodeId
from uv_gate.testrun.report import Outcome

Outcomes = dict[NodeId, Outcome]
Cases = dict[NodeId, Outcomes]
"""For each test function, the outcome of each of its cases."""
RAN = (Outcome.PASSED, Outcome.FAILED)


def by_function(outcomes: Mapping[NodeId, Outcome]) -> Cases:
    found: Cases = {}
    for case, outcome in outcomes.items():
        found.setdefault(case.function, {})[case] = outcome
    return found


def has_run(cases: Outcomes) -> bool:
    return any(how in RAN for how in cases.values())


def is_open(run: Cases, test: NodeId) -> bool:
    """It is red, or a quick look has not got to it. Either way, it is too early to judge it."""
    outcomes = {*run.get(test, {}).values(), of_its_file(run, test)}
    return not outcomes.isdisjoint([Outcome.FAILED, Outcome.NOT_RUN])


def of_its_file(run: Cases, test: NodeId) -> Outcome | None:
    """The outcome of a file or folder that failed, or was skipped, while being collected."""
    parts = test.path.split("/")
    places = (NodeId("/".join(parts[: count + 1])) for count in range(len(parts)))
    return next((run[place][place] for place in places if place in run), None)


def newly_idle(was: Outcomes, now: Outcomes) -> list[NodeId]:
    """The cases of a test that ran before and are now passed over, under any name."""
    ran = [case for case, how in was.items() if how in RAN]
    if stopped := [case for case in ran if case in now and now[case] not in RAN]:
        return stopped
    running = sum(how in RAN for how in now.values())
    has_more_idle = len(now) - running > len(was) - len(ran)
    if has_more_idle and running < len(ran):
        return [case for case in ran if case not in now]
    return []
