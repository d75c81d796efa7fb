"""One form for an assertion, however it is spelled."""

import ast
import builtins
import re
from typing import NamedTuple

from gate.checks.weakening.syntax import last_name

_OPERATORS = {
    ast.Eq: "==",
    ast.Is: "==",
    ast.NotEq: "!=",
    ast.IsNot: "!=",
    ast.In: "in",
    ast.NotIn: "not in",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
}
_UNITTEST: dict[str, ast.cmpop] = {
    "assertEqual": ast.Eq(),
    "assertIs": ast.Eq(),
    "assertNotEqual": ast.NotEq(),
    "assertIn": ast.In(),
    "assertNotIn": ast.NotIn(),
    "assertGreater": ast.Gt(),
    "assertLess": ast.Lt(),
    "assertGreaterEqual": ast.GtE(),
    "assertLessEqual": ast.LtE(),
}
_CONSTANT = re.compile(r"""'[^']*'|"[^"]*"|-?\b\d[\d.]*""")
_ROUNDING = 0.001


class Assertion(NamedTuple):
    subject: str
    relation: str
    expected: str = ""

    def __str__(self) -> str:
        if self.relation in ("holds", "or", "not"):
            return f"not {self.subject}" if self.relation == "not" else self.subject
        return " ".join(self)


def of_expression(test: ast.expr) -> list[Assertion]:
    match test:
        case ast.BoolOp(ast.And(), values):
            return [each for value in values for each in of_expression(value)]
        case ast.BoolOp():
            return [Assertion(ast.unparse(test), "or")]
        case ast.UnaryOp(ast.Not(), operand):
            return [Assertion(ast.unparse(operand), "not")]
        case ast.Compare(left, [operator], [right]):
            relation = _OPERATORS[type(operator)]
            if relation in ("==", "!=") and _is_plain(left) and not _is_plain(right):
                left, right = right, left
            if relation in ("in", "not in") and _is_plain(left):
                left, right, relation = right, left, "has" if relation == "in" else "lacks"
            match right:
                case ast.Call(args=[value], keywords=[]) if last_name(right) == "approx":
                    right = value
            return [Assertion(ast.unparse(left), relation, ast.unparse(right))]
    return [Assertion(ast.unparse(test), "holds")]


def as_expression(call: ast.Call) -> ast.expr | None:
    """What one of unittest's methods asserts."""
    match last_name(call), call.args:
        case name, [left, right, *_] if name in _UNITTEST:
            return ast.Compare(left, [_UNITTEST[name]], [right])
        case "assertIsNone" | "assertIsNotNone" as name, [value, *_]:
            operator = ast.NotEq() if "Not" in name else ast.Eq()
            return ast.Compare(value, [operator], [ast.Constant(None)])
        case "assertTrue", [value, *_]:
            return value
        case "assertFalse", [value, *_]:
            return ast.UnaryOp(ast.Not(), value)
    return None


def truth(test: ast.expr) -> bool | None:
    """The value of a condition that does not depend on anything; None for any other."""
    match test:
        case ast.Constant(value):
            return bool(value)
        case ast.Tuple([_, *_]) | ast.List([_, *_]) | ast.Lambda():
            return True
        case ast.UnaryOp(ast.Not(), operand) if (inner := truth(operand)) is not None:
            return not inner
        case ast.BoolOp(operator, values):
            deciding, truths = isinstance(operator, ast.Or), list(map(truth, values))
            return deciding if deciding in truths else None if None in truths else not deciding
        case ast.Compare(ast.Constant(), _, [ast.Constant()]):
            return True  # Were it false, the test would be red.
        case ast.Compare(left, [ast.Eq() | ast.Is() | ast.LtE() | ast.GtE()], [right]):
            return ast.dump(left) == ast.dump(right) or None
    return None


def gives_way(old: Assertion, new: Assertion) -> bool:
    """Whether `new` can be seen, without running it, to accept a result that `old` rejects."""
    if new.relation == "or":
        return str(old) in new.subject
    if new.relation == "raises" and old.relation != "raises":
        return old.subject in new.subject
    if old.subject != new.subject:
        return old.relation == "==" and new.subject.startswith(f"isinstance({old.subject},")
    match old.relation, new.relation:
        case "==", "==":
            if (tolerance := _tolerance(new)) != _tolerance(old):
                return tolerance > max(_tolerance(old), _ROUNDING)
            return _differ(old.expected, new.expected)
        case "==", "holds":
            return old.expected != "True"
        case "raises", "raises":
            first, second = (getattr(builtins, a.expected.split(",")[0], None) for a in (old, new))
            return (
                isinstance(first, type) and isinstance(second, type) and first not in second.mro()
            )
    opposites = ({"holds", "not"}, {"has", "lacks"}, {"in", "not in"}, {"!=", "=="})
    is_reversed = {old.relation, new.relation} in opposites and old.expected == new.expected
    return is_reversed or (old.relation == "==" and new.relation in ("!=", "<", "<=", ">", ">="))


def is_implied(old: Assertion, others: set[Assertion]) -> bool:
    """As `x is not None` is by `x.size == 1`."""
    is_faint = old[1:] in (("!=", "None"), ("holds", ""))
    uses = (f"{old.subject}.", f"{old.subject}[")
    return is_faint and any(o.subject == old.subject or o.subject.startswith(uses) for o in others)


def _tolerance(assertion: Assertion) -> float:
    found = re.findall(r"approx\(.*\b(?:abs|rel)=(\d+\.?\d*(?:e-?\d+)?)", assertion.expected)
    return max(map(float, found), default=0)


def _differ(old: str, new: str) -> bool:
    try:
        return bool(ast.literal_eval(old) != ast.literal_eval(new))
    except (ValueError, TypeError, SyntaxError):
        is_same_form = _CONSTANT.sub("", old) == _CONSTANT.sub("", new)
        return is_same_form and sorted(_CONSTANT.findall(old)) != sorted(_CONSTANT.findall(new))


def _is_plain(node: ast.AST) -> bool:
    return not any(isinstance(part, ast.Name) for part in ast.walk(node))
