"""What a change did to the definitions of its Python files, those of the tests too."""

import ast
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from uv_gate.base.node_id import NodeId
from uv_gate.git.change import Change, Tree
from uv_gate.source import functions, syntax
from uv_gate.source.syntax import Def

_EMPTY = ast.Module([], [])


class ChangedFunction(NamedTuple):
    path: str
    qualname: str
    node: Def
    earlier: Def | None
    """What had its name before the change."""
    new_statements: list[ast.AST]
    """Neither laid out anew, nor moved here from another function."""
    does_the_same: bool
    """It was only moved, renamed, annotated or laid out anew."""

    @property
    def entry(self) -> str:
        """As the tracer names it."""
        return f"{self.path}::{self.qualname}"

    @property
    def name(self) -> str:
        return self.qualname.rpartition("<locals>.")[2]

    @property
    def node_id(self) -> NodeId:
        """If it is a test."""
        return NodeId.of(self.path, self.qualname.replace(".", "::"))

    @property
    def is_new(self) -> bool:
        return not self.earlier and not self.does_the_same


class Diff(NamedTuple):
    functions: list[ChangedFunction]
    otherwise_edited: set[str]
    """The files in which a statement outside all functions changed, or a function went."""
    with_values_changed: set[str]
    """Of those, the ones in which a constant or the like lost its value."""

    @property
    def new_tests(self) -> set[NodeId]:
        """The one answer to whether a test is new: its function is among these."""
        return {each.node_id for each in self.functions if each.is_new}


class _File(NamedTuple):
    module: ast.Module
    functions: dict[tuple[str, tuple[str, ...]], Def]
    """By name and text."""


@lru_cache(maxsize=8)
def of(change: Change) -> Diff:
    pairs = {
        path: (_read(change.before, path), _read(change.after, path))
        for path in syntax.changed_python(change)
    }
    gone = [n for old, new in pairs.values() for n in _only_in(old, new).values()]
    moved = {heading for old, new in pairs.values() for heading in _statements_lost(old, new)}
    behaviours = set(map(functions.behaviour, gone))
    found = Diff([], set(), set())
    for path, (old, new) in pairs.items():
        found.functions.extend(_changed(path, old, new, moved, behaviours))
        was, now = (_outside_functions(each.module) for each in (old, new))
        lost = [was[heading] for heading in was.keys() - now.keys()]
        if lost or any(not isinstance(now[each], Def) for each in now.keys() - was.keys()):
            found.otherwise_edited.add(path)
        if any(isinstance(each, ast.Assign | ast.AnnAssign) for each in lost):
            found.with_values_changed.add(path)
    return found


def _read(tree: Tree, path: str) -> _File:
    module, lines = syntax.parse(tree.read(path)) or _EMPTY, tree.lines(path)
    found = {}
    for name, node in functions.functions_in(module):
        span = functions.span_of(node)
        found[name, tuple(lines[span.start - 1 : span.stop - 1])] = node
    return _File(module, found)


def _only_in(file: _File, other: _File) -> dict[tuple[str, tuple[str, ...]], Def]:
    return {key: node for key, node in file.functions.items() if key not in other.functions}


def _statements_lost(old: _File, new: _File) -> Iterator[object]:
    now = {name: node for (name, _), node in _only_in(new, old).items()}
    for (name, _), node in _only_in(old, new).items():
        yield from _headings(node) - _headings(now.get(name))


def _headings(function: Def | None) -> set[object]:
    return set(map(functions.heading, functions.statements_in(function or _EMPTY)))


def _changed(
    path: str, old: _File, new: _File, moved: set[object], behaviours: set[object]
) -> Iterator[ChangedFunction]:
    """`moved` has each statement that left a function. `behaviours` are of the earlier forms."""
    earlier = {name: node for (name, _), node in _only_in(old, new).items()}
    for (name, _), node in _only_in(new, old).items():
        old_ones = moved | _headings(earlier.get(name))
        own = [s for s in functions.statements_in(node) if functions.heading(s) not in old_ones]
        known = {functions.behaviour(earlier[name])} if name in earlier else behaviours
        does_the_same = functions.behaviour(node) in known
        yield ChangedFunction(path, name, node, earlier.get(name), own, does_the_same)


def _outside_functions(module: ast.Module) -> dict[object, ast.AST]:
    return {functions.heading(each): each for each in functions.outside_functions(module)}
