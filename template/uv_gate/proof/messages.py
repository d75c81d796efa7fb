"""The statements that only prepare a message, as `size = n / 1024` does for `print(size)`."""

import ast

from uv_gate.proof import statements
from uv_gate.weakening import syntax
from uv_gate.weakening.syntax import Def

_FOR_PEOPLE = ("msg", "message", "hint", "icon", "style")
_COMPLAINTS = ("error", "fail", "warning")


def preparing(function: Def) -> set[ast.AST]:
    """Those that fill a local variable which only messages read, and the choices among them."""
    told = [node for node in ast.walk(function) if _is_a_message(node)]
    rest, found = set(statements.within(function)).difference(told), set[ast.AST]()
    own = _own_variables(function)
    while True:
        needed = set[str]().union(*(_names_read(each) - {_variable(each)} for each in rest))
        only_told = own.intersection(set[str]().union(*map(_names_read, [*told, *found]))) - needed
        more = {each for each in rest if _variable(each) in only_told or _chooses(each, found)}
        more.update(filter(_is_for_people, rest))
        if not more:
            return found
        rest, found = rest - more, found | more


def _own_variables(function: Def) -> set[str]:
    """Not what it was given, nor what it shares."""
    nodes = list(ast.walk(function))
    names = (node for node in nodes if isinstance(node, ast.Name))
    shared = (node.names for node in nodes if isinstance(node, ast.Global | ast.Nonlocal))
    given = (node.arg for node in nodes if isinstance(node, ast.arg))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}.difference(given, *shared)


def _is_for_people(node: ast.AST) -> bool:
    """A label that is not put together from parts may be a classifier's result."""
    is_composed = isinstance(getattr(node, "value", None), ast.JoinedStr)
    return _variable(node) in _FOR_PEOPLE or (_variable(node) == "label" and is_composed)


def _chooses(node: ast.AST, among: set[ast.AST]) -> bool:
    return isinstance(node, ast.If) and among.issuperset(statements.within(node))


def _is_a_message(node: ast.AST) -> bool:
    if isinstance(node, ast.Expr):
        return statements.is_idle(node) or syntax.last_name(node.value) in _COMPLAINTS
    return isinstance(node, ast.Raise)


def _variable(node: ast.AST) -> str:
    match node:
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            return name
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "append" | "extend" | "add"))):
            return name
        case ast.AugAssign(ast.Name(name)):
            return name
    return ""


def _names_read(statement: ast.AST) -> set[str]:
    """In its heading, or anywhere in a function or class that it defines."""
    parts = (
        [statement] if isinstance(statement, Def | ast.ClassDef) else statements.parts(statement)
    )
    names = (node for part in parts for node in ast.walk(part) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Load)}
