"""Run the tests as they were before the change, on today's source, in a copy of the checkout."""

import ast
import re
from collections.abc import Iterable
from typing import NamedTuple

from uv_gate.base import paths
from uv_gate.base.errors import NotVerifiedError
from uv_gate.base.node_id import NodeId
from uv_gate.envs.prepared import PreparedProject
from uv_gate.source import syntax
from uv_gate.testrun import copies, probing
from uv_gate.testrun.copying import Contents
from uv_gate.testrun.report import OUTSIDE, Outcome, Report
from uv_gate.weakening.changed_files import ChangedFiles
from uv_gate.weakening.failures import Failure, statement_at
from uv_gate.weakening.outcomes import OutcomesByTest, by_test

_REVIEW = "Review the changes to the tests yourself."
_UNBOUND_NAME = re.compile(r"(?:NameError: name|fixture) '(\w+)'")
_EXIT_CODES_OF_A_FINISHED_RUN = (0, 1, 5)


class EarlierRun(NamedTuple):
    outcomes: OutcomesByTest
    failures: dict[NodeId, Failure]
    """This gives each case that failed its reason."""
    fenced: dict[NodeId, str]
    """This gives each test that the fence stopped what it reached for. It has no outcome."""

    def failures_of(self, cases: Iterable[NodeId]) -> dict[NodeId, Failure]:
        return {case: self.failures[case] for case in sorted(self.failures.keys() & cases)}

    def failures_of_test(self, test: NodeId) -> list[Failure]:
        return list(self.failures_of(self.outcomes[test]).values())


def run(
    project: PreparedProject, files: ChangedFiles, wanted: set[str], configs: list[str]
) -> EarlierRun:
    """Run the `wanted` files or tests, with the tests' files and these `configs` put back."""
    if not wanted:
        return EarlierRun({}, {}, {})
    contents = copies.as_before(files.change, [*files.of_tests, *configs])
    report = copies.run_tests(project, files.change, wanted, contents)
    unloaded = _unloaded_places(report)
    if unloaded or not (report.is_finished or _ended_at_the_fence(report)):
        # One renamed import must not hide all the tests of a file, so load what can be loaded.
        for path in files.old.files.intersection([*contents, *unloaded]):
            contents[path] = probing.rewritten(files.old.tree.read(path), _guard_each_statement)
        report = copies.run_tests(project, files.change, wanted, contents)
    fenced = _fenced_tests(files, wanted, report)
    if _ended_at_the_fence(report):
        return EarlierRun({}, {}, fenced)
    require_finished(report)
    if folders := _unloaded_places(report) - files.old.tree.files.keys():
        raise NotVerifiedError(f"the earlier tests in {min(folders)} did not load. {_REVIEW}")

    outcomes = by_test(report.collected)
    failures = _failures(files, report, contents)
    for test in {test for path in unloaded for test in files.old.tests(path)} - outcomes.keys():
        if error := _loading_error(test, report):
            outcomes[test] = {test: Outcome.FAILED}
            failures[test] = Failure(error)
    tests = {test: cases for test, cases in outcomes.items() if test.name and test not in fenced}
    return EarlierRun(tests, failures, fenced)


def require_finished(report: Report) -> None:
    if report.abort or report.ending.code not in _EXIT_CODES_OF_A_FINISHED_RUN:
        raise NotVerifiedError(
            f"the earlier tests could not run in a copy of the checkout. {_REVIEW}\n"
            + report.ending.said[-300:]
        )


def _unloaded_places(report: Report) -> set[str]:
    """Return the files and folders that pytest failed to collect, the fence's doing aside."""
    return {
        place
        for place, failure in report.failures.items()
        if not place.name and not failure.fenced_from
    }


def _ended_at_the_fence(report: Report) -> bool:
    return bool(report.abort and report.abort.fenced_from)


def _fenced_tests(files: ChangedFiles, wanted: set[str], report: Report) -> dict[NodeId, str]:
    failures = dict(report.failures)
    unfinished = {test for path in wanted for test in files.old.tests(path)}
    if report.abort:
        failures[OUTSIDE] = report.abort  # No outcome of such a run is used.
    else:
        unfinished -= {case.function for case in report.outcomes}
    fenced: dict[NodeId, str] = {}
    for place, failure in failures.items():
        if not failure.fenced_from:
            continue
        if place.name:
            stopped = [place.function]
        else:
            stopped = [test for test in unfinished if paths.is_within(test.path, place)]
        fenced |= dict.fromkeys(stopped, failure.fenced_from)
    return fenced


def _failures(files: ChangedFiles, report: Report, contents: Contents) -> dict[NodeId, Failure]:
    unbound = _unbound_names(report)
    failures = {}
    for case, failure in report.failures.items():
        error = failure.message
        if match := _UNBOUND_NAME.search(error):
            error = unbound.get(match[1], error)
        statement = ""
        # An inherited test is not in its file, and its line is one of another file.
        if case.function.name in files.old.definitions(case.path):
            content = contents.get(case.path) or files.old.tree.read(case.path)
            statement = statement_at(content, failure.line)
        failures[case] = Failure(error, statement)
    return failures


def _loading_error(test: NodeId, report: Report) -> str:
    """Return why the test's decorator, its class or its whole file did not load."""
    unbound = _unbound_names(report)
    for name in test.name.split("::"):
        if name in unbound:
            return unbound[name]
    failure = report.failures.get(NodeId(test.path))
    return failure.message if failure else ""


def _unbound_names(report: Report) -> dict[str, str]:
    """Return each name that a guarded statement failed to bind, with the error that it raised."""
    return {note["name"]: note["error"] for note in report.notes["unbound"]}


def _guard_each_statement(holder: ast.Module | ast.ClassDef) -> None:
    """Wrap each statement of a module and its classes in a `try` that notes what stays unbound."""
    guarded: list[ast.stmt] = []
    for name, node in syntax.statements(holder.body):
        if syntax.must_come_first(node):
            guarded.append(node)
            continue
        if isinstance(node, ast.ClassDef):
            _guard_each_statement(node)
        names = [name] if name else sorted(set(syntax.words(ast.unparse(node).encode())))
        note = ast.Expr(probing.call("note_unbound", names))
        handler = ast.ExceptHandler(type=ast.Name("Exception"), name=None, body=[note])
        guarded.append(ast.Try(body=[node], handlers=[handler], orelse=[], finalbody=[]))
    holder.body = guarded
