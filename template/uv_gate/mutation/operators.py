"""Which bugs to plant in a function: few, telling, and one to a line. No name decides that."""

import ast
from collections.abc import Collection, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from uv_gate.source import functions, syntax
from uv_gate.source.diff import ChangedFunction
from uv_gate.weakening.findings import short

MOST_TO_A_FUNCTION = 4
"""Beside the one that makes all of its results wrong."""
BOUNDS: dict[type, tuple[ast.cmpop, str, str]] = {
    ast.Lt: (ast.LtE(), "<", "<="),
    ast.LtE: (ast.Lt(), "<=", "<"),
    ast.Gt: (ast.GtE(), ">", ">="),
    ast.GtE: (ast.Gt(), ">=", ">"),
}
SUMS: dict[type, tuple[ast.operator, str, str]] = {
    ast.Add: (ast.Sub(), "+", "-"),
    ast.Sub: (ast.Add(), "-", "+"),
    ast.Mult: (ast.Add(), "*", "+"),
    ast.Div: (ast.Mult(), "/", "*"),
    ast.FloorDiv: (ast.Mult(), "//", "*"),
}


class Kind(Enum):
    """Where a line could take several bugs, it gets the first in this order."""

    EVERY_RESULT = auto()
    BOUND = auto()
    CONDITION = auto()
    FILTER = auto()
    SUM = auto()
    RESULT = auto()
    CALL = auto()
    ASSIGNMENT = auto()


class Bug(NamedTuple):
    kind: Kind
    line: int
    told: str
    """What the user reads if no test catches it."""
    nodes: Sequence[ast.AST]


def bugs_for(function: ChangedFunction, spared_lines: Collection[int]) -> list[Bug]:
    own = list(functions.statements_in(function.node))
    plantable = [
        each
        for each in function.new_statements
        if not isinstance(each, ast.Raise | ast.Assert | syntax.Def | ast.ClassDef)
        if not any(line in spared_lines for line in functions.lines_of(each))
    ]
    found = [bug for statement in plantable for bug in _in_statement(statement, function.name)]
    results = list(filter(None, map(_result, own)))
    whole = []
    # A test may check just a result that the change has not written, or that is spared.
    if results and len(results) == sum(bug.kind is Kind.RESULT for bug in found):
        told = f"`{function.name}` could return any value"
        whole = [Bug(Kind.EVERY_RESULT, function.node.lineno, told, results)]
    by_line: dict[int, Bug] = {}
    for bug in sorted(found, key=lambda bug: bug.kind.value):
        if not (whole and bug.kind is Kind.RESULT and len(results) == 1):
            by_line.setdefault(bug.line, bug)
    return whole + list(by_line.values())[:MOST_TO_A_FUNCTION]


def _in_statement(statement: ast.AST, function: str) -> Iterator[Bug]:
    def quoted(node: ast.AST) -> str:
        return f"`{short(ast.unparse(node), 40)}`"

    match statement:
        case ast.Expr(ast.Call() | ast.Await(ast.Call())):
            # Only the run can tell a call of a logger from another, so its arguments get no bug.
            yield Bug(Kind.CALL, statement.lineno, f"{quoted(statement)} could go", [statement])
            return
        case ast.Assign([ast.Attribute() | ast.Subscript()]) | ast.AugAssign():
            told = f"{quoted(statement)} could go"
            yield Bug(Kind.ASSIGNMENT, statement.lineno, told, [statement])
    if value := _result(statement):
        yield Bug(Kind.RESULT, value.lineno, f"`{function}` could return any value here", [value])
    for node in (statement, *_expressions(statement)):
        match node:
            case ast.If(test) | ast.IfExp(test):
                yield Bug(Kind.CONDITION, test.lineno, f"{quoted(test)} could be `False`", [test])
            case ast.comprehension(ifs=[test, *_]):
                yield Bug(Kind.FILTER, test.lineno, f"{quoted(test)} could be `True`", [test])
            case ast.Compare(ops=[*_, last]) if type(last) in BOUNDS:
                _, was, now = BOUNDS[type(last)]
                yield Bug(Kind.BOUND, node.lineno, f"`{was}` could be `{now}`", [node])
            case ast.BinOp(op=op) if type(op) in SUMS and not _joins_texts(node):
                _, was, now = SUMS[type(op)]
                yield Bug(Kind.SUM, node.lineno, f"`{was}` could be `{now}`", [node])


def _result(statement: ast.AST) -> ast.expr | None:
    match statement:
        case ast.Return(ast.Constant(None)):
            return None
        case ast.Return(value) | ast.Expr(ast.Yield(value)):
            return value
    return None


def _expressions(node: ast.AST) -> Iterator[ast.AST]:
    """Those of a statement's own lines, without annotations and the insides of f-strings."""
    for field, value in ast.iter_fields(node):
        for part in value if isinstance(value, list) else [value]:
            is_own = isinstance(part, ast.expr | ast.keyword | ast.comprehension | ast.withitem)
            if is_own and field != "annotation" and not isinstance(part, ast.JoinedStr):
                yield part
                yield from _expressions(part)


def _joins_texts(node: ast.AST) -> bool:
    """Another operator would only raise, which any test catches."""
    if isinstance(node, ast.BinOp):
        return _joins_texts(node.left) or _joins_texts(node.right)
    return isinstance(node, ast.JoinedStr) or isinstance(getattr(node, "value", None), str)
