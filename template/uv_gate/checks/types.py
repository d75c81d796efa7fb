"""The project's type checker."""

from uv_gate.base import files
from uv_gate.base.finding import Finding
from uv_gate.checks import tool_run
from uv_gate.envs import managers
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change
from uv_gate.tools import stubs

NAME = "types"


def run(project: PreparedProject, change: Change) -> list[Finding]:
    return in_files(project, None)


def in_files(project: PreparedProject, named: list[str] | None) -> list[Finding]:
    """With None, in all. The remedy names the stubs that the errors may come from lacking."""
    found = tool_run.run(NAME, project, named)
    sources = {path: files.read_text(project.root / path) for path in {f.path for f in found}}
    installed = project.environment.installed() if found else {}
    return [
        _naming(project, stubs.wanted_for(f.rule, f.message, sources[f.path], installed), f)
        for f in found
    ]


def _naming(project: PreparedProject, wanted: list[str], finding: Finding) -> Finding:
    if not wanted:
        return finding
    names, adding = " ".join(wanted), managers.of(project).add_for_tests
    how = f"run `{adding} {names}`" if adding else "add that to the development requirements"
    advice = (
        f"Without {' and '.join(wanted)}, the checker faults correct code too. If this code is "
        f"right, do not cast or suppress: with the user's leave, {how}."
    )
    return finding._replace(remedy=f"{advice} {finding.remedy}")
