"""The linter, by the project's config or else by the rules that find bugs."""

from uv_gate.base.finding import Finding
from uv_gate.checks import tool_run
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change

NAME = "lint"


def run(project: PreparedProject, change: Change) -> list[Finding]:
    return tool_run.run(NAME, project)
