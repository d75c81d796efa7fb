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
from uv_gate.project.requirements import normalize_name
from uv_gate.source import syntax

__all__ = ["NAME", "run"]


def run(project: PreparedProject, change: Change) -> list[Finding]:
    places = _shipped_places(project)
    new = _new_imports(project, change, places)
    declared = requirements.runtime_requirements(project.manifest) if new else None
    if declared is None:
        return []
    from uv_gate.envs.installed import Installed  # That module takes long to import.

    installed = Installed(project.environment)
    brought = installed.brought_by(declared) | {normalize_name(project.manifest.name)}
    shipped_before = [path for path in change.before.files if _is_shipped(places, path)]
    found = []
    for top, (path, line) in new.items():
        if normalize_name(top) in brought:
            continue
        providers = installed.providers_of(top)
        is_undeclared = providers and providers.isdisjoint(brought)
        if is_undeclared and not imported.is_named(change.before, shipped_before, top):
            found.append(_finding(project, path, line, top, min(providers)))
    return found


def _new_imports(
    project: PreparedProject, change: Change, places: list[str]
) -> dict[str, tuple[str, int]]:
    """Return each foreign top-level module that shipped code newly imports, with path and line."""
    own = {place.rpartition("/")[2].removesuffix(".py") for place in places}
    not_foreign = {"", *own, *sys.stdlib_module_names}  # A relative import has an empty top.
    new = {}
    for path in syntax.changed_python(change):
        if not _is_shipped(places, path) or paths.matches(path, project.settings.ignore):
            continue
        for use in imported.new_uses(path, change.before.read(path), change.after.read(path)):
            top = use.module.partition(".")[0]
            if use.is_sure and top not in not_foreign:
                new[top] = (path, use.line)
    return new


def _shipped_places(project: PreparedProject) -> list[str]:
    """Return the packages and modules that users get, and no script such as `tasks.py`."""
    tops = layout.shipped(project)
    if tops == ["src"]:
        inside = project.path_of("src")
        listed = (path for path in project.python_files() if paths.is_within(path, inside))
        names = {path.removeprefix(f"{inside}/").partition("/")[0] for path in listed}
        return sorted(f"{inside}/{name}" for name in names)
    name = normalize_name(project.manifest.name)
    named = [top for top in tops if normalize_name(top.removesuffix(".py")) == name]
    packages = [top for top in tops if (project.folder / top / "__init__.py").exists()]
    return [project.path_of(top) for top in named or packages]


def _is_shipped(places: list[str], path: str) -> bool:
    is_inside = any(paths.is_within(path, place) for place in places)
    return is_inside and path.endswith(".py") and not paths.is_test_code(path)


def _finding(project: PreparedProject, path: str, line: int, module: str, package: str) -> Finding:
    message = f"`{module}` is installed here, but no dependency or extra of the project brings it"
    remedy = (
        f"Users would get an ImportError. Do without it, or ask whether to run "
        f"`{managers.of(project).add} {package}`. {CHECK_AGAIN} --changed"
    )
    return Finding(NAME, path, line, "undeclared", message, remedy)
