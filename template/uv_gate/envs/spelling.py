"""Commands as the agent would type them."""

import posixpath
import shlex

from uv_gate.project.checkout import Project


def from_the_root(project: Project, *words: str) -> str:
    line = shlex.join(words)
    return f"cd {shlex.quote(project.name)} && {line}" if project.name else line


def launcher(project: Project, *, is_plain: bool = True) -> list[str]:
    """What goes before a command in this folder: `uv run` where that does as the gate does."""
    if is_plain and project.home.habits.manager.installs_itself:
        return ["uv", "run"]
    return ["uv", "run", posixpath.relpath(".agents/gate.py", project.name or "."), "run"]


def has_by_default(project: Project, package: str) -> bool:
    """Whether a plain `uv run` installs it."""
    return any(package in each.packages for each in project.home.habits.sources if each.is_plain)
