"""The functions of a Python file, and the statements of each."""

import ast
import io
import tokenize
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from uv_gate.source import syntax
from uv_gate.source.syntax import Def

BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")
_NO_BEHAVIOUR = ("annotation", "type_comment", "simple")
_DECLARATIONS = ast.Pass | ast.Import | ast.ImportFrom | ast.Global | ast.Nonlocal


def functions_in(node: ast.AST, prefix: str = "") -> Iterator[tuple[str, Def]]:
    """Yield each function at any depth, with its name as `__qualname__` has it."""
    for each in _children(node):
        if isinstance(each, Def):
            yield prefix + each.name, each
            yield from functions_in(each, f"{prefix}{each.name}.<locals>.")
        elif isinstance(each, ast.ClassDef):
            yield from functions_in(each, f"{prefix}{each.name}.")
        else:
            yield from functions_in(each, prefix)


def statements_in(node: ast.AST) -> Iterator[ast.AST]:
    """Yield the statements that do something, but none within an inner function or class."""
    for each in _children(node):
        is_bare_annotation = isinstance(each, ast.AnnAssign) and not each.value
        if not (isinstance(each, _DECLARATIONS) or syntax.is_docstring(each) or is_bare_annotation):
            yield each
            if not isinstance(each, Def | ast.ClassDef):
                yield from statements_in(each)


def outside_functions(node: ast.AST) -> Iterator[ast.AST]:
    """Yield the statements of a module and of its classes, imports included."""
    for each in _children(node):
        if not syntax.is_docstring(each):
            yield each
            if not isinstance(each, Def):
                yield from outside_functions(each)


def heading(statement: ast.AST) -> object:
    """Return a value that is equal for statements that do the same.

    The blocks below a statement, its annotations and the text of an exception do not count.
    """
    match statement:
        case ast.Raise(error):
            return ast.Raise, syntax.last_name(error)
        case ast.Assign([target], value) | ast.AnnAssign(target, value=value):
            return ast.Assign, syntax.shape([target, value])
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
            return type(statement), name
    fields = (name for name in statement._fields if name not in (*BLOCKS, *_NO_BEHAVIOUR))
    return type(statement), *(syntax.shape(getattr(statement, name, None)) for name in fields)


def behaviour(function: Def) -> object:
    """Return a value that is equal for functions that do the same, whatever they are called."""
    defaults = [*function.args.defaults, *filter(None, function.args.kw_defaults)]
    # The indentation tells which block a statement is in.
    body = [
        (getattr(each, "col_offset", 0) - function.col_offset, heading(each))
        for each in statements_in(function)
    ]
    return syntax.shape(defaults), tuple(body)


def lines_of(statement: ast.AST) -> range:
    """Return a statement's lines. For a statement with a block, return those of its heading."""
    first = getattr(statement, "lineno", 0)
    if not first:
        return range(0)  # A `case` has no line of its own.
    body = getattr(statement, "body", None)
    last = body[0].lineno - 1 if body else getattr(statement, "end_lineno", first)
    return range(first, max(first, last) + 1)


def span_of(function: Def) -> range:
    """Return the function's lines, from its first decorator on."""
    first = min(each.lineno for each in [function, *function.decorator_list])
    return range(first, syntax.line_range(function).stop)


@lru_cache(maxsize=64)
def comments(content: bytes) -> dict[int, str]:
    """Return the comments of a file, by the number of their line."""
    found = {}
    with suppress(SyntaxError, tokenize.TokenError):
        for token in tokenize.tokenize(io.BytesIO(content).readline):
            if token.type == tokenize.COMMENT:
                found[token.start[0]] = token.string
    return found


def _children(node: ast.AST) -> Iterator[ast.AST]:
    for block in BLOCKS:
        yield from getattr(node, block, ())
