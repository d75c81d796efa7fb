"""A run without tests is green only where there were none before."""

import re

from gate.checks import Finding, runs
from gate.workspace import paths
from gate.workspace.change import Change
from gate.workspace.projects import Project

NAME = "tests"


def run(project: Project, change: Change) -> list[Finding]:
    now = runs.recorded(project, change.after)
    if now is None or now.outcomes:
        return []
    if before := runs.recorded(project, change.before):
        had_tests = bool(before.outcomes)
    else:
        had_tests = any(
            re.search(rb"def test", change.before.read(path))
            for path in project.python_files(change.before)
            if paths.is_test_module(path)
        )
    if not had_tests:
        return []
    message = "no test ran, but there were tests before. Bring them back, or add one."
    return [Finding(NAME, project.name, 0, "no-tests", message, project.repeat("pytest", "-q"))]
