"""The linter, by the project's config or else by the rules that find bugs."""

from gate.checks import Finding, tool_run
from gate.workspace.change import Change
from gate.workspace.projects import Project

NAME = "lint"


def run(project: Project, change: Change) -> list[Finding]:
    return tool_run.run(NAME, project)
