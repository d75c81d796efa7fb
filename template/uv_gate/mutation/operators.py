"""The mutation operators: which bugs to plant in a function. They are few, and one to a line."""

import ast
from collections.abc import Collection, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from uv_gate.source import functions, syntax
from uv_gate.source.diff import ChangedFunction
from uv_gate.weakening.findings import short

_MOST_BUGS_IN_A_FUNCTION = 4
"""The bug that makes all of its results wrong comes on top of these."""
WRONG_BOUNDS: dict[type, ast.cmpop] = {
    ast.Lt: ast.LtE(),
    ast.LtE: ast.Lt(),
    ast.Gt: ast.GtE(),
    ast.GtE: ast.Gt(),
}
WRONG_ARITHMETIC: dict[type, ast.operator] = {
    ast.Add: ast.Sub(),
    ast.Sub: ast.Add(),
    ast.Mult: ast.Add(),
    ast.Div: ast.Mult(),
    ast.FloorDiv: ast.Mult(),
}
_SYMBOLS: dict[type, str] = {
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
}


class Kind(Enum):
    """Where a line could take several bugs, it gets the first in this order."""

    EVERY_RESULT = auto()
    BOUND = auto()
    CONDITION = auto()
    FILTER = auto()
    ARITHMETIC = auto()
    RESULT = auto()
    CALL = auto()
    ASSIGNMENT = auto()


class Bug(NamedTuple):
    kind: Kind
    line: int
    description: str
    """The user reads this if no test catches the bug."""
    nodes: Sequence[ast.AST]


def bugs_for(function: ChangedFunction, spared_lines: Collection[int]) -> list[Bug]:
    plantable = [
        statement
        for statement in function.new_statements
        if not isinstance(statement, ast.Raise | ast.Assert | syntax.Def | ast.ClassDef)
        if not any(line in spared_lines for line in functions.lines_of(statement))
    ]
    candidates = [bug for each in plantable for bug in _in_statement(each, function.name)]
    results = [value for each in functions.statements_in(function.node) if (value := _result(each))]
    result_bugs = [bug for bug in candidates if bug.kind is Kind.RESULT]
    bugs = []
    # All results must take a bug, or a test may check just the one that is old or spared.
    if results and len(results) == len(result_bugs):
        description = f"`{function.name}` could return any value"
        bugs.append(Bug(Kind.EVERY_RESULT, function.node.lineno, description, results))
        if len(results) == 1:
            candidates.remove(result_bugs[0])  # It would be the same bug again.
    by_line: dict[int, Bug] = {}
    for bug in sorted(candidates, key=lambda bug: bug.kind.value):
        by_line.setdefault(bug.line, bug)
    return bugs + list(by_line.values())[:_MOST_BUGS_IN_A_FUNCTION]


def _in_statement(statement: ast.AST, function: str) -> Iterator[Bug]:
    match statement:
        case ast.Expr(ast.Call() | ast.Await(ast.Call())):
            # Only the run can tell a call of a logger from another, so its arguments get no bug.
            yield _left_out(Kind.CALL, statement)
            return
        case ast.Assign([ast.Attribute() | ast.Subscript()]) | ast.AugAssign():
            yield _left_out(Kind.ASSIGNMENT, statement)
    if value := _result(statement):
        yield Bug(Kind.RESULT, value.lineno, f"`{function}` could return any value here", [value])
    for node in (statement, *_expressions(statement)):
        match node:
            case ast.If(test) | ast.IfExp(test):
                yield Bug(Kind.CONDITION, test.lineno, f"{_quoted(test)} could be `False`", [test])
            case ast.comprehension(ifs=[test, *_]):
                yield Bug(Kind.FILTER, test.lineno, f"{_quoted(test)} could be `True`", [test])
            case ast.Compare(ops=[*_, last]) if type(last) in WRONG_BOUNDS:
                yield _swapped(Kind.BOUND, node, last, WRONG_BOUNDS[type(last)])
            case ast.BinOp(op=op) if type(op) in WRONG_ARITHMETIC and not _joins_texts(node):
                yield _swapped(Kind.ARITHMETIC, node, op, WRONG_ARITHMETIC[type(op)])


def _left_out(kind: Kind, statement: ast.stmt) -> Bug:
    return Bug(kind, statement.lineno, f"{_quoted(statement)} could go", [statement])


def _swapped(kind: Kind, node: ast.expr, right: ast.AST, wrong: ast.AST) -> Bug:
    description = f"`{_SYMBOLS[type(right)]}` could be `{_SYMBOLS[type(wrong)]}`"
    return Bug(kind, node.lineno, description, [node])


def _quoted(node: ast.AST) -> str:
    return f"`{short(ast.unparse(node), 40)}`"


def _result(statement: ast.AST) -> ast.expr | None:
    match statement:
        case ast.Return(ast.Constant(None)):
            return None
        case ast.Return(value) | ast.Expr(ast.Yield(value)):
            return value
    return None


def _expressions(node: ast.AST) -> Iterator[ast.AST]:
    """Yield the expressions on a statement's own lines, but no annotation and no f-string."""
    for field, value in ast.iter_fields(node):
        for part in value if isinstance(value, list) else [value]:
            is_own = isinstance(part, ast.expr | ast.keyword | ast.comprehension | ast.withitem)
            if is_own and field != "annotation" and not isinstance(part, ast.JoinedStr):
                yield part
                yield from _expressions(part)


def _joins_texts(node: ast.AST) -> bool:
    """Between texts, another operator would only raise an error, which any test catches."""
    if isinstance(node, ast.BinOp):
        return _joins_texts(node.left) or _joins_texts(node.right)
    return isinstance(node, ast.JoinedStr) or isinstance(getattr(node, "value", None), str)
