"""The tests of the quick look: those nearest to the change, for a part of the suite's time."""

from contextlib import suppress

from uv_gate.base.errors import NotVerifiedError
from uv_gate.base.finding import Finding
from uv_gate.base.node_id import NodeId
from uv_gate.checks import failed_tests
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change
from uv_gate.selection import nearest
from uv_gate.testrun import copies, flakiness, history, launcher
from uv_gate.testrun.launcher import Request, Selection
from uv_gate.testrun.report import Report

_SECONDS_FOR_THE_LAST_TEST = 1


class NearestTests:
    NAME = failed_tests.NAME

    def __init__(self, seconds: dict[str, float]) -> None:
        self.seconds = seconds
        """The tests of each project may take so long."""

    def run(self, project: PreparedProject, change: Change) -> list[Finding]:
        seconds = self.seconds[project.name]
        store = project.checkout.store
        selection = nearest.choose(project, change, seconds)
        if not selection.ranks:
            history.record_part(project, change.after, {})
            return []
        report = _run(project, change, selection, seconds)
        failed_last = history.FAILING.read(store, project.name) or []
        red = failed_tests.red_tests(project, change, report)
        is_new = not set(red).issubset(failed_last)
        if is_new and not flakiness.has_rewritten_tests(project, change):
            dependent = _needing_other_tests(project, change, red, selection, seconds)
            report = _without(dependent, report)
        history.record_part(project, change.after, report.collected)
        failing = [test for test in failed_last if test in report.not_run]
        failing += [test for test in red if test in report.failures]
        history.FAILING.write(store, failing, project.name)
        found = failed_tests.of_failures(project, report)
        if not report.is_finished and not report.ending.is_timed_out:
            found.append(failed_tests.of_an_abort(project, report))
        return failed_tests.with_what_could_not_run(project, found)


def _run(project: PreparedProject, change: Change, selection: Selection, seconds: float) -> Report:
    report = launcher.run(_hurried(project, seconds), Request(selection, seconds))
    return failed_tests.explained(project, change, report)


def _hurried(project: PreparedProject, seconds: float) -> PreparedProject:
    """A slow start may take some of the time again. After that, the current test is interrupted."""
    return project.for_seconds(1.5 * seconds + _SECONDS_FOR_THE_LAST_TEST)


def _needing_other_tests(
    project: PreparedProject, change: Change, red: list[NodeId], chosen: Selection, seconds: float
) -> set[NodeId]:
    """Return the red tests that failed only because the rest of the suite was left out.

    A test may need what another file imports, or what the tests before it in its file prepare, so
    its whole file is run. Where the time does not reach that far, the same choice of tests is run
    on the earlier code, and a test that fails there too is one of those.
    """
    whole_files = Selection({test.path: 0 for test in red}, collects_all=True)
    again = _run(project, change, whole_files, seconds)
    if not again.notes["selected"]:
        return set()
    unreached = set(again.not_run).intersection(red)
    dependent = set(red) - unreached - again.failures.keys()
    if unreached:
        earlier = copies.as_before(change, change.paths)
        request = Request(chosen, seconds)
        with suppress(NotVerifiedError):
            control = copies.run(_hurried(project, seconds), change, earlier, request)
            dependent |= unreached.intersection(control.failures)
    return dependent


def _without(tests: set[NodeId], report: Report) -> Report:
    """Return the report as if these tests had not run, which leaves them to the full check."""
    return report._replace(
        outcomes={test: how for test, how in report.outcomes.items() if test not in tests},
        failures={test: why for test, why in report.failures.items() if test not in tests},
        not_run=[*report.not_run, *(test for test in tests if test.name)],
    )
