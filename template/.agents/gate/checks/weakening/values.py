"""Whether two expected values differ, however they are spelled."""

import ast
import math
import operator
import re
from collections.abc import Callable
from typing import Any

from gate.checks.weakening.syntax import expression, last_name

_CONSTANT = re.compile(r"""'[^']*'|"[^"]*"|-?\b\d[\d.]*""")
_ROUNDING = 0.001
"""The share of a number that a new tolerance may allow for."""
_BIGGEST_REPEAT = 10_000
_ARITHMETIC: dict[type[ast.operator], Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
}
_UNKNOWN = object()


def accepts_more(old: str, new: str) -> bool:
    """Whether `== new` can be seen to hold for a result that `== old` rejects."""
    (was, narrow), (now, wide) = _with_tolerance(old), _with_tolerance(new)
    first, second = _value(was), _value(now)
    size = abs(first) if isinstance(first, int | float) else 1
    rounding = _ROUNDING * max(size, 1)
    if isinstance(first, int | float) and isinstance(second, int | float):
        is_rounded = float in (type(first), type(second)) and math.isclose(
            first, second, rel_tol=1e-6
        )
        reach = wide + (0 if is_rounded else abs(first - second))
        return reach > max(narrow, rounding if wide > narrow else 0)
    if wide != narrow:
        return wide > max(narrow, rounding)
    if first is not _UNKNOWN and second is not _UNKNOWN:
        return bool(first != second)
    changes = changed_constants(ast.unparse(was), ast.unparse(now)) or set()
    is_reordered = sorted(a for a, _ in changes) == sorted(b for _, b in changes)
    # In arithmetic, one change may make up for another.
    may_cancel = len(changes) > 1 and any(isinstance(part, ast.BinOp) for part in ast.walk(was))
    return not (is_reordered or may_cancel)


def changed_constants(old: str, new: str) -> set[tuple[str, str]] | None:
    """What each constant became; None if the code differs in more than constants."""
    if _CONSTANT.sub("0", old) != _CONSTANT.sub("0", new):
        return None
    pairs = zip(_CONSTANT.findall(old), _CONSTANT.findall(new), strict=False)
    return {(first, second) for first, second in pairs if first != second}


def _with_tolerance(code: str) -> tuple[ast.expr, float]:
    node = _Folding().visit(expression(code))
    if not (isinstance(node, ast.Call) and last_name(node) == "approx" and node.args):
        return node, 0
    centre = _value(node.args[0])
    scales = {"abs": 1, "rel": abs(centre) if isinstance(centre, int | float) else 1}
    given = ((scales.get(each.arg or "", 0), _value(each.value)) for each in node.keywords)
    return node.args[0], max((s * v for s, v in given if isinstance(v, int | float)), default=0)


class _Folding(ast.NodeTransformer):
    """Works out arithmetic on constants, and look-ups in constant tables."""

    def generic_visit(self, node: ast.AST) -> ast.AST:
        match node := super().generic_visit(node):
            case ast.BinOp(left, op, right) if type(op) in _ARITHMETIC:
                work, first, second = _ARITHMETIC[type(op)], _value(left), _value(right)
            case ast.Subscript(table, key):
                work, first, second = operator.getitem, _value(table), _value(key)
            case _:
                return node
        counts = [each for each in (first, second) if isinstance(each, int)]
        sizes = [len(each) for each in (first, second) if hasattr(each, "__len__")]
        if work is operator.mul and sizes and math.prod(counts + sizes) > _BIGGEST_REPEAT:
            return node
        try:
            return expression(repr(work(first, second)))
        except (TypeError, ValueError, LookupError, ArithmeticError):
            return node


def _value(node: ast.expr) -> Any:
    try:
        value = ast.literal_eval(node)
    except (ValueError, TypeError):
        return _UNKNOWN
    # Such a number cannot be mixed with floats.
    return _UNKNOWN if isinstance(value, int) and value.bit_length() > 1000 else value
