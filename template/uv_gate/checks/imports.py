"""Imports of the repository's own code must resolve, also in a script that no test runs.

Reading cannot tell all that running would, so an import that was broken before is left alone.
"""

import glob
import posixpath
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from uv_gate.base import files, notebooks, paths
from uv_gate.base.finding import CHECK_AGAIN, Finding
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change, Tree
from uv_gate.project import imported
from uv_gate.project.imported import Use
from uv_gate.project.own_modules import Modules

NAME = "imports"
_SAMPLES = re.compile(r"(^|/)(\.|(fixtures|testdata|tests?/(.*/)?data)/)")


def run(project: PreparedProject, change: Change) -> list[Finding]:
    # What an earlier turn left broken stays red until it is committed.
    last_commit = project.checkout.uncommitted().before
    starts = {tree.id: tree for tree in (change.before, last_commit)}
    found: dict[tuple[str, str], Finding] = {}
    for start in starts.values():
        for finding in _broken(project, Change(start, change.after)):
            found.setdefault((finding.path, finding.message), finding)
    return list(found.values())


def _broken(project: PreparedProject, change: Change) -> Iterator[Finding]:
    changed = list(filter(_is_code, change.paths))
    then = Modules(change.before, roots(project))
    now = Modules(change.after, roots(project))
    change.before.fetch(changed)
    change.after.fetch(changed)
    lost = _lost_names(then, now, changed)
    for path in _importers(project, change, changed, lost):
        content = _content(project, change.after, path)
        new_uses = set(imported.new_uses(path, change.before.read(path), content))
        by_fault: dict[str, Use] = {}
        for use in imported.uses(path, content):
            if use not in new_uses and lost.isdisjoint(use.words):
                continue
            fault = fault_of(then, now, path, use)
            is_new = use.is_sure and path in changed and use in new_uses
            is_newly_broken = fault and (is_new or resolves(then, path, use))
            if is_newly_broken and not _lies_elsewhere(project, now, path, use, content):
                by_fault.setdefault(fault, use)
        yield from (_finding(path, use, fault) for fault, use in by_fault.items())


def _is_code(path: str) -> bool:
    return path.endswith(".py") or notebooks.is_notebook(path)


def roots(project: PreparedProject) -> list[str]:
    """Return the folders that imports start from. Another project may be installed in this one."""
    folders = [project.name, *(other.name for other in project.checkout.projects)]
    return [posixpath.join(folder, inner) for folder in folders for inner in ("", "src")]


def _lost_names(then: Modules, now: Modules, changed: list[str]) -> set[str]:
    """Return the names of the modules, and of the things in them, that the change took away."""
    lost: set[str] = set()
    for path in filter(paths.is_python, then.tree.files.keys() & changed):
        place = path.removesuffix(".py").removesuffix("/__init__")
        if path not in now.tree.files:
            lost.add(posixpath.basename(place))
        if (names := now.names(place)) is not None:
            lost |= (then.names(place) or set()) - names
    return lost


def _importers(
    project: PreparedProject, change: Change, changed: list[str], lost: set[str]
) -> list[str]:
    """Return the files whose imports may have broken: those that changed, or have a lost name."""
    candidates = change.after.files.keys() if lost else change.after.files.keys() & changed
    own = sorted(path for path in candidates if _is_ours_to_judge(project, path))
    has_a_lost_name = re.compile(
        rf"\b({'|'.join(map(re.escape, lost))})\b".encode(errors="replace")
    ).search
    change.after.fetch(own)
    importers = [
        path
        for path in own
        if path in changed or has_a_lost_name(_content(project, change.after, path))
    ]
    change.before.fetch(importers)
    return importers


def _is_ours_to_judge(project: PreparedProject, path: str) -> bool:
    if not _is_code(path) or not project.owns(path) or _SAMPLES.search(path):
        return False
    is_left_to_pytest = project.settings.wants("tests") and paths.is_test_code(path)
    return not is_left_to_pytest and not paths.matches(path, project.settings.ignore)


def _content(project: PreparedProject, tree: Tree, path: str) -> bytes:
    """Read a notebook from the disk, since a snapshot holds no copy of a big one."""
    return files.read(project.root / path) if notebooks.is_notebook(path) else tree.read(path)


def resolves(modules: Modules, path: str, use: Use) -> bool:
    places = modules.places(path, use.module)
    return any(not use.name or modules.provides(place, use.name) for place in places)


def fault_of(then: Modules, now: Modules, path: str, use: Use) -> str:
    """Say why the use does not resolve. Return "" if it may, as a foreign module's does."""
    if resolves(now, path, use):
        return ""
    if places := now.places(path, use.module):
        is_certain = any(map(now.is_closed, places)) or resolves(then, path, use)
        return f"`{use.module}` has no `{use.name}`" if is_certain else ""
    parent, name = _split(use.module)
    parents = now.places(path, parent) if parent else []
    is_certain = bool(then.places(path, use.module)) or (
        bool(parents) and all(map(now.is_closed, parents))
    )
    # After `from shop import prices`, the name `prices` may stand for any object by now.
    is_an_object = not use.is_sure and any(now.provides(place, name) for place in parents)
    return f"there is no module `{use.module}`" if is_certain and not is_an_object else ""


def _split(module: str) -> tuple[str, str]:
    """Return a module's parent and its own name: `a` and `b` for `a.b`, `..` and `b` for `..b`."""
    absolute = module.lstrip(".")
    parent, _, name = absolute.rpartition(".")
    return module.removesuffix(absolute) + parent, name


def _lies_elsewhere(
    project: PreparedProject, now: Modules, path: str, use: Use, content: bytes
) -> bool:
    """Tell whether it is installed, lies on a path that the code sets, or is ignored by git."""
    if not use.module.startswith("."):
        top = use.module.partition(".")[0]
        sites = [*project.environment.sites, *project.environment.layers]
        if top in sys.stdlib_module_names or any(_holds(site, top) for site in sites):
            return True
        variables = [*project.plan.env, *project.settings.env]
        has_paths = b"sys.path" in content or "PYTHONPATH" in variables
        if has_paths and not now.places(path, use.module) and now.has_namesake(use.module):
            return True
    return is_ignored(project, now, path, use)


def is_ignored(project: PreparedProject, now: Modules, path: str, use: Use) -> bool:
    """Tell whether the module that the use names is on the disk, though in no snapshot."""
    parent, last = _split(use.module)
    return any(
        _holds(project.root / place, name)
        for module, name in ((use.module, use.name), (parent or ".", last))
        for place in now.places(path, module)
        if name and not now.exists(f"{place}/{name}")
    )


def _holds(folder: Path, name: str) -> bool:
    """Tell whether the folder has this module. A deleted package may have left bytecode alone."""
    patterns = (f"{name}.py", f"{name}.*so", f"{name}.*pyd", f"{name}/*.py")
    return any(glob.glob(pattern, root_dir=folder) for pattern in patterns)


def _finding(path: str, use: Use, fault: str) -> Finding:
    remedy = f"Correct each of these, or bring back what it names. {CHECK_AGAIN} --changed"
    if not use.cell:
        return Finding(NAME, path, use.line, "unresolved", fault, remedy)
    line = use.cell.line_in_the_file(use.line)
    message = use.cell.place(use.line) + fault
    return Finding(NAME, path, line, "unresolved", message, remedy)
