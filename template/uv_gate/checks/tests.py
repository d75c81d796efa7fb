"""pytest, judged by its own report: an exit code alone is too easy to come by."""

import re
from contextlib import suppress

from uv_gate.base import paths
from uv_gate.base.errors import NotVerifiedError
from uv_gate.base.finding import FATAL, Finding, Weight
from uv_gate.base.slots import Slot
from uv_gate.checks import in_debt
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change
from uv_gate.suite import (
    lacking,
    latest_counts,
    pytest_run,
    pytest_setup,
    selection,
    services,
    worktree_files,
)
from uv_gate.suite.pytest_run import Part, Report
from uv_gate.suite.suite_run import SuiteRun

NAME = "tests"
FLAKY, STOPPED_EARLY = "flaky", "stopped-early"
_NO_TESTS = 5
_MOST_FLAKY = 20


FAILING = Slot("runs/failing", list[str])
"""For each project, the tests that were red at its latest run."""


def run(project: PreparedProject, change: Change) -> list[Finding]:
    store = project.checkout.store
    with store.scratch() as scratch:
        suite = SuiteRun(project, change.after, scratch)
        chosen, why_whole = selection.choose(project, change)
        try:
            report = suite.run(chosen)
        except pytest_run.OutOfTimeError as error:
            return _until_the_time_ran_out(project, change, error)
        report = services.with_the_turns_faults_red(project, change, report)
        report = worktree_files.with_what_is_missing(project.checkout.repository, change, report)
        flaky: list[str] = []
        if _may_be_chance(project, red := red_tests(project, change, report)):
            with suppress(NotVerifiedError):  # Out of time, red stays red.
                report, flaky = _rerun_for_flakiness(suite, chosen, report, red, change)
        findings = findings_of(project, report)
        if report.is_written and not any(
            finding.rule in (FATAL, STOPPED_EARLY) for finding in findings
        ):
            suite.keep(report)
    FAILING.write(store, red_tests(project, change, report), project.name)
    if not suite.chosen:
        lacks = sorted(set(filter(None, (lacking.in_message(f.message) for f in findings))))
        latest_counts.record(project, change.after, report.outcomes, lacks)
    if why_whole:
        findings.append(Finding.remark(NAME, Weight.LOGGED, f"whole suite: {why_whole}"))
    for test in flaky:
        message = f"{test} is flaky: it failed, and then passed with nothing changed."
        findings.append(
            Finding(NAME, test.partition("::")[0], 0, FLAKY, message, "", Weight.NOTICE)
        )
    unrun = {finding for finding in findings if _was_lacking(project, finding)}
    return [f for f in findings if f not in unrun] + lacking.as_unverified(project, unrun)


def _until_the_time_ran_out(
    project: PreparedProject, change: Change, error: pytest_run.OutOfTimeError
) -> list[Finding]:
    """A bug that makes one test hang has often failed others by then."""
    report = Report(0, "", True, {}, error.failures, [])
    FAILING.write(project.checkout.store, red_tests(project, change, report), project.name)
    failed = [f for f in findings_of(project, report) if not _was_lacking(project, f)]
    return [*failed, Finding.unverified(NAME, str(error))]


def _may_be_chance(project: PreparedProject, red: list[str]) -> bool:
    """Running again can only help where that holds for every failure."""
    if project.checkout.options.is_baseline or not 0 < len(red) <= _MOST_FLAKY:
        return False
    failing = FAILING.read(project.checkout.store, project.name) or []
    return all("::" in test for test in red) and set(red).isdisjoint(failing)


def _rerun_for_flakiness(
    suite: SuiteRun,
    chosen: selection.Selection | None,
    first: Report,
    red: list[str],
    change: Change,
) -> tuple[Report, list[str]]:
    """A test is flaky if it passes alone, and again in the same run. Returns those too."""
    # In a selection, a test may miss what the tests before it in its file prepare.
    part = Part(Part.of(red).files) if chosen else Part.of(red)
    alone = pytest_run.run(suite.project, change.after, part=part)
    if any(alone.outcomes.get(test) != "passed" for test in red):
        return first, []
    second = suite.run(chosen)
    if second.outcomes.keys() != first.outcomes.keys():
        return second, []
    if chosen and second.failures.keys() & set(red):
        return suite.run(None), []
    failed_once = {*red, *red_tests(suite.project, change, second)}
    flaky = sorted(t for t in failed_once if "passed" in (first.outcomes[t], second.outcomes[t]))
    failures = {test: failure for test, failure in second.failures.items() if test not in flaky}
    return second._replace(
        code=0 if second.failures and not failures else second.code,
        outcomes=second.outcomes | dict.fromkeys(flaky, "passed"),
        failures=failures,
    ), flaky


def red_tests(project: PreparedProject, change: Change, report: Report) -> list[str]:
    """The failures that are neither debt nor known to be unable to run."""
    found = {_about_a_test(test, *failure, ""): test for test, failure in report.failures.items()}
    red, _ = in_debt.set_debt_aside(project.checkout, list(found), change)
    return [found[finding] for finding in red if not _was_lacking(project, finding)]


def _about_a_test(test: str, line: int, message: str, remedy: str) -> Finding:
    path, _, name = test.partition("::")
    return Finding(NAME, path, line, name or "collection", message, remedy)


def findings_of(project: PreparedProject, report: Report) -> list[Finding]:
    if not report.is_written:
        said, message = report.said, f"pytest ended (exit {report.code}) without a report"
        if "ConfigError" in said or (report.code == 4 and "conftest" not in said):
            message = "pytest stopped before any test. Fix the config."
        return [_about_the_run(project, message, report)]
    findings = []
    # One test alone never reaches the project's own `--cov-fail-under`.
    alone = ["--no-cov"] if report.has_own_coverage else []
    for test, failure in report.failures.items():
        remedy = f"Repeat: {pytest_setup.line(project, *alone, *_naming(project, test))}"
        findings.append(_about_a_test(test, *failure, remedy))
    if report.stopped_early:
        return [*findings, Finding(NAME, project.name, 0, STOPPED_EARLY, "", "", Weight.NOTICE)]
    if not_run := report.not_run:
        message = f"pytest ended before {len(not_run)} test(s) ran, first {not_run[0]}"
        return [*findings, _about_the_run(project, message, report)]
    if report.code not in (0, 1, _NO_TESTS):
        return [*findings, _about_the_run(project, f"pytest exited with {report.code}", report)]
    if report.code == 1 and not findings:
        # Every test ran, so this hides nothing and can be debt. `--cov-fail-under` is one cause.
        refusal = _about_the_run(project, "no test failed, but a plugin failed the run:", report)
        findings.append(refusal._replace(rule="exit-status"))
    return findings


def _naming(project: PreparedProject, test: str) -> list[str]:
    """Given a path outside `tests/`, pytest would not load the conftest there, as it did for us."""
    path, _, name = project.local(test).partition("::")
    others = paths.TEST_FOLDERS - {path.split("/")[0]}
    has_conftest = any((project.folder / other / "conftest.py").exists() for other in others)
    word = name.partition("[")[0].split("::")[-1]
    if has_conftest and re.fullmatch(r"[\w.-]+", word):
        return ["--continue-on-collection-errors", "-k", word]
    return [project.local(test)]


def _about_the_run(project: PreparedProject, message: str, report: Report) -> Finding:
    said, remedy = f"{message}\n{report.said[-1200:]}", f"Repeat: {pytest_setup.line(project)}"
    return Finding(NAME, project.name, 0, FATAL, said, remedy)


def _was_lacking(project: PreparedProject, finding: Finding) -> bool:
    """What was lacking when the debt was recorded is not the agent's fault, and is not green."""
    lack, owed = lacking.in_message(finding.message), project.checkout.debt
    was_failing = f"{NAME} {finding.rule}" in owed.counts.get(finding.path, {})
    if lacking.is_outside(lack):
        return project.checkout.options.sets_debt_aside
    return bool(lack and (was_failing or lack.name in owed.lacking))
