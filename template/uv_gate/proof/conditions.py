"""Conditions whose bug may be none: both ways give the same, or no one would test the other."""

import ast
import re

from uv_gate.proof import statements
from uv_gate.weakening import syntax

_INTERNAL = ("AssertionError", "RuntimeError")
_CANNOT_HAPPEN = re.compile(r"(?i)AssertionError|unexpected|unreachable|should n(ot|ever)")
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


def is_not_worth_a_test(test: ast.expr, statement: ast.AST) -> bool:
    """There is nothing to do, as in `if not rows: return`, or the case cannot happen."""
    match _body_under(test, statement):
        case [ast.Return(None) | ast.Continue()]:
            return _is_about_nothing(test)
        case [ast.Assign(_, value)] if ast.unparse(value) in ("[]", "{}", "set()"):
            return _is_about_nothing(test)
        case [*_, ast.Raise(exc)] as body if syntax.last_name(exc) in _INTERNAL:
            return bool(_CANNOT_HAPPEN.search(" ".join(map(ast.unparse, body))))
    return False


def is_a_shortcut(test: ast.expr, statement: ast.AST) -> bool:
    """As in `if not rows: return 0`, or in `if not isinstance(p, Path): p = Path(p)`."""
    match _body_under(test, statement):
        case [ast.Assign([ast.Name(name)])]:
            return f"isinstance({name}," in ast.unparse(test)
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
