"""Each entry point of a project must lead to something. Loading one would run code unfenced."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from uv_gate.base import files, paths
from uv_gate.base.errors import BrokenConfigError
from uv_gate.base.finding import CHECK_AGAIN, Finding
from uv_gate.checks import imports
from uv_gate.checks.imports import NAME
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change, Tree
from uv_gate.project.imported import Use
from uv_gate.project.own_modules import Modules

__all__ = ["NAME", "run"]

_TARGET = re.compile(r"\s*(?P<module>[\w.]+)\s*:?\s*(?P<name>\w*)(?P<members>[\w.]*)")


class _EntryPoint(NamedTuple):
    name: str
    use: Use
    member: str
    """This is `run` for `shop.cli:App.run`, and empty for `shop.cli:main`."""


def run(project: PreparedProject, change: Change) -> list[Finding]:
    path = project.path_of("pyproject.toml")
    earlier = set(_declared(change.before, path))
    then = Modules(change.before, imports.roots(project))
    now = Modules(change.after, imports.roots(project))
    found = []
    for entry in _declared(change.after, path):
        name, use = entry.name, entry.use
        fault = imports.fault_of(then, now, path, use)
        is_newly_broken = entry not in earlier or imports.resolves(then, path, use)
        if fault and is_newly_broken and not imports.is_ignored(project, now, path, use):
            message = f"the entry point `{name}` leads nowhere: {fault}"
            remedy = f"Correct it in {path}, or bring back what it names. {CHECK_AGAIN} --changed"
            found.append(Finding(NAME, path, 0, "entry-point", message, remedy))
        elif entry.member and _lacks_member(change, now, path, entry, is_new=entry not in earlier):
            found.append(_maybe_inherited(path, entry))
    return found


def _lacks_member(
    change: Change, modules: Modules, manifest: str, entry: _EntryPoint, *, is_new: bool
) -> bool:
    """Tell whether the change took a definition of the member away, or there has never been one.

    Unless the entry point's own module defines it, any may, since the object may be imported.
    """
    defined = rf"(def|class) {entry.member}\b"
    defined_or_assigned = rf"{defined}|\b{entry.member} *[:=]"
    places = modules.places(manifest, entry.use.module)
    own = [place + ending for place in places for ending in (".py", "/__init__.py")]
    if not own or _files_with(defined_or_assigned, change.after, own):
        return False
    if is_new:
        return not _files_with(defined_or_assigned, change.after, change.after.files)
    then, now = (_files_with(defined, tree, change.paths) for tree in change.sides)
    return now < then


def _files_with(pattern: str, tree: Tree, among: Iterable[str]) -> int:
    contents = map(tree.read, filter(paths.is_python, among))
    return sum(bool(re.search(pattern.encode(), content)) for content in contents)


def _maybe_inherited(manifest: str, entry: _EntryPoint) -> Finding:
    """Only running the code would show whether the object gets its member from elsewhere."""
    return Finding.notice(
        NAME,
        f"the entry point `{entry.name}` in {manifest} needs `{entry.use.name}.{entry.member}`, "
        f"but no definition of `{entry.member}` was found for it. Unless it is inherited, "
        "correct that.",
    )


def _declared(tree: Tree, path: str) -> Iterator[_EntryPoint]:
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
                use = Use(named["module"], named["name"], is_sure=True, line=0, cell=None)
                yield _EntryPoint(name, use, member=named["members"].rpartition(".")[2])
