"""Turning a check green without fixing anything."""

from gate.checks import Finding
from gate.workspace.change import Change
from gate.workspace.projects import Project

NAME = "weakening"
NOTICE_ONLY = "changed-with-its-test"
"""The rule of a finding that the user is told of, but that never blocks."""


def run(project: Project, change: Change) -> list[Finding]:
    return []
