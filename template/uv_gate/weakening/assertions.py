"""What in a test can fail. Reading settles the plain cases, and a run with traps the rest."""

import ast
import re
from typing import TypeGuard

from uv_gate.source import syntax
from uv_gate.source.syntax import Def, last_name
from uv_gate.source.written_tests import Test
from uv_gate.testrun import probing

_ASSERTING = re.compile(
    r"(?i).*assert.*|raises|warns|deprecated_call|fail|expect|.*match_lines.*"
    r"|check_(call|returncode)|raise_for_status"
)
_FIXTURE_ASSERTING = ("check", "verify")


def has_assertion(test: Test) -> bool:
    nodes = list(syntax.walk(test.code))
    caught = set(syntax.walk(each for node in nodes if _swallows(node) for each in node.body))
    return any(_asserts(node, test.node) for node in nodes if node not in caught)


def _swallows(node: ast.AST) -> TypeGuard[ast.Try]:
    """Whether it catches a failed assertion, and then at most prints it and returns a constant."""
    for handler in node.handlers if isinstance(node, ast.Try) else ():
        kinds = set(map(last_name, getattr(handler.type, "elts", [handler.type])))
        if kinds & {"", "AssertionError", "Exception", "BaseException"}:
            return all(map(_only_tells, handler.body))
    return False


def _only_tells(node: ast.stmt) -> bool:
    match node:
        case ast.Pass() | ast.Return(None | ast.Constant()) | ast.Import():
            return True
        case ast.Expr(call):
            return last_name(call) in ("print", "print_exc", "error", "exception", "warning")
    return False


def plainly_asserts(test: Test) -> bool:
    """Whether an assertion is sure to be reached, and nothing can swallow its failure."""
    own_decorators = {getattr(node, "name", None) for node in test.code if isinstance(node, Def)}
    if "xfail" in test.names or own_decorators & set(map(last_name, test.node.decorator_list)):
        return False
    for node in test.node.body:
        if _is_assertion(node, test.node):
            return True
        if any(isinstance(part, ast.Return) for part in ast.walk(node)):
            break
    return False


def plainly_calls(test: Test) -> bool:
    """A test without assertions still fails when a call raises, unless that is caught."""
    for node in test.node.body:
        if isinstance(node, ast.Return | ast.Try) or "suppress" in syntax.calls([node]):
            break
        if syntax.calls([node]):
            return True
    return False


def with_traps(content: bytes) -> bytes:
    """The code with a failure before each assertion. A test that still passes cannot fail."""
    return probing.rewritten(content, _set_traps)


def _set_traps(module: ast.Module) -> None:
    trap: list[ast.stmt] = [ast.Expr(probing.call("trap"))]
    for function in [node for node in ast.walk(module) if isinstance(node, Def)]:
        for node in list(ast.walk(function)):
            for field, body in ast.iter_fields(node):
                if field in ("body", "orelse", "finalbody") and isinstance(body, list):
                    body[:] = _trapped(body, function, trap)


def _trapped(body: list[ast.stmt], function: Def, trap: list[ast.stmt]) -> list[ast.stmt]:
    result = []
    for statement in body:
        if _is_assertion(statement, function):
            result += trap
        result.append(statement)
    return result


def _is_assertion(node: ast.stmt, function: Def) -> bool:
    match node:
        case ast.With(items) | ast.AsyncWith(items):
            # A bare name may be `pytest.raises(...)`, passed in as a parameter.
            managers = [item.context_expr for item in items]
            return any(isinstance(m, ast.Name) or _asserts(m, function) for m in managers)
        case ast.If(test=ast.Constant()):
            return False
        case ast.If() | ast.Try():
            # A failure that is spelled out is not reached while the test passes.
            handled = [each for handler in getattr(node, "handlers", []) for each in handler.body]
            return any(map(_always_fails, [*node.body, *node.orelse, *handled]))
        case ast.Assert() | ast.Expr() | ast.Assign() | ast.Return():
            return any(_asserts(part, function) for part in syntax.walk([node]))
    return False


def _always_fails(node: ast.stmt) -> bool:
    match node:
        case ast.Assert(ast.Constant(value)):
            return not value
        case ast.Expr(call):
            return last_name(call) == "fail"
    return isinstance(node, ast.Raise)


def _asserts(node: ast.AST, function: Def) -> bool:
    match node:
        case ast.Assert(test):
            return not _is_always_true(test, function)
        case ast.Raise(exc):
            return last_name(exc) == "AssertionError"
        case ast.Call(ast.Attribute(ast.Name(owner), name)) if name in _FIXTURE_ASSERTING:
            return owner in map(last_name, function.args.args)
        case ast.Call(func, [only]) if last_name(func) == "assertTrue":
            return not _is_always_true(only, function)
        case ast.Call(func, [left, right, *_]) if "equal" in last_name(func).lower():
            return bool(_ASSERTING.fullmatch(last_name(func))) and not _is_same(
                left, right, function
            )
        case ast.Call(func, _, keywords):
            is_checked = last_name(func) == "run" and "check=True" in map(ast.unparse, keywords)
            return is_checked or bool(_ASSERTING.fullmatch(last_name(func)))
    return False


def _is_always_true(node: ast.expr, function: Def) -> bool:
    match _value(node, function):
        case ast.Constant(value):
            return bool(value)
        case ast.Tuple([_, *_]):
            return True
        case ast.BoolOp(operator, values):
            holds = any if isinstance(operator, ast.Or) else all
            return holds(_is_always_true(value, function) for value in values)
        case ast.Compare(ast.Constant(), _, [ast.Constant()]):
            return True
        case ast.Compare(left, [ast.Eq() | ast.GtE() | ast.LtE()], [right]):
            return _is_same(left, right, function)
        case ast.Compare(ast.Name() as left, [ast.Is()], [right]):
            return _is_same(left, right, function)
    return False


def _is_same(left: ast.expr, right: ast.expr, function: Def) -> bool:
    """Two objects built alike are a fair test of `==`, and so are results from two moments."""
    if last_name(right) == "approx" and isinstance(right, ast.Call) and right.args:
        right = right.args[0]
    made = {syntax.shape(node) for node in syntax.walk(function.body) if isinstance(node, ast.Call)}
    if len(made) == 1 and syntax.shape(_value(left, function)) in made:
        left, right = _value(left, function), _value(right, function)
    if syntax.shape(left) == syntax.shape(right):
        return not last_name(left)[:1].isupper()
    return any(
        isinstance(one, ast.Name) and syntax.shape(one) == syntax.shape(_value(other, function))
        for one, other in ((left, right), (right, left))
    )


def _value(node: ast.expr, function: Def) -> ast.expr:
    """For a variable that is assigned once and read once, its value."""
    if not isinstance(node, ast.Name):
        return node
    uses = [n for n in ast.walk(function) if isinstance(n, ast.Name) and n.id == node.id]
    values = [
        each.value
        for name, each in syntax.statements(function.body)
        if name == node.id and isinstance(each, ast.Assign)
    ]
    return values[0] if len(values) == 1 and len(uses) == 2 else node
