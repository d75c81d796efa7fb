"""The project's formatter, in its dry run."""

from gate.checks import Finding, tool_run
from gate.workspace.change import Change
from gate.workspace.projects import Project

NAME = "format"


def run(project: Project, change: Change) -> list[Finding]:
    """One finding for each file."""
    return list({f.path: f._replace(line=0) for f in tool_run.run(NAME, project)[::-1]}.values())
