"""The tests that were red at the last run, ahead of the suite. If they still are, that will do.

They get a run of their own: put first in the suite's, one that fails in company would pass.
"""

from uv_gate.base.finding import Finding
from uv_gate.checks import tests
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change
from uv_gate.project.settings import SelectTests
from uv_gate.suite import pytest_run
from uv_gate.suite.pytest_run import Part

NAME = tests.NAME


def run(project: PreparedProject, change: Change) -> list[Finding]:
    failing = tests.FAILING.read(project.checkout.store, project.name)
    if not failing or project.settings.select_tests is SelectTests.NEVER:
        return []
    report = pytest_run.run(project, change.after, part=Part.of(failing))
    failures = {test: report.failures[test] for test in tests.red_tests(project, change, report)}
    return tests.findings_of(project, report._replace(failures=failures)) if failures else []
