"""What a change did to the source: the functions that it wrote or changed, and the rest."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from uv_gate.base import paths
from uv_gate.git.change import Change
from uv_gate.project import layout
from uv_gate.project.checkout import Project
from uv_gate.proof import statements
from uv_gate.proof.rewording import Rewording
from uv_gate.weakening import syntax
from uv_gate.weakening.syntax import Def

_ABOUT_THE_MODULE = ("__all__", "__version__", "__slots__")
_ONLY_RUN_BY_HAND = {"benchmark", "benchmarks", "examples"}
_TYPES = ("Literal", "Union", "Optional", "Callable", "TypeVar", "ParamSpec", "TypeAlias")


class Function(NamedTuple):
    path: str
    name: str
    """As `__qualname__` has it."""
    node: Def
    changed: list[ast.AST]
    """Its new statements."""
    earlier: list[Def]
    """What had its name before the change."""
    is_written: bool
    """Its code is this change's own, and was not just moved or edited."""
    reworded: set[ast.AST]
    """Of its new statements, those that only say in other words what an old one said."""

    @property
    def is_new(self) -> bool:
        return not self.earlier

    @property
    def shown(self) -> str:
        return self.name.rpartition("<locals>.")[2]


class Edit(NamedTuple):
    """Of one file."""

    functions: list[Function]
    changes_old_code: bool
    new_names: set[str]
    """Of its new top-level functions and classes."""


def changed_files(project: Project, change: Change) -> list[str]:
    """The Python files that the project ships, or did."""
    code = [
        path
        for path in change.paths
        if path.endswith(".py") and change.after.holds_content(path) and project.owns(path)
        if not (paths.is_test_code(path) or paths.is_migration(path) or syntax.is_agents_own(path))
        if not paths.matches(path, project.settings.ignore)
    ]
    shipped = set(layout.shipped(project, change.after) if code else ()) - _ONLY_RUN_BY_HAND
    return [path for path in code if project.local(path).split("/")[0] in shipped]


def edit_of(path: str, change: Change) -> Edit:
    old, new = (syntax.parse(tree.read(path)) for tree in (change.before, change.after))
    if not old or not new:
        return Edit([], False, set())
    found = list(_changed_functions(path, change, old, new))
    kept = set(map(statements.heading, _outside_functions(new)))
    lost = any(statements.heading(node) not in kept for node in _outside_functions(old))
    named = [{n.name for n in m.body if isinstance(n, Def | ast.ClassDef)} for m in (old, new)]
    return Edit(found, lost or not all(each.is_new for each in found), named[1] - named[0])


def needs_a_test(function: Function, change: Change) -> bool:
    """Not a declaration, a getter, an aid to debugging, or what is marked as beyond the tests."""
    node = function.node
    heading = change.after.lines(function.path)[node.lineno - 1 : node.body[0].lineno]
    is_exempt = node.name == "__repr__" or re.search(r"(?i)pragma:? *no *cover", "".join(heading))
    return not (is_exempt or _is_a_getter(node)) and any(
        syntax.last_name(getattr(each, "exc", None)) != "NotImplementedError"
        for each in statements.within(node)
    )


def _is_a_getter(node: Def) -> bool:
    match list(statements.within(node)):
        case [ast.Return(ast.Attribute(ast.Name("self")))]:
            return True
    return False


def _changed_functions(
    path: str, change: Change, old: ast.Module, new: ast.Module
) -> Iterator[Function]:
    old_text, new_text = change.before.lines(path), change.after.lines(path)
    namesakes: dict[str, list[Def]] = {}
    rewording = Rewording(old, new)
    for name, node in statements.functions(old):
        namesakes.setdefault(name, []).append(node)
    for name, node in statements.functions(new):
        earlier = namesakes.get(name, [])
        if any(_text(each, old_text) == _text(node, new_text) for each in earlier):
            continue
        if any(rewording.does_the_same(each, node) for each in earlier):
            continue
        if not earlier and rewording.was_a_lambda(node):
            continue
        own, changed = list(statements.within(node)), _new_statements(path, change, node, earlier)
        is_written = len(changed) > len(own) / 2 if not earlier else len(changed) == len(own)
        if earlier or changed or not own:  # Otherwise it was moved or renamed.
            reworded = rewording.among(changed, earlier)
            yield Function(path, name, node, changed, earlier, is_written, reworded)


def _new_statements(path: str, change: Change, node: Def, earlier: list[Def]) -> list[ast.AST]:
    """Neither laid out anew, nor moved here from anywhere in the change."""
    had = Counter(statements.heading(n) for each in earlier for n in statements.within(each))
    written = change.new_lines.get(path, set())
    return [
        each
        for each in statements.within(node)
        if not had[statements.heading(each)] and not written.isdisjoint(statements.lines_of(each))
    ]


def _text(node: Def, lines: list[str]) -> list[str]:
    return lines[node.lineno - 1 : node.end_lineno]


def _outside_functions(holder: ast.Module | ast.ClassDef) -> Iterator[ast.AST]:
    """Constants and the like, but no names for types."""
    for name, node in syntax.statements(holder.body):
        if isinstance(node, ast.ClassDef):
            yield from _outside_functions(node)
        elif name not in _ABOUT_THE_MODULE and _is_a_value(node):
            yield node


def _is_a_value(node: ast.stmt) -> bool:
    if not isinstance(node, ast.Assign | ast.AnnAssign):
        return False
    made_by = node.value.value if isinstance(node.value, ast.Subscript) else node.value
    annotation = getattr(node, "annotation", None)
    return all(syntax.last_name(each) not in _TYPES for each in (made_by, annotation))
