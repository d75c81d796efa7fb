"""Shipped code may import only what the project's dependencies or extras bring.

A package that came with the tools for developers is there in every test run, and for no user.
"""

import sys

from uv_gate.base import paths
from uv_gate.base.finding import CHECK_AGAIN, Finding
from uv_gate.checks.imports import NAME
from uv_gate.envs import managers
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change
from uv_gate.project import imported, layout, requirements
from uv_gate.project.requirements import normal
from uv_gate.source import syntax

__all__ = ["NAME", "run"]


def run(project: PreparedProject, change: Change) -> list[Finding]:
    places = _shipped_places(project)
    changed = [path for path in syntax.changed_python(change) if _is_in(places, path)]
    changed = [path for path in changed if not paths.matches(path, project.settings.ignore)]
    own = {place.rpartition("/")[2].removesuffix(".py") for place in places}
    new = {
        top: (path, use.line)
        for path, use in imported.new_uses(change, changed)
        if (top := use.module.partition(".")[0]) and use.is_sure
        if top not in sys.stdlib_module_names and top not in own
    }
    declared = requirements.for_users(project.manifest) if new else None
    if declared is None:
        return []
    from uv_gate.envs.installed import Installed  # Its library takes long to import.

    installed = Installed(project.environment)
    brought = installed.brought_by(declared) | {normal(project.manifest.name)}
    shipped_before = [path for path in change.before.files if _is_in(places, path)]
    found = []
    for top, (path, line) in new.items():
        providers = set() if normal(top) in brought else installed.providers_of(top)
        if not providers or providers & brought:
            continue
        if not imported.is_named(change.before, shipped_before, top):
            found.append(_finding(project, path, line, top, min(providers)))
    return found


def _shipped_places(project: PreparedProject) -> list[str]:
    """Beside the packages lie scripts for developers, such as `tasks.py`, which no user gets."""
    tops = layout.shipped(project)
    if tops == ["src"]:
        inside = project.path_of("src")
        listed = (path for path in project.python_files() if paths.is_within(path, inside))
        return sorted({"/".join(path.split("/")[: inside.count("/") + 2]) for path in listed})
    name = normal(project.manifest.name)
    named = [top for top in tops if normal(top.removesuffix(".py")) == name]
    packages = [top for top in tops if (project.folder / top / "__init__.py").exists()]
    return [project.path_of(top) for top in named or packages]


def _is_in(places: list[str], path: str) -> bool:
    is_shipped = any(paths.is_within(path, place) for place in places)
    return is_shipped and path.endswith(".py") and not paths.is_test_code(path)


def _finding(project: PreparedProject, path: str, line: int, module: str, package: str) -> Finding:
    message = f"`{module}` is installed here, but no dependency or extra of the project brings it"
    remedy = (
        f"Users would get an ImportError. Do without it, or ask whether to run "
        f"`{managers.of(project).add} {package}`. {CHECK_AGAIN} --changed"
    )
    return Finding(NAME, path, line, "undeclared", message, remedy)
