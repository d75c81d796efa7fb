"""Where a change edits old code and adds tests, one of them should fail on the earlier source."""

import posixpath
import re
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

_ACTS_THROUGH_THE_ENVIRONMENT = re.compile(r"\.(c|cc|cpp|h|hpp|pyx|pxd|rs|f|f90|lock)$")
"""No copy can show the earlier state of such a file."""


def find(
    projects: Sequence[PreparedProject], change: Change, changed: Sequence[ChangedFunction]
) -> Iterator[Finding]:
    edits = diff.of(change)
    edited = _old_code_edited(projects, change, changed)
    written = {function.node_id for function in edits.functions}
    tests = {project: _passing(project, change, written) for project in projects}
    added = sorted({test.function for own in tests.values() for test in own} & edits.new_tests)
    if not edited or not added or any(map(_ACTS_THROUGH_THE_ENVIRONMENT.search, change.paths)):
        return
    reports = {p: _run(p, change, own, edited) for p, own in tests.items() if own}
    if any(report.ending.is_timed_out for report in reports.values()):
        raise TimedOutError
    names = some([test.last_name for test in added], most=2)
    if reached := _only_fenced_from(list(reports.values())):
        yield findings.not_checked(f"{names} on the earlier source ({reached})")
    elif all(_all_pass(report, tests[project], edited) for project, report in reports.items()):
        verb = "passes" if len(added) == 1 else "pass"
        yield findings.unproven(added[0].path, 0, f"{names} {verb} without the change")


def _old_code_edited(
    projects: Sequence[PreparedProject], change: Change, changed: Sequence[ChangedFunction]
) -> set[str]:
    with_values = diff.of(change).with_values_changed
    found = {p for p in with_values for each in projects if targets.is_shipped(each, change, p)}
    return found | {function.path for function in changed if function.earlier}


def _only_fenced_from(reports: list[Report]) -> str:
    """What the tests reached for, if no test failed for another reason."""
    failures = (each for r in reports for each in (*r.failures.values(), r.abort) if each)
    reached = sorted({failure.fenced_from for failure in failures})
    return some(reached) if all(reached) else ""


def _passing(project: PreparedProject, change: Change, written: set[NodeId]) -> list[NodeId]:
    """The cases of the tests that the change added or edited."""
    run = history.recorded(project, change.after) or history.Run({})
    return [t for t, how in run.outcomes.items() if how is Outcome.PASSED and t.function in written]


def _run(project: PreparedProject, change: Change, tests: list[NodeId], edited: set[str]) -> Report:
    with_tests = {test.path for test in tests}
    source = [
        path
        for path in change.paths
        if not paths.is_test_code(path) and posixpath.basename(path) not in paths.TOOL_CONFIGS
        if path in edited or path not in with_tests
    ]
    homes = [runner.module_of(path, change.after)[1] for path in edited]
    request = Request(Selection.of(tests), import_first=runner.import_folders(project, homes))
    return copies.run(project, change, copies.as_before(change, source), request)


def _all_pass(report: Report, tests: list[NodeId], edited: set[str]) -> bool:
    """It shows nothing unless they have loaded the earlier source from the copy."""
    has_passed = all(report.outcomes.get(test) is Outcome.PASSED for test in tests)
    return has_passed and not edited.isdisjoint(report.read)
