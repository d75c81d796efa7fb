"""pytest, judged by its own report: an exit code alone is too easy to come by."""

from gate.checks import Finding, pytest_run, runs
from gate.checks.pytest_run import Report
from gate.workspace import BrokenConfigError, NotVerifiedError
from gate.workspace.change import Change
from gate.workspace.projects import Project

NAME = "tests"
_NO_TESTS = 5


def run(project: Project, change: Change) -> list[Finding]:
    report = pytest_run.run(project, change.after, is_measuring=project.settings.wants("coverage"))
    if not report.is_written:
        return [_no_report(project, report)]
    findings = []
    for test, failure in report.failures.items():
        path, _, name = test.partition("::")
        remedy = _repeat(project, project.local(test))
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
    record = runs.Run(report.outcomes, report.coverage, report.coverage_error)
    runs.record(project, change.after, record)
    return findings


def _no_report(project: Project, report: Report) -> Finding:
    said = report.said
    if said.startswith("error:") or "No module named pytest" in said:
        raise NotVerifiedError(f"pytest could not start. Run `uv add --dev pytest`.\n{said}")
    if "ConfigError" in said or (report.code == 4 and "conftest" not in said):
        raise BrokenConfigError(f"pytest stopped before any test. Fix the config.\n{said}")
    return _about_the_run(project, f"pytest ended (exit {report.code}) without a report", report)


def _about_the_run(project: Project, message: str, report: Report) -> Finding:
    said = f"{message}\n{report.said[-1200:]}"
    return Finding(NAME, project.name, 0, "fatal", said, _repeat(project))


def _repeat(project: Project, *test: str) -> str:
    return project.repeat("pytest", "-q", *(test or project.settings.pytest_args))
