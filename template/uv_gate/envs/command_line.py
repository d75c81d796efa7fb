"""Commands as the agent would type them."""

import posixpath
import shlex

from uv_gate.envs.prepared import PreparedProject
from uv_gate.project import requirements
from uv_gate.project.checkout import Project


def from_the_root(project: Project, *words: str) -> str:
    line = shlex.join(words)
    return f"cd {shlex.quote(project.name)} && {line}" if project.name else line


def launcher(project: Project, *, is_plain: bool = True) -> list[str]:
    """Return what goes before a command here: `uv run` wherever that does as the gate does."""
    plan = project.plan
    has_variables = any([plan.env, plan.env_files, plan.optional_env_files, project.settings.env])
    is_elsewhere = isinstance(project, PreparedProject) and project.environment.is_gates_own
    if is_plain and project.home.plan.manager == "uv" and not has_variables and not is_elsewhere:
        return ["uv", "run"]
    return ["uv", "run", posixpath.relpath(".agents/gate.py", project.name or "."), "run"]


def has_by_default(project: Project, package: str) -> bool:
    """Tell whether a plain `uv run` installs the package."""
    sources = requirements.in_workspace(project.home.manifest)
    return any(package in each.packages for each in sources if each.is_plain)
