"""Turning a check green without fixing anything. Each module here looks for one kind of it."""

from gate.checks import Finding
from gate.checks.weakening import (
    client_settings,
    conftests,
    edited_tests,
    gate_files,
    hidden_tests,
    ignore_files,
    suppressions,
    tool_config,
)
from gate.checks.weakening.comparison import Comparison
from gate.checks.weakening.findings import NAME, NOTICE_ONLY
from gate.workspace.change import Change
from gate.workspace.projects import Project

__all__ = ["NAME", "NOTICE_ONLY", "run"]


def run(project: Project, change: Change) -> list[Finding]:
    if not change.paths:
        return []
    tests = Comparison(project, change)
    found = [
        *hidden_tests.find(tests),
        *edited_tests.find(tests),
        *conftests.rewriting(change),
        *suppressions.find(project, change),
        *tool_config.find(project, change),
        *ignore_files.find(project, change),
        *gate_files.find(change),
        *client_settings.find(change),
    ]
    return list(dict.fromkeys(found))
