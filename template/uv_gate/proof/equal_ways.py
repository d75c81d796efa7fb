"""Conditions that may give the same whichever way they go, so that a bug in them is none."""

import ast
import re

from uv_gate.proof import statements
from uv_gate.weakening import syntax

_FLAG = re.compile(
    r"(?i)\b_*(is|has|can|may|should)_|allow|permi|auth|admin|owner|user|valid|enabled|active"
    r"|confirm|force|apply|\bok\b|success"
)


def is_a_clamp(node: ast.Compare, statement: ast.AST) -> bool:
    """Either bound will do in `if n > most: n = most`, or in `if len(s) > 9: s = s[:9]`."""
    sides = {syntax.shape(side) for side in (node.left, *node.comparators)}
    outcomes = [getattr(each, "value", None) for each in statements.within(statement)]
    for each in ast.walk(statement):
        if isinstance(each, ast.IfExp) and node in ast.walk(each.test):
            outcomes += [each.body, each.orelse]
    lengths = [
        ast.Call(ast.Name("len", ast.Load()), [part.value], [])
        for part in syntax.walk(filter(None, outcomes))
        if isinstance(part, ast.Subscript) and isinstance(part.slice, ast.Slice)
    ]
    return not sides.isdisjoint(map(syntax.shape, [*outcomes, *lengths]))


def skips_nothing(test: ast.expr, statement: ast.AST) -> bool:
    """As in `if not rows: return`. No one writes a test for having nothing to do."""
    match _body_under(test, statement):
        case [ast.Return(None) | ast.Continue()]:
            return _is_about_nothing(test)
    return False


def is_a_shortcut(test: ast.expr, statement: ast.AST) -> bool:
    """As in `if not rows: return 0`."""
    match _body_under(test, statement):
        case [ast.Return(ast.expr() as value)]:
            return _is_a_trivial_case(test) and not syntax.calls([value])
        case [ast.Continue() | ast.Break()]:
            return _is_a_trivial_case(test)
    return False


def _body_under(test: ast.expr, statement: ast.AST) -> list[ast.stmt]:
    if isinstance(statement, ast.If) and test is statement.test:
        return [each for each in statement.body if not statements.is_idle(each)]
    return []


def _is_about_nothing(test: ast.expr) -> bool:
    match test:
        case ast.BoolOp(_, values):
            return all(map(_is_about_nothing, values))
        case ast.UnaryOp(ast.Not(), ast.Call(ast.Name("hasattr" | "isinstance"))):
            return True
        case ast.UnaryOp(ast.Not(), ast.Name() | ast.Attribute()) | ast.Compare(
            _, [ast.Is()], [ast.Constant(None)]
        ):
            return not _FLAG.search(ast.unparse(test))
    return False


def _is_a_trivial_case(test: ast.expr) -> bool:
    """Empty, short or the very same. Not a flag such as `dry_run`, nor `user != owner`."""
    match test:
        case ast.BoolOp(_, values):
            return all(map(_is_a_trivial_case, values))
        case ast.UnaryOp(ast.Not()) | ast.Compare(_, [ast.Is()]):
            return not _FLAG.search(ast.unparse(test))
        case ast.Compare(_, _, [ast.Constant(value)]):
            return value in ("", 0, 1, 2)
    return False
