"""Conditions that may give the same whichever way they go, so that a bug in them is none."""

import ast

from uv_gate.proof import statements
from uv_gate.weakening import syntax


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


def is_a_shortcut(test: ast.expr, statement: ast.AST) -> bool:
    """As in `if not rows: return 0`."""
    if not isinstance(statement, ast.If) or test is not statement.test:
        return False
    body = (each for each in statement.body if not statements.is_idle(each))
    return _is_a_trivial_case(test) and all(map(_is_a_plain_exit, body))


def _is_a_trivial_case(test: ast.expr) -> bool:
    """Empty, short or the very same. Not a flag such as `dry_run`, nor `user != owner`."""
    match test:
        case ast.BoolOp(_, values):
            return all(map(_is_a_trivial_case, values))
        case ast.UnaryOp(ast.Not()) | ast.Compare(_, [ast.Is()]):
            return True
        case ast.Compare(_, _, [ast.Constant(value)]):
            return value in ("", 0, 1, 2)
    return False


def _is_a_plain_exit(statement: ast.stmt) -> bool:
    """A refusal raises or builds its reply, and a bare `return` keeps an effect from happening."""
    if isinstance(statement, ast.Return) and statement.value:
        return not syntax.calls([statement.value])
    return isinstance(statement, ast.Continue | ast.Break)
