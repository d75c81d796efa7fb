"""Each entry point of a project must lead to something. Loading one would run code unfenced."""

import re
from collections.abc import Iterator

from uv_gate.base import files
from uv_gate.base.errors import BrokenConfigError
from uv_gate.base.finding import CHECK_AGAIN, Finding
from uv_gate.checks import imports
from uv_gate.checks.imports import NAME
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change, Tree
from uv_gate.project.imported import Use
from uv_gate.project.own_modules import Modules

__all__ = ["NAME", "run"]

_TARGET = re.compile(r"\s*(?P<module>[\w.]+)\s*:?\s*(?P<name>\w*)")


def run(project: PreparedProject, change: Change) -> list[Finding]:
    path = project.path_of("pyproject.toml")
    earlier = set(_declared(change.before, path))
    then = Modules(change.before, imports.roots(project))
    now = Modules(change.after, imports.roots(project))
    found = []
    for name, use in _declared(change.after, path):
        fault = imports.fault_of(then, now, path, use)
        is_newly_broken = (name, use) not in earlier or imports.resolves(then, path, use)
        if fault and is_newly_broken and not imports.is_ignored(project, now, path, use):
            message = f"the entry point `{name}` leads nowhere: {fault}"
            remedy = f"Correct it in {path}, or bring back what it names. {CHECK_AGAIN} --changed"
            found.append(Finding(NAME, path, 0, "entry-point", message, remedy))
    return found


def _declared(tree: Tree, path: str) -> Iterator[tuple[str, Use]]:
    """Yield the name of each script and entry point in pyproject.toml, and what it leads to."""
    try:
        manifest = files.parse_toml(path, tree.read(path))
    except BrokenConfigError:
        return  # The environment's check tells that.
    tables = [
        files.lookup(manifest, "project", "scripts"),
        files.lookup(manifest, "project", "gui-scripts"),
        files.lookup(manifest, "tool", "poetry", "scripts"),
        *(files.lookup(manifest, "project", "entry-points") or {}).values(),
    ]
    for table in filter(None, tables):
        for name, target in table.items():
            if named := _TARGET.match(str(target)):
                yield name, Use(named["module"], named["name"], is_sure=True, line=0, cell=None)
