"""Where a change edits old code and adds tests, one of them should fail on the earlier source."""

import posixpath
from collections.abc import Iterator, Sequence

from uv_gate.base import paths
from uv_gate.base.errors import TimedOutError
from uv_gate.base.finding import Finding
from uv_gate.base.node_id import NodeId
from uv_gate.base.wording import some
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change
from uv_gate.mutation import findings, runner, targets
from uv_gate.source import diff
from uv_gate.source.diff import ChangedFunction
from uv_gate.testrun import copies, history
from uv_gate.testrun.launcher import Request, Selection
from uv_gate.testrun.report import Outcome, Report
from uv_gate.weakening.source_changes import COMPILED_SOURCE

_ACTS_THROUGH_THE_ENVIRONMENT = (*COMPILED_SOURCE, ".lock")
"""No copy can show the earlier state of such a file."""


def run_new_tests(
    projects: Sequence[PreparedProject], change: Change, changed: Sequence[ChangedFunction]
) -> Iterator[Finding]:
    if any(path.endswith(_ACTS_THROUGH_THE_ENVIRONMENT) for path in change.paths):
        return
    edited = _files_with_edited_code(projects, change, changed)
    tests_of = {project: _passing_written_tests(project, change) for project in projects}
    written = {test.function for tests in tests_of.values() for test in tests}
    new_tests = sorted(written & diff.of(change).new_tests)
    if not edited or not new_tests:
        return
    reports = {
        project: _run(project, change, tests, edited)
        for project, tests in tests_of.items()
        if tests
    }
    if any(report.ending.is_timed_out for report in reports.values()):
        raise TimedOutError
    names = some([test.last_name for test in new_tests], most=2)
    if fenced_from := _only_fenced_from(list(reports.values())):
        yield findings.not_checked(f"{names} on the earlier source ({fenced_from})")
    elif all(_all_pass(report, tests_of[project], edited) for project, report in reports.items()):
        verb = "passes" if len(new_tests) == 1 else "pass"
        yield findings.unproven(new_tests[0].path, 0, f"{names} {verb} without the change")


def _files_with_edited_code(
    projects: Sequence[PreparedProject], change: Change, changed: Sequence[ChangedFunction]
) -> set[str]:
    """Return the shipped files in which a function or a constant changed. New ones do not count."""
    with_constants = targets.shipped(projects, change, diff.of(change).with_values_changed)
    return with_constants | {function.path for function in changed if function.earlier}


def _only_fenced_from(reports: list[Report]) -> str:
    """Return what the tests reached for, unless a test failed for another reason."""
    failures = [failure for report in reports for failure in report.failures.values()]
    failures += [report.abort for report in reports if report.abort]
    reached = sorted({failure.fenced_from for failure in failures})
    return some(reached) if all(reached) else ""


def _passing_written_tests(project: PreparedProject, change: Change) -> list[NodeId]:
    """Return the passing cases of the tests that the change added or edited."""
    written = {function.node_id for function in diff.of(change).functions}
    run = history.recorded(project, change.after) or history.Run({})
    return [
        case
        for case, outcome in run.outcomes.items()
        if outcome is Outcome.PASSED and case.function in written
    ]


def _run(project: PreparedProject, change: Change, tests: list[NodeId], edited: set[str]) -> Report:
    with_tests = {test.path for test in tests}
    source = [
        path
        for path in change.paths
        if not paths.is_test_code(path) and posixpath.basename(path) not in paths.TOOL_CONFIGS
        if path in edited or path not in with_tests
    ]
    modules = [runner.module_of(path, change.after) for path in edited]
    request = Request(Selection.of(tests), import_first=runner.import_folders(project, modules))
    return copies.run(project, change, copies.as_before(change, source), request)


def _all_pass(report: Report, tests: list[NodeId], edited: set[str]) -> bool:
    """A pass shows nothing unless the tests have loaded the earlier source from the copy."""
    has_passed = all(report.outcomes.get(test) is Outcome.PASSED for test in tests)
    return has_passed and not edited.isdisjoint(report.read)
