"""The project's type checker."""

from gate.checks import Finding, tool_run
from gate.workspace.change import Change
from gate.workspace.projects import Project

NAME = "types"


def run(project: Project, change: Change) -> list[Finding]:
    return tool_run.run(NAME, project)
