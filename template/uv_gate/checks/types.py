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
    """Check the named files, or all. The remedy names any stubs whose lack may cause an error."""
    found = tool_run.run(NAME, project, named)
    installed = project.environment.installed() if found else {}
    sources = {path: files.read_text(project.root / path) for path in {each.path for each in found}}
    advised = []
    for finding in found:
        wanted = stubs.wanted_for(finding.rule, finding.message, sources[finding.path], installed)
        advised.append(_with_advice_on_stubs(project, wanted, finding))
    return advised


def _with_advice_on_stubs(project: PreparedProject, wanted: list[str], finding: Finding) -> Finding:
    if not wanted:
        return finding
    names = " ".join(wanted)
    adding = managers.of(project).add_for_tests
    how = f"run `{adding} {names}`" if adding else "add that to the development requirements"
    advice = (
        f"Without {' and '.join(wanted)}, the checker also reports correct code. If this code is "
        f"right, do not cast or suppress: if the user agrees, {how}."
    )
    return finding._replace(remedy=f"{advice} {finding.remedy}")
