"""The project's formatter, in its dry run."""

from uv_gate.base.finding import Finding
from uv_gate.checks import tool_run
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change

NAME = "format"


def run(project: PreparedProject, change: Change) -> list[Finding]:
    """Return one finding for each file, though the formatter may report several."""
    first_by_path: dict[str, Finding] = {}
    for finding in tool_run.run(NAME, project):
        first_by_path.setdefault(finding.path, finding._replace(line=0))
    return list(first_by_path.values())
