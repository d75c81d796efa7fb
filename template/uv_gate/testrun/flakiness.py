"""Run tests that have newly failed again, to tell a fault in the code from chance or from ours."""

from typing import NamedTuple

from uv_gate.base import paths
from uv_gate.base.node_id import NodeId
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change
from uv_gate.testrun import launcher
from uv_gate.testrun.launcher import Request, Selection
from uv_gate.testrun.report import Outcome, Report


class Retried(NamedTuple):
    report: Report
    flaky: list[NodeId]
    is_unmeasured: bool = False
    """The tests fail only with coverage or the tracer on, so this run had neither."""


def has_rewritten_tests(project: PreparedProject, change: Change) -> bool:
    """A plugin for snapshots may write what it saw into the test, which then passes."""
    written = Change(change.after, project.checkout.refreshed().tree).paths
    return any(map(paths.is_test_code, written))


def passing_again(project: PreparedProject, tests: list[NodeId]) -> set[NodeId]:
    """Return the tests that pass in two more runs, so that one pass was no luck."""
    for _ in range(2):
        outcomes = launcher.run(project, Request(Selection.of(tests))).outcomes if tests else {}
        tests = [test for test in tests if outcomes.get(test) is Outcome.PASSED]
    return set(tests)


def retry(project: PreparedProject, request: Request, first: Report, red: list[NodeId]) -> Retried:
    """A test is flaky if it passes alone, and again in a second whole run."""
    alone = Selection.of(red)
    if not _all_pass(project, Request(alone), red):
        return Retried(first, flaky=[])
    is_measured = request.measures_coverage or request.trace is not None
    measured_alone = request._replace(selection=alone)
    fail_when_measured = is_measured and not _all_pass(project, measured_alone, red)
    second = launcher.run(project, Request() if fail_when_measured else request)
    if second.ending.is_timed_out:
        return Retried(first, flaky=[])
    if fail_when_measured or second.outcomes.keys() != first.outcomes.keys():
        return Retried(second, flaky=[], is_unmeasured=fail_when_measured)
    flaky = sorted(
        test
        for test in {*red, *second.failures}
        if Outcome.PASSED in (first.outcomes[test], second.outcomes[test])
    )
    failures = {test: failure for test, failure in second.failures.items() if test not in flaky}
    # If only flaky tests failed, the run counts as passed.
    code = 0 if second.failures and not failures else second.ending.code
    outcomes = second.outcomes | dict.fromkeys(flaky, Outcome.PASSED)
    ending = second.ending._replace(code=code)
    return Retried(second._replace(ending=ending, outcomes=outcomes, failures=failures), flaky)


def _all_pass(project: PreparedProject, request: Request, tests: list[NodeId]) -> bool:
    outcomes = launcher.run(project, request).outcomes
    return all(outcomes.get(test) is Outcome.PASSED for test in tests)
