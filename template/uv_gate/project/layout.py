"""Where a project keeps its code, and which projects a change can affect."""

import posixpath
import re
from contextlib import suppress
from functools import lru_cache

from uv_gate.base import files, paths
from uv_gate.base.errors import BrokenConfigError
from uv_gate.git.change import Change, Tree
from uv_gate.project import requirements
from uv_gate.project.checkout import NO_PROJECTS_IN, Checkout, Project

_NOT_SOURCE = {*NO_PROJECTS_IN, "doc", "scripts", "benchmarks", "setup.py", "noxfile.py"}


def top_levels(project: Project, tree: Tree | None = None) -> list[str]:
    """Return the top-level folders and modules that hold the project's code, tests aside."""
    return list(_top_levels(project.name, project.python_files(tree)))


@lru_cache(maxsize=64)
def _top_levels(name: str, listed: tuple[str, ...]) -> list[str]:
    code = [path.removeprefix(f"{name}/") for path in listed]
    tops = {path.split("/")[0] for path in code if not paths.is_test_code(path)}
    return sorted(top for top in tops - _NOT_SOURCE if not top.startswith("."))


def shipped(project: Project, tree: Tree | None = None) -> list[str]:
    """Return the code that the project ships: `src` alone, where there is one."""
    code = top_levels(project, tree)
    members = files.expanded([f"{glob}/src" for glob in project.plan.covers], project.folder)
    return ["src", *members] if "src" in code else code


def affected(checkout: Checkout, change: Change, touched: list[str]) -> list[Project]:
    """Return the projects that own these paths, with those that depend on them."""
    everything = checkout.projects
    chosen = {checkout.owner(path) for path in touched}
    # A new manifest takes files away from the project around it.
    chosen |= {
        checkout.owner(posixpath.dirname(path))
        for path in touched
        if posixpath.basename(path) in paths.MANIFESTS and path not in change.before.files
    }
    chosen |= {checkout.owner(p).home for p in touched if p.endswith("pyproject.toml")}
    if checkout.top in chosen and not _is_declared(checkout.top):
        return everything  # Any project may read a file that belongs to none.
    # A workspace's root holds the lock, and may hold any tool's config.
    chosen |= {member for member in everything if member.home in chosen}
    pending = list(chosen)
    for other in pending:
        dependents = {each for each in set(everything) - chosen if _depends_on(each, other)}
        pending += dependents
        chosen |= dependents
    return [project for project in everything if project in chosen]


def _is_declared(project: Project) -> bool:
    """Tell a real project from a root whose manifest holds only the config of tools."""
    with suppress(BrokenConfigError):
        return bool(project.manifest.has_project_table or project.manifest.is_installable)
    return False


def _depends_on(project: Project, other: Project) -> bool:
    """Look for the other's name within a workspace, and for its path anywhere else.

    A word that matches by chance only has one more project checked.
    """
    if project.home is other.home:
        name = requirements.normalize_name(other.manifest.name).replace("-", "[-_.]+")
        declared = files.read_text(project.folder / "pyproject.toml")
        return bool(re.search(rf"""(?i)["']{name}(?![\w/.-])""", declared))
    lists = [*paths.MANIFESTS, "Pipfile", "pixi.toml", *project.plan.requirements]
    lines = [line for name in lists for line in requirements.in_file(project.folder / name)]
    place = re.escape(posixpath.relpath(other.name or ".", project.name or "."))
    named = re.compile(rf"""(^|["'\s=:}}])/?(\./)?{place}/?($|["'\s\[#])""")
    return any(map(named.search, [*lines, *project.plan.packages]))
