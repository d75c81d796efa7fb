"""A function's statements, without what no one would write a test for."""

import ast
import re
from collections.abc import Iterator

from uv_gate.weakening import syntax
from uv_gate.weakening.syntax import Def

_BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")
_NO_BEHAVIOUR = ("annotation", "type_comment", "simple")
_TELLING = re.compile(
    r"(?i)(.*\.)?(_*(\w+_)?(log|logger|logging|console|warnings|traceback|metrics|span)(\(.*\))?\.\w+"
    r"|_*(p?print|s?echo|warn|log|debug|console)(_\w+)?|std(err|out)\.\w+)"
)


def within(node: ast.AST) -> Iterator[ast.AST]:
    """Its statements and clauses at any depth, but not those of an inner function or class."""
    for block in _BLOCKS:
        for each in getattr(node, block, ()):
            if not is_idle(each):
                yield each
                if not isinstance(each, Def | ast.ClassDef):
                    yield from within(each)


def is_idle(node: ast.AST) -> bool:
    """A docstring, an import, a declaration, a message, or a choice among those."""
    match node:
        case ast.Expr(ast.Call(func, _, named) | ast.Await(ast.Call(func, _, named))):
            is_styled = any(each.arg == "style" for each in named)  # As rich builds its output.
            return is_styled or bool(_TELLING.fullmatch(ast.unparse(func)))
        case ast.If(_, body, orelse):
            return all(map(is_idle, [*body, *orelse]))
        case ast.Expr(ast.Constant()) | ast.AnnAssign(value=None):
            return True
    return isinstance(node, ast.Pass | ast.Import | ast.ImportFrom | ast.Global | ast.Nonlocal)


def heading(node: ast.AST) -> object:
    """Equal for statements that do the same, their blocks, annotations and messages aside."""
    match node:
        case ast.Raise(exc):
            return ast.Raise, syntax.last_name(exc)
        case ast.Assign([target], value) | ast.AnnAssign(target, value=value):
            return ast.Assign, syntax.shape([target, value])
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            return type(node), name
    fields = (name for name in node._fields if name not in (*_BLOCKS, *_NO_BEHAVIOUR))
    return type(node), *(syntax.shape(getattr(node, name, None)) for name in fields)


def parts(statement: ast.AST) -> list[ast.AST]:
    """All but its blocks."""
    blocks = ast.stmt | ast.ExceptHandler | ast.match_case
    return [part for part in ast.iter_child_nodes(statement) if not isinstance(part, blocks)]


def behaviour(function: Def) -> object:
    """Equal for functions that do the same."""
    defaults = [*function.args.defaults, *filter(None, function.args.kw_defaults)]
    body = [
        (getattr(n, "col_offset", 0) - function.col_offset, heading(n)) for n in within(function)
    ]
    return syntax.shape(defaults), tuple(body)


def lines_of(node: ast.AST) -> range:
    """Of its heading, for a statement with a block."""
    first, body = getattr(node, "lineno", 0), getattr(node, "body", None)
    last = body[0].lineno - 1 if body else getattr(node, "end_lineno", 0)
    return range(first, max(first, last) + 1) if first else range(0)


def functions(node: ast.AST, prefix: str = "") -> Iterator[tuple[str, Def]]:
    """Each with its name as `__qualname__` has it."""
    for each in (each for block in _BLOCKS for each in getattr(node, block, ())):
        if isinstance(each, Def):
            yield prefix + each.name, each
            yield from functions(each, f"{prefix}{each.name}.<locals>.")
        else:
            is_class = isinstance(each, ast.ClassDef)
            yield from functions(each, f"{prefix}{each.name}." if is_class else prefix)
