"""pytest, judged by its own report: an exit code alone is too easy to come by."""

import re

from gate.checks import UNVERIFIED, Finding, census, lacking, pytest_run, pytest_setup, runs
from gate.checks.lacking import Lack
from gate.checks.pytest_run import Report
from gate.workspace.change import Change, Tree
from gate.workspace.projects import Project

NAME = "tests"
_NO_TESTS = 5


def run(project: Project, change: Change) -> list[Finding]:
    report = _run_with_what_it_needs(project, change.after)
    findings = _judge(project, report)
    if report.is_written and not any(finding.rule == "fatal" for finding in findings):
        record = runs.Run(report.outcomes, report.coverage, report.coverage_error)
        runs.record(project, change.after, record)
    lacks = sorted(set(filter(None, (lacking.in_message(f.message) for f in findings))))
    census.record(project, change.after, report.outcomes, lacks)
    return [_weighed(project, finding) for finding in findings]


def _run_with_what_it_needs(project: Project, tree: Tree) -> Report:
    """A list of requirements that is not a default one is installed once a test needs it."""
    is_measuring, may_stop_early = project.settings.wants("coverage"), True
    while True:
        may_stop_early = may_stop_early and bool(lacking.spare_sources(project))
        report = pytest_run.run(
            project, tree, is_measuring=is_measuring, stops_at_missing_module=may_stop_early
        )
        messages = [failure.message for failure in report.failures.values()] or [report.said]
        lacks = set(filter(None, map(lacking.in_message, messages))) if report.code else set()
        installed = project.environment.sources
        if origins := lacking.origins_that_hold(project, lacks):
            project.prepare(also=origins)
            pytest_setup.of.cache_clear()
        if project.environment.sources == installed:
            if not report.stopped_early:
                return report
            may_stop_early = False


def _judge(project: Project, report: Report) -> list[Finding]:
    if not report.is_written:
        said, message = report.said, f"pytest ended (exit {report.code}) without a report"
        if "ConfigError" in said or (report.code == 4 and "conftest" not in said):
            message = "pytest stopped before any test. Fix the config."
        return [_about_the_run(project, message, report)]
    findings = []
    # One test alone never reaches the project's own `--cov-fail-under`.
    alone = ["--no-cov"] * bool(re.search(r"--cov\b", pytest_setup.of(project).config.value))
    for test, failure in report.failures.items():
        path, _, name = test.partition("::")
        remedy = f"Repeat: {pytest_setup.line(project, *alone, project.local(test))}"
        rule = name or "collection"
        findings.append(Finding(NAME, path, failure.line, rule, failure.message, remedy))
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


def _about_the_run(project: Project, message: str, report: Report) -> Finding:
    said, remedy = f"{message}\n{report.said[-1200:]}", f"Repeat: {pytest_setup.line(project)}"
    return Finding(NAME, project.name, 0, "fatal", said, remedy)


def _weighed(project: Project, finding: Finding) -> Finding:
    """What was lacking when the debt was recorded is not the agent's fault, and is not green."""
    lack, owed = lacking.in_message(finding.message), project.checkout.debt
    was_failing = f"{NAME} {finding.rule}" in owed.counts.get(finding.path, {})
    if lack and (was_failing or lack.name in owed.lacking):
        return as_unverified(project, finding, lack)
    return finding


def as_unverified(project: Project, finding: Finding, lack: Lack) -> Finding:
    file = "" if finding.rule == "fatal" else finding.path
    message = f"{file or 'pytest'} cannot run without {lack}."
    remedy = lacking.remedy(project, lack, file)
    return finding._replace(message=message, remedy=remedy, weight=UNVERIFIED)
