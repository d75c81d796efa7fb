"""The project's formatter, in its dry run."""

from uv_gate.base.finding import Finding
from uv_gate.checks import tool_run
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change

NAME = "format"


def run(project: PreparedProject, change: Change) -> list[Finding]:
    """One finding for each file."""
    return list({f.path: f._replace(line=0) for f in tool_run.run(NAME, project)[::-1]}.values())
