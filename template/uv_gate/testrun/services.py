"""Tell a service that is down from a turn that broke the way to it."""

import re
from contextlib import suppress

from uv_gate.base.errors import NotVerifiedError
from uv_gate.base.finding import Lack
from uv_gate.base.node_id import NodeId
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change
from uv_gate.testrun import copies
from uv_gate.testrun.report import Failure, Outcome, Report

_MOST_TRIED = 30


def with_the_turns_faults_red(project: PreparedProject, change: Change, report: Report) -> Report:
    """Make a test that got no answer red, if it passes without one on the earlier files.

    Say the code no longer catches a refusal, has lost a mock, or names another port.
    """
    down = {
        test: failure.cause.name
        for test, failure in report.failures.items()
        if failure.cause and failure.cause.lack is Lack.SERVICE
    }
    old = [test for test in down if _was_there(change, test)]
    if not old or not change.paths:
        return report
    moved = {address for address in set(down.values()) if _was_moved(change, address)}
    passed = _passed_before(project, change, [test for test in old if down[test] not in moved])
    failures = dict(report.failures)
    for test in old:
        if test in passed or down[test] in moved:
            line, error, _ = failures[test]
            message = f"{error}\nBefore this change, the test did not need {down[test]}."
            failures[test] = Failure(line, message)
    return report._replace(failures=failures)


def _was_there(change: Change, test: NodeId) -> bool:
    if test.path not in change.paths:
        return True
    earlier = change.before.read(test.path)
    return test.path in change.before.files and test.last_name.encode() in earlier


def _was_moved(change: Change, address: str) -> bool:
    """Tell whether the change put this port into a line in place of another."""
    port = address.rpartition(":")[2]
    if not port.isdigit():
        return False
    change.after.fetch(change.paths)
    with_the_port = [path for path in change.paths if port.encode() in change.after.read(path)]
    for path in with_the_port:
        before = change.before.lines(path)
        for line in set(change.after.lines(path)).difference(before):
            parts = re.split(rf"\b{port}\b", line)
            with_another = re.compile(r"\d+".join(map(re.escape, parts)))
            if len(parts) > 1 and any(map(with_another.fullmatch, before)):
                return True
    return False


def _passed_before(project: PreparedProject, change: Change, tests: list[NodeId]) -> set[str]:
    """Return the tests that pass on the earlier code, and their files. Of many, a sample is run."""
    step = len(tests) // _MOST_TRIED + 1
    if sample := tests[::step]:
        with suppress(NotVerifiedError):
            contents = copies.as_before(change, change.paths)
            outcomes = copies.run_tests(project, change, sample, contents).outcomes
            passed = {test for test, outcome in outcomes.items() if outcome is Outcome.PASSED}
            return {*passed, *(test.path for test in passed)}
    return set()
