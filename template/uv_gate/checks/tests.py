"""The whole suite, judged by pytest's own report: an exit code alone is too easy to come by."""

from contextlib import suppress

from uv_gate.base import paths, process
from uv_gate.base.errors import NotVerifiedError
from uv_gate.base.finding import FATAL, Finding, Severity
from uv_gate.base.node_id import NodeId
from uv_gate.base.wording import some
from uv_gate.checks import failed_tests, surroundings
from uv_gate.checks.failed_tests import NAME
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change
from uv_gate.project.checkout import RunMode
from uv_gate.selection import impact
from uv_gate.source import diff
from uv_gate.testrun import flakiness, history, inputs, launcher
from uv_gate.testrun.flakiness import Retried
from uv_gate.testrun.launcher import Request, Trace
from uv_gate.testrun.report import PROCESS, Report

__all__ = ["FLAKY", "NAME", "STOPPED_EARLY", "run"]

FLAKY = "flaky"
STOPPED_EARLY = "stopped-early"
_NO_TESTS = 5
_MOST_FLAKY = 20
_SECONDS_TO_TRACE = 10


def run(project: PreparedProject, change: Change) -> list[Finding]:
    to_prove = _files_to_prove(project, change)
    is_measuring = project.settings.wants("coverage")
    request = Request(measures_coverage=is_measuring, trace=_trace(project, to_prove))
    report = failed_tests.explained(project, change, launcher.run(project, request))
    if report.ending.is_timed_out:
        return _until_the_time_ran_out(project, change, report)
    red = failed_tests.red_tests(project, change, report)
    retried = Retried(report, flaky=[])
    if _may_be_chance(project, red) and not flakiness.has_rewritten_tests(project, change):
        with suppress(NotVerifiedError):
            retried = flakiness.retry(project, request, report, red)
    if retried.report is not report:
        report = failed_tests.explained(project, change, retried.report)
    found = [*failed_tests.of_failures(project, report), *_of_the_run(project, report)]
    if not any(finding.rule in (FATAL, STOPPED_EARLY) for finding in found):
        _record(project, change, report, to_prove)
    found += surroundings.notices(project, report)
    history.summarize(project, change.after, report)
    failing = failed_tests.red_tests(project, change, report)
    history.FAILING.write(project.checkout.store, failing, project.name)
    for test in retried.flaky:
        message = f"{test} is flaky: it failed, and then passed with nothing changed."
        found.append(Finding(NAME, test.path, 0, FLAKY, message, "", Severity.NOTICE))
    if retried.is_unmeasured and is_measuring:
        names = some([test.last_name for test in red], most=1)
        unmeasured = f"coverage (measuring it makes {names} fail)"
        found.append(Finding.remark(NAME, Severity.NOT_CHECKED, unmeasured))
    return failed_tests.with_what_could_not_run(project, found)


def _files_to_prove(project: PreparedProject, change: Change) -> list[str]:
    if not project.settings.proof_seconds or project.checkout.mode.has_no_change:
        return []
    changed = {each.path for each in diff.of(change).functions if not each.does_the_same}
    return sorted(path for path in changed if not paths.is_test_code(path))


def _trace(project: PreparedProject, to_prove: list[str]) -> Trace | None:
    """A run that somebody waits for traces no more than proof needs."""
    if project.checkout.mode is RunMode.BACKGROUND:
        return Trace()
    is_long = history.latest(project).seconds > _SECONDS_TO_TRACE
    if not to_prove or (is_long and project.environment.python_version == "3.11"):
        return None
    return Trace(to_prove, _SECONDS_TO_TRACE)


def _record(project: PreparedProject, change: Change, report: Report, to_prove: list[str]) -> None:
    """Keep what coverage, weakening, proof and the next quick look need of a whole run."""
    kept = history.Run(
        report.outcomes, report.coverage, report.coverage_error, deselected=report.deselected
    )
    if report.traced:
        prefixes = (PROCESS, *(f"{path}::" for path in to_prove))
        tests_of = {
            entry: tests
            for entry, tests in report.traced.tests.items()
            if entry.startswith(prefixes)
        }
        kept = kept._replace(traced_files=to_prove, tests_of=tests_of)
        if report.traced.seconds:
            impact.save(project, report.traced)
    history.record(project, change.after, kept)
    inputs.record(project, report)


def _until_the_time_ran_out(
    project: PreparedProject, change: Change, report: Report
) -> list[Finding]:
    """A bug that makes one test hang has often failed others by then."""
    failing = failed_tests.red_tests(project, change, report)
    history.FAILING.write(project.checkout.store, failing, project.name)
    done = len(report.outcomes)
    total = done + len(report.not_run)
    reason = report.ending.said
    if report.last_started:
        reason += f" After {done} of {total} tests, it was at {report.last_started}."
    # A run that was told to end early says nothing of how long the suite takes.
    was_advancing = done and report.seconds_at_the_last < report.seconds / 2
    if was_advancing and not process.cancelled.is_set():
        history.note_seconds(project, report.seconds * total / done)
        reason += " No test seems to hang, so from now on the whole suite runs after the turn."
    found = failed_tests.of_failures(project, report)
    return [
        *failed_tests.with_what_could_not_run(project, found),
        Finding.unverified(NAME, reason),
    ]


def _may_be_chance(project: PreparedProject, red: list[NodeId]) -> bool:
    """Running the tests again can only help where every failure is new, and might be chance."""
    if project.checkout.mode.has_no_change or not 0 < len(red) <= _MOST_FLAKY:
        return False
    failing = history.FAILING.read(project.checkout.store, project.name) or []
    return all(test.name for test in red) and set(red).isdisjoint(failing)


def _of_the_run(project: PreparedProject, report: Report) -> list[Finding]:
    code = report.ending.code
    if report.stopped_early:
        return [Finding(NAME, project.name, 0, STOPPED_EARLY, "", "", Severity.NOTICE)]
    if report.abort:
        return [failed_tests.of_an_abort(project, report)]
    if code not in (0, 1, _NO_TESTS):
        return [failed_tests.of_the_run(project, f"pytest exited with {code}", report)]
    if code == 1 and not report.failures:
        # Every test ran, so this hides nothing and can be debt. `--cov-fail-under` is one cause.
        message = "no test failed, but a plugin failed the run:"
        return [failed_tests.of_the_run(project, message, report)._replace(rule="exit-status")]
    return []
