"""Assertions that hold whatever the code does, such as `assert x == x`. No trap shows these."""

import ast

from uv_gate.source import syntax
from uv_gate.source.syntax import Def, last_name


def is_always_true(condition: ast.expr, function: Def) -> bool:
    match _resolved(condition, function):
        case ast.Constant(value):
            return bool(value)
        case ast.Tuple([_, *_]) | ast.Compare(ast.Constant(), _, [ast.Constant()]):
            return True
        case ast.BoolOp(ast.Or(), values):
            return any(is_always_true(value, function) for value in values)
        case ast.BoolOp(ast.And(), values):
            return all(is_always_true(value, function) for value in values)
        case ast.Compare(left, [ast.Eq() | ast.GtE() | ast.LtE()], [right]):
            return _is_the_same_value(left, right, function)
        case ast.Compare(ast.Name() as left, [ast.Is()], [right]):
            return _is_the_same_value(left, right, function)
    return False


def always_passes(call: ast.Call, function: Def) -> bool:
    """Say whether a call such as `assertTrue(...)` or `assertEqual(...)` cannot fail."""
    name = last_name(call)
    if name == "assertTrue" and len(call.args) == 1:
        return is_always_true(call.args[0], function)
    if "equal" in name.lower() and len(call.args) >= 2:
        return _is_the_same_value(call.args[0], call.args[1], function)
    return False


def _is_the_same_value(left: ast.expr, right: ast.expr, function: Def) -> bool:
    match right:
        case ast.Call(args=[expected, *_]) if last_name(right) == "approx":
            right = expected
    # Results from two moments may differ, unless the test makes no other call in between.
    calls = set(map(syntax.shape, syntax.nodes_of_type(ast.Call, function.body)))
    if calls == {syntax.shape(_resolved(left, function))}:
        left, right = _resolved(left, function), _resolved(right, function)
    if syntax.shape(left) == syntax.shape(right):
        # Two objects that are built alike, as in `Money(1) == Money(1)`, are a fair test of `==`.
        return not last_name(left)[:1].isupper()
    return _is_an_alias(left, right, function) or _is_an_alias(right, left, function)


def _is_an_alias(alias: ast.expr, original: ast.expr, function: Def) -> bool:
    """Say whether `alias` is a variable that was assigned from the variable `original`."""
    value = _resolved(alias, function)
    return isinstance(original, ast.Name) and syntax.shape(original) == syntax.shape(value)


def _resolved(node: ast.expr, function: Def) -> ast.expr:
    """Return the value of a variable that is assigned once and read once, or else the node."""
    if not isinstance(node, ast.Name):
        return node
    names = [each.id for each in syntax.nodes_of_type(ast.Name, [function])]
    if names.count(node.id) == 2:
        for name, statement in syntax.statements(function.body):
            if name == node.id and isinstance(statement, ast.Assign):
                return statement.value
    return node
