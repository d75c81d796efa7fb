"""What in a test can fail. Reading settles the plain cases, and a run with traps the rest."""

import ast
from functools import partial

from uv_gate.source import syntax
from uv_gate.source.syntax import Def, last_name
from uv_gate.source.written_tests import Test
from uv_gate.testrun import probing
from uv_gate.weakening import tautologies

_ASSERTING_CALLS = {
    "raises",
    "warns",
    "deprecated_call",
    "fail",
    "expect",
    "check_call",
    "check_returncode",
    "raise_for_status",
}
_ASSERTING_PARTS_OF_A_NAME = ("assert", "match_lines")


def has_assertion(test: Test) -> bool:
    """Say whether the test, or a helper that it names, has an assertion that can be false."""
    return any(_asserts(node, test.node) for node in syntax.walk(test.code))


def surely_asserts(test: Test) -> bool:
    """Say whether an assertion is sure to be reached, and nothing can swallow its failure."""
    own_decorators = test.functions & set(map(last_name, test.node.decorator_list))
    if "xfail" in test.names or own_decorators:
        return False
    for statement in test.node.body:
        if _is_assertion(test.node, statement):
            return True
        if syntax.nodes_of_type(ast.Return, [statement]):
            break
    return False


def surely_calls(test: Test) -> bool:
    """A test without assertions still fails when a call raises, unless the error is caught."""
    for statement in test.node.body:
        called = syntax.calls([statement])
        if isinstance(statement, ast.Return | ast.Try) or "suppress" in called:
            break
        if called:
            return True
    return False


def with_traps(content: bytes) -> bytes:
    """Return the code with a failure before each assertion. A test that passes then cannot fail."""
    return probing.rewritten(content, _set_traps)


def _set_traps(module: ast.Module) -> None:
    trap = ast.Expr(probing.call("trap"))
    for function in syntax.functions_under([module]):
        syntax.insert_before(function, partial(_is_assertion, function), trap)


def _is_assertion(function: Def, statement: ast.stmt) -> bool:
    match statement:
        case ast.With(items) | ast.AsyncWith(items):
            # A bare name may be `pytest.raises(...)`, passed in as a parameter.
            managers = [item.context_expr for item in items]
            return any(isinstance(each, ast.Name) or _asserts(each, function) for each in managers)
        case ast.If(test=ast.Constant()):
            return False
        case ast.If() | ast.Try():
            # In `if wrong: pytest.fail()`, no passing test reaches the failure. The `if` asserts.
            handlers = getattr(statement, "handlers", [])
            handled = [each for handler in handlers for each in handler.body]
            return any(map(_always_fails, [*statement.body, *statement.orelse, *handled]))
        case ast.Assert() | ast.Expr() | ast.Assign() | ast.Return():
            return any(_asserts(node, function) for node in syntax.walk([statement]))
    return False


def _always_fails(statement: ast.stmt) -> bool:
    match statement:
        case ast.Assert(ast.Constant(value)):
            return not value
        case ast.Expr(call):
            return last_name(call) == "fail"
    return isinstance(statement, ast.Raise)


def _asserts(node: ast.AST, function: Def) -> bool:
    match node:
        case ast.Assert(test):
            return not tautologies.is_always_true(test, function)
        case ast.Raise(error):
            return last_name(error) == "AssertionError"
        case ast.Call(ast.Attribute(ast.Name(owner), "check" | "verify")):
            # A fixture may do the comparing, as in `data_regression.check(result)`.
            return owner in map(last_name, function.args.args)
        case ast.Call():
            return _is_asserting_call(node) and not tautologies.always_passes(node, function)
    return False


def _is_asserting_call(call: ast.Call) -> bool:
    name = last_name(call).lower()
    if name == "run":
        return "check=True" in map(ast.unparse, call.keywords)
    return name in _ASSERTING_CALLS or any(part in name for part in _ASSERTING_PARTS_OF_A_NAME)
