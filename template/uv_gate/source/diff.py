"""What a change did to the definitions of its Python files, those of the tests included."""

import ast
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from uv_gate.base.node_id import NodeId
from uv_gate.git.change import Change, Tree
from uv_gate.source import functions, syntax
from uv_gate.source.syntax import Def


class ChangedFunction(NamedTuple):
    path: str
    qualname: str
    node: Def
    earlier: Def | None
    """This is the function that had its name before the change."""
    new_statements: list[ast.AST]
    """These statements were neither just laid out anew, nor moved here from another function."""
    does_the_same: bool
    """The function was only moved, renamed, annotated or laid out anew."""

    @property
    def entry(self) -> str:
        """This is the function's name in the tracer's record."""
        return f"{self.path}::{self.qualname}"

    @property
    def name(self) -> str:
        """This is its name with its class, and without any function around it."""
        return self.qualname.rpartition("<locals>.")[2]

    @property
    def node_id(self) -> NodeId:
        """This is what pytest calls the function, if it is a test."""
        return NodeId.of(self.path, self.qualname.replace(".", "::"))

    @property
    def is_new(self) -> bool:
        return not self.earlier and not self.does_the_same


class Diff(NamedTuple):
    functions: list[ChangedFunction]
    otherwise_edited: set[str]
    """In these files a statement outside all functions changed, or a function was removed."""
    with_values_changed: set[str]
    """In these files an assignment outside all functions was changed or removed."""
    former_names: set[str]
    """The functions that had these names are still in their files, under other names."""

    @property
    def new_tests(self) -> set[NodeId]:
        """A test is new if its function is among these. Other new functions are among them too."""
        return {each.node_id for each in self.functions if each.is_new}


class _FileEdit(NamedTuple):
    """A function whose text changed is in both lists: once as it was, and once as it is."""

    path: str
    old_module: ast.Module
    new_module: ast.Module
    removed: list[tuple[str, Def]]
    added: list[tuple[str, Def]]


@lru_cache(maxsize=8)
def of(change: Change) -> Diff:
    edits = [_edit_of(change, path) for path in syntax.changed_python(change)]
    removed_statements = {heading for edit in edits for heading in _statements_lost(edit)}
    removed_behaviours = {functions.behaviour(node) for edit in edits for _, node in edit.removed}
    result = Diff([], set(), set(), set())
    for edit in edits:
        result.functions.extend(_changed_functions(edit, removed_statements, removed_behaviours))
        result.former_names.update(_former_names(edit))
        old, new = _outside_functions(edit.old_module), _outside_functions(edit.new_module)
        lost = [old[heading] for heading in old.keys() - new.keys()]
        gained = [new[heading] for heading in new.keys() - old.keys()]
        if lost or not all(isinstance(each, Def) for each in gained):
            result.otherwise_edited.add(edit.path)
        if any(isinstance(each, ast.Assign | ast.AnnAssign) for each in lost):
            result.with_values_changed.add(edit.path)
    return result


def _edit_of(change: Change, path: str) -> _FileEdit:
    old = _functions_by_name_and_text(change.before, path)
    new = _functions_by_name_and_text(change.after, path)
    return _FileEdit(
        path,
        old_module=syntax.parse_or_empty(change.before.read(path)),
        new_module=syntax.parse_or_empty(change.after.read(path)),
        removed=[(name, node) for (name, text), node in old.items() if (name, text) not in new],
        added=[(name, node) for (name, text), node in new.items() if (name, text) not in old],
    )


def _functions_by_name_and_text(tree: Tree, path: str) -> dict[tuple[str, str], Def]:
    lines = tree.lines(path)
    found = {}
    for name, node in functions.functions_in(syntax.parse_or_empty(tree.read(path))):
        span = functions.span_of(node)
        found[name, "\n".join(lines[span.start - 1 : span.stop - 1])] = node
    return found


def _statements_lost(edit: _FileEdit) -> Iterator[object]:
    """Yield the heading of each statement that has left a function, perhaps for another."""
    today = dict(edit.added)
    for name, node in edit.removed:
        yield from _headings(node) - _headings(today.get(name))


def _former_names(edit: _FileEdit) -> set[str]:
    old, new = dict(edit.removed), dict(edit.added)
    under_new_names = {functions.behaviour(new[name]) for name in new.keys() - old.keys()}
    gone = (old[name] for name in old.keys() - new.keys())
    return {node.name for node in gone if functions.behaviour(node) in under_new_names}


def _changed_functions(
    edit: _FileEdit, removed_statements: set[object], removed_behaviours: set[object]
) -> Iterator[ChangedFunction]:
    earlier_forms = dict(edit.removed)
    for name, node in edit.added:
        earlier = earlier_forms.get(name)
        known = removed_statements | _headings(earlier)
        new_statements = [
            each for each in functions.statements_in(node) if functions.heading(each) not in known
        ]
        if earlier:
            does_the_same = functions.behaviour(node) == functions.behaviour(earlier)
        else:
            does_the_same = functions.behaviour(node) in removed_behaviours
        yield ChangedFunction(edit.path, name, node, earlier, new_statements, does_the_same)


def _headings(function: Def | None) -> set[object]:
    if not function:
        return set()
    return set(map(functions.heading, functions.statements_in(function)))


def _outside_functions(module: ast.Module) -> dict[object, ast.AST]:
    return {functions.heading(each): each for each in functions.outside_functions(module)}
