"""Which bugs to plant in a function: few, telling, and one to a line."""

import ast
import copy
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from uv_gate.proof import conditions, messages, statements
from uv_gate.proof.source import Function
from uv_gate.weakening import syntax
from uv_gate.weakening.findings import short

MOST_TO_A_FUNCTION = 4
"""Beside the wrong result."""
_BOUNDS: dict[type, tuple[type[ast.cmpop], str, str]] = {
    ast.Lt: (ast.LtE, "<", "<="),
    ast.LtE: (ast.Lt, "<=", "<"),
    ast.Gt: (ast.GtE, ">", ">="),
    ast.GtE: (ast.Gt, ">=", ">"),
}
_SUMS: dict[type, tuple[type[ast.operator], str, str]] = {
    ast.Add: (ast.Sub, "+", "-"),
    ast.Sub: (ast.Add, "-", "+"),
    ast.Mult: (ast.Add, "*", "+"),
    ast.Div: (ast.Mult, "/", "*"),
    ast.FloorDiv: (ast.Mult, "//", "*"),
}
_TUNING = re.compile(
    r"(?i)time_?out|delay|sleep|backoff|jitter|interval|retries|elapsed|monotonic|perf_counter"
    r"|(chunk|buffer|batch|pool)_?size|cache|memo(?!ry)|precomput|verbos|debug|version_info"
    r"|platform|os\.name|TYPE_CHECKING|\b_*(msg|message|hint)\b"
)
_HOUSEKEEPING = re.compile(
    r"_*(a?close|flush|seek|cleanup|dispose|release|shutdown|join|wait|clear|mkdir|__init__)"
)
_RESET = re.compile(r"self\._\w+ = (None|False|0|''|\[\]|\{\})")
_NO_RESULT_TO_CHECK = ("__repr__", "__hash__", "__exit__", "__aexit__", "__sizeof__", "__del__")
_BY_CHANCE = re.compile(
    r"\b(random|secrets|uuid\d?|urandom|token_\w+|(utc)?now|today|time|monotonic|perf_counter"
    r"|getpid|mkdtemp|mkstemp|gensalt)\b"
)


class Bug(NamedTuple):
    line: int
    told: str
    """What the user reads if no test notices it."""
    nodes: Sequence[ast.expr | ast.stmt]
    """A statement is left out. An expression gives way to `instead`, or else to a wrong value."""
    instead: str = ""
    may_come_to_the_same: bool = False
    """If it sends a test the other way and that still passes, it shows no gap."""


def wrong_result(function: Function) -> Bug | None:
    node = function.node
    results = [value for each in statements.within(node) if (value := _result(each))]
    if not results or not function.is_written or not _has_a_result_to_check(function):
        return None
    return Bug(node.lineno, f"`{function.shown}` could return a wrong value", results)


def in_lines(function: Function) -> list[Bug]:
    """Bounds first, then conditions, sums, results and effects."""
    if function.node.name in _NO_RESULT_TO_CHECK or "precomput" in function.node.name:
        return []
    by_line: dict[int, Bug] = {}
    spared = messages.preparing(function.node) | conditions.routine(function.node)
    old = _old_expressions(function)
    for kind in (_bounds, _conditions, _sums, _results, _effects):
        left_out = spared if kind is _results else spared | function.reworded
        for statement in (each for each in function.changed if each not in left_out):
            if not isinstance(statement, ast.Raise | ast.Assert | syntax.Def | ast.ClassDef):
                for bug in kind(statement, function):
                    if not bug.instead or syntax.shape(bug.nodes[0]) not in old:
                        by_line.setdefault(bug.line, bug)
    return list(by_line.values())[:MOST_TO_A_FUNCTION]


def _old_expressions(function: Function) -> set[object]:
    """A changed statement keeps some of its bounds, sums and conditions."""
    nodes = [node for each in function.earlier for node in ast.walk(each)]
    tests = [node.test for node in nodes if isinstance(node, ast.If | ast.IfExp)]
    tests += [test for node in nodes if isinstance(node, ast.comprehension) for test in node.ifs]
    others = (node for node in nodes if isinstance(node, ast.Compare | ast.BinOp))
    return set(map(syntax.shape, [*tests, *others]))


def _has_a_result_to_check(function: Function) -> bool:
    called = (n.func for n in ast.walk(function.node) if isinstance(n, ast.Call))
    is_by_chance = any(_BY_CHANCE.search(ast.unparse(each)) for each in called)
    return function.node.name not in _NO_RESULT_TO_CHECK and not is_by_chance


def _result(statement: ast.AST) -> ast.expr | None:
    match statement:
        case ast.Return(value) | ast.Expr(ast.Yield(value)):
            return value
    return None


def _expressions(node: ast.AST) -> Iterator[ast.expr]:
    """Those of a statement's own lines, without messages, annotations and tuning values."""
    for field, value in ast.iter_fields(node):
        for part in value if isinstance(value, list) else [value]:
            is_own = isinstance(part, ast.expr | ast.keyword | ast.comprehension | ast.withitem)
            if is_own and field != "annotation" and not _is_beside_the_point(part, node):
                if isinstance(part, ast.expr):
                    yield part
                yield from _expressions(part)


def _is_beside_the_point(part: ast.AST, parent: ast.AST) -> bool:
    match parent:
        case ast.Assign([target]) | ast.AugAssign(target) | ast.AnnAssign(target):
            name = ast.unparse(target)
        case ast.keyword(arg):
            name = arg or ""
        case _:
            name = syntax.last_name(parent) if isinstance(parent, ast.Call) else ""
    return isinstance(part, ast.JoinedStr) or bool(_TUNING.search(name))


def _is_tuning(node: ast.AST) -> bool:
    return bool(_TUNING.search(ast.unparse(node)))


def _has_text(node: ast.AST) -> bool:
    """As an operand. A key, as in `row["net"]`, is none."""
    match node:
        case ast.BinOp(left, _, right):
            return _has_text(left) or _has_text(right)
        case ast.Compare(left, _, others):
            return any(map(_has_text, [left, *others]))
        case ast.Call(ast.Attribute(owner)):
            return _has_text(owner)
    return isinstance(node, ast.JoinedStr) or isinstance(getattr(node, "value", 0), str)


def _bounds(statement: ast.AST, _: Function) -> Iterator[Bug]:
    for node in _expressions(statement):
        if not isinstance(node, ast.Compare) or type(node.ops[-1]) not in _BOUNDS:
            continue
        is_moot = conditions.is_a_clamp(node, statement) or conditions.is_arbitrary(node)
        if not (_is_tuning(node) or _has_text(node) or is_moot):
            other, was, now = _BOUNDS[type(node.ops[-1])]
            changed = ast.Compare(node.left, [*node.ops[:-1], other()], node.comparators)
            told = f"`{was}` could be `{now}`"
            yield Bug(node.lineno, told, [node], ast.unparse(changed), may_come_to_the_same=True)


def _conditions(statement: ast.AST, _: Function) -> Iterator[Bug]:
    for node in (statement, *_expressions(statement)):
        if isinstance(node, ast.IfExp) and conditions.is_a_conversion(node.test, [node.orelse]):
            continue
        if isinstance(node, ast.If | ast.IfExp):
            yield from _fixed(node.test, "False", conditions.may_be_a_shortcut(node))
        for test in (test for each in getattr(node, "generators", ()) for test in each.ifs):
            if not conditions.is_a_trivial_filter(test):
                yield from _fixed(test, "True", may_come_to_the_same=False)


def _fixed(test: ast.expr, instead: str, may_come_to_the_same: bool) -> Iterator[Bug]:
    if not _is_tuning(test) and not any(isinstance(n, ast.NamedExpr) for n in ast.walk(test)):
        told = f"`{short(ast.unparse(test), 40)}` could be `{instead}`"
        yield Bug(test.lineno, told, [test], instead, may_come_to_the_same)


def _sums(statement: ast.AST, _: Function) -> Iterator[Bug]:
    for node in _expressions(statement):
        if not isinstance(node, ast.BinOp) or type(node.op) not in _SUMS or _is_tuning(node):
            continue
        if ast.unparse(node).endswith("/ 1024"):
            continue  # A size for people to read.
        if not _has_text(node) and any(isinstance(part, ast.Name) for part in ast.walk(node)):
            other, was, now = _SUMS[type(node.op)]
            changed = copy.copy(node)
            changed.op = other()
            yield Bug(node.lineno, f"`{was}` could be `{now}`", [node], ast.unparse(changed))


def _results(statement: ast.AST, function: Function) -> Iterator[Bug]:
    """The only result of a new function has its bug already."""
    count = sum(bool(_result(each)) for each in statements.within(function.node))
    is_due = count > 1 or not function.is_written
    if (value := _result(statement)) and is_due and _has_a_result_to_check(function):
        yield Bug(value.lineno, f"`{function.shown}` could return a wrong value here", [value])


def _is_a_reset(statement: ast.AST) -> bool:
    """Of private state, which is often reset in several places to be safe."""
    return bool(_RESET.fullmatch(ast.unparse(statement)))


def _effects(statement: ast.AST, function: Function) -> Iterator[Bug]:
    match statement:
        case ast.Expr(ast.Call(func) | ast.Await(ast.Call(func))):
            subject: ast.AST = func
        case ast.Assign([ast.Attribute() | ast.Subscript() as target]) | ast.AugAssign(target):
            subject = target
        case _:
            return
    is_set_up = function.node.name == "__init__" or _is_a_reset(statement)
    if not (is_set_up or _is_tuning(subject) or _HOUSEKEEPING.fullmatch(syntax.last_name(subject))):
        told = f"`{short(ast.unparse(statement), 40)}` could be left out"
        yield Bug(statement.lineno, told, [statement])
