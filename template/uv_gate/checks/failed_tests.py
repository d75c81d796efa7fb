"""A run's failures as findings, for the whole suite and for the nearest tests alike."""

from uv_gate.base import paths
from uv_gate.base.finding import FATAL, Finding
from uv_gate.base.node_id import NodeId
from uv_gate.checks import known_debt
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change
from uv_gate.testrun import failure_causes, pytest_setup, services, worktree_files, wrong_versions
from uv_gate.testrun.report import Failure, Report

NAME = "tests"
_USAGE_ERROR = 4


def explained(project: PreparedProject, change: Change, report: Report) -> Report:
    """Return the report with the causes that only a look beyond this run can give or take away."""
    report = wrong_versions.with_causes(project, report)
    report = services.with_the_turns_faults_red(project, change, report)
    return worktree_files.with_what_is_missing(project.checkout.repository, change, report)


def red_tests(project: PreparedProject, change: Change, report: Report) -> list[NodeId]:
    """Return the failed tests that are neither debt nor known to be unable to run."""
    found = {_of_a_test(test, failure, ""): test for test, failure in report.failures.items()}
    red, _ = known_debt.set_debt_aside(project.checkout, list(found), change)
    return [found[finding] for finding in red if not _could_not_run(project, finding)]


def of_failures(project: PreparedProject, report: Report) -> list[Finding]:
    # One test alone never reaches the project's own `--cov-fail-under`.
    alone = ["--no-cov"] if report.has_own_coverage else []
    found = []
    for test, failure in report.failures.items():
        line = pytest_setup.line(project, *alone, *_arguments_for(project, test))
        found.append(_of_a_test(test, failure, f"Repeat: {line}"))
    return found


def of_an_abort(project: PreparedProject, report: Report) -> Finding:
    """Return the finding for a run that ended before all of its tests had run."""
    code = report.ending.code
    output = report.ending.said
    if report.is_finished:
        message = (
            f"pytest ended before {len(report.not_run)} test(s) ran, first {report.not_run[0]}"
        )
    elif "ConfigError" in output or (code == _USAGE_ERROR and "conftest" not in output):
        message = "pytest stopped before any test. Fix the config."
    else:
        message = f"pytest ended (exit {code}) without a report"
        if report.last_started:
            message += f". It was at {report.last_started}."
    return of_the_run(project, message, report)


def of_the_run(project: PreparedProject, message: str, report: Report) -> Finding:
    """Return a finding that is about the run as a whole, with the end of pytest's output."""
    failure = report.abort or Failure(0, report.ending.said)
    message = f"{message}\n{failure.message[-1200:]}"
    remedy = f"Repeat: {pytest_setup.line(project)}"
    return Finding(NAME, project.name, 0, FATAL, message, remedy, cause=failure.cause)


def with_what_could_not_run(project: PreparedProject, found: list[Finding]) -> list[Finding]:
    """Replace the findings of tests that could not run by ones that say what those lack."""
    unable = {finding for finding in found if _could_not_run(project, finding)}
    red = [finding for finding in found if finding not in unable]
    return red + failure_causes.as_unverified(project, unable)


def _could_not_run(project: PreparedProject, finding: Finding) -> bool:
    """What was lacking when the debt was recorded is not the agent's fault, and is not green."""
    cause = finding.cause
    debt = project.checkout.debt
    if not cause or project.checkout.mode.records_debt:
        return False
    was_failing = f"{NAME} {finding.rule}" in debt.counts.get(finding.path, {})
    return cause.is_outside or was_failing or cause.name in debt.lacking


def _of_a_test(test: NodeId, failure: Failure, remedy: str) -> Finding:
    line, message, cause = failure
    return Finding(NAME, test.path, line, test.name or "collection", message, remedy, cause=cause)


def _arguments_for(project: PreparedProject, test: NodeId) -> list[str]:
    """Return the arguments that make pytest run this test.

    Given a path outside `tests/`, pytest would not load the conftest there, as it did for us.
    """
    others = paths.TEST_FOLDERS - {project.local(test.path).split("/")[0]}
    has_conftest = any((project.folder / other / "conftest.py").exists() for other in others)
    if has_conftest and _is_a_keyword(test.last_name):
        return ["--continue-on-collection-errors", "-k", test.last_name]
    return [project.local(test)]


def _is_a_keyword(name: str) -> bool:
    """Tell whether `-k` can take the name. That of a doctest has dots, and may have dashes."""
    return name.replace(".", "").replace("-", "").replace("_", "").isalnum()
