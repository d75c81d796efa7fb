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
    starts = {t.id: t for t in (change.before, project.checkout.uncommitted().before)}
    found: dict[tuple[str, str], Finding] = {}
    for start in starts.values():
        for finding in _broken(project, Change(start, change.after)):
            found.setdefault((finding.path, finding.message), finding)
    return list(found.values())


def _broken(project: PreparedProject, change: Change) -> Iterator[Finding]:
    changed = [path for path in change.paths if _is_code(path)]
    if not changed:
        return
    then, now = (Modules(tree, roots(project)) for tree in (change.before, change.after))
    change.before.fetch(changed)
    change.after.fetch(changed)
    lost = _lost_words(then, now, changed)
    for path in _importers(project, change, changed, lost):
        content = _content(project, change.after, path)
        new_uses = set(imported.new_uses(path, change.before.read(path), content))
        told = set()
        for use in imported.uses(path, content):
            if use not in new_uses and lost.isdisjoint(use.words):
                continue
            if not (fault := fault_of(then, now, path, use)) or fault in told:
                continue
            was_whole = resolves(then, path, use)
            is_new = use.is_sure and path in changed and use in new_uses
            if (was_whole or is_new) and not _lies_elsewhere(project, now, path, use, content):
                told.add(fault)
                yield _finding(path, use, fault)


def _is_code(path: str) -> bool:
    return path.endswith(".py") or notebooks.is_notebook(path)


def roots(project: PreparedProject) -> list[str]:
    """Another project of the repository may be installed into this one."""
    folders = [project.name, *(other.name for other in project.checkout.projects)]
    return [posixpath.join(folder, inner) for folder in folders for inner in ("", "src")]


def _lost_words(then: Modules, now: Modules, changed: list[str]) -> set[str]:
    """The names of the modules, and of the things in them, that the change took away."""
    lost: set[str] = set()
    for path in filter(then.tree.files.__contains__, filter(paths.is_python, changed)):
        place = path.removesuffix(".py").removesuffix("/__init__")
        if path not in now.tree.files:
            lost.add(posixpath.basename(place))
        if (names := now.names(place)) is not None:
            lost |= (then.names(place) or set()) - names
    return lost


def _importers(
    project: PreparedProject, change: Change, changed: list[str], lost: set[str]
) -> list[str]:
    """pytest speaks for the tests."""
    is_tested = project.settings.wants("tests")
    own = [
        path
        for path in (change.after.files if lost else changed)
        if _is_code(path) and path in change.after.files and project.owns(path)
        if not (is_tested and paths.is_test_code(path)) and not _SAMPLES.search(path)
        if not paths.matches(path, project.settings.ignore)
    ]
    naming = re.compile(rf"\b({'|'.join(map(re.escape, lost))})\b".encode(errors="replace"))
    change.after.fetch(own)
    wanted = [p for p in own if p in changed or naming.search(_content(project, change.after, p))]
    change.before.fetch(wanted)
    return wanted


def _content(project: PreparedProject, tree: Tree, path: str) -> bytes:
    """A snapshot holds no copy of a big notebook."""
    return files.read(project.root / path) if notebooks.is_notebook(path) else tree.read(path)


def resolves(modules: Modules, path: str, use: Use) -> bool:
    places = modules.places(path, use.module)
    return any(not use.name or modules.provides(place, use.name) for place in places)


def fault_of(then: Modules, now: Modules, path: str, use: Use) -> str:
    """Empty also for a module that is not the repository's."""
    if resolves(now, path, use):
        return ""
    if places := now.places(path, use.module):
        is_known = any(map(now.is_closed, places)) or resolves(then, path, use)
        return f"`{use.module}` has no `{use.name}`" if is_known else ""
    parent = re.sub(r"(?<=\w)\.\w+$|\w+$", "", use.module)
    around = now.places(path, parent) if parent else []
    if then.places(path, use.module) or (around and all(map(now.is_closed, around))):
        # After `from shop import prices`, that may be any object by now.
        name = use.module.rpartition(".")[2]
        is_an_object = not use.is_sure and any(now.provides(place, name) for place in around)
        return "" if is_an_object else f"there is no module `{use.module}`"
    return ""


def _lies_elsewhere(
    project: PreparedProject, now: Modules, path: str, use: Use, content: bytes
) -> bool:
    """Among the installed packages, on a path that the code sets, or in what git ignores."""
    if not use.module.startswith("."):
        top, environment = use.module.partition(".")[0], project.environment
        sites = [*environment.sites, *environment.layers]
        if top in sys.stdlib_module_names or any(_holds(site, top) for site in sites):
            return True
        variables = [*project.plan.env, *project.settings.env]
        has_paths = b"sys.path" in content or "PYTHONPATH" in variables
        if has_paths and not now.places(path, use.module) and now.has_namesake(use.module):
            return True
    return is_ignored(project, now, path, use)


def is_ignored(project: PreparedProject, now: Modules, path: str, use: Use) -> bool:
    """What it names is on the disk, though in no snapshot."""
    parent, _, last = use.module.rpartition(".")
    around = [(use.module, use.name), (parent + "." * (not parent.strip(".")), last)]
    return any(
        _holds(project.root / place, name)
        for module, name in around
        for place in now.places(path, module)
        if name and not now.exists(f"{place}/{name}")
    )


def _holds(folder: Path, name: str) -> bool:
    """A deleted package may leave its folder behind, with bytecode alone."""
    patterns = (f"{name}.py", f"{name}.*so", f"{name}.*pyd", f"{name}/*.py")
    return any(glob.glob(pattern, root_dir=folder) for pattern in patterns)


def _finding(path: str, use: Use, fault: str) -> Finding:
    remedy = f"Correct each of these, or bring back what it names. {CHECK_AGAIN} --changed"
    if not use.cell:
        return Finding(NAME, path, use.line, "unresolved", fault, remedy)
    line, message = use.cell.line_in_the_file(use.line), use.cell.place(use.line) + fault
    return Finding(NAME, path, line, "unresolved", message, remedy)
