"""One form for an assertion, however it is spelled."""

import ast
import builtins
import re
from difflib import SequenceMatcher
from typing import NamedTuple

from gate.checks.weakening import values
from gate.checks.weakening.syntax import expression, is_plain, last_name, names_in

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
    "assert_equal": ast.Eq(),
    "assert_array_equal": ast.Eq(),
    **{f"assert{kind}Equal": ast.Eq() for kind in ("List", "Dict", "Set", "Tuple", "MultiLine")},
    "assertNotEqual": ast.NotEq(),
    "assertIn": ast.In(),
    "assertNotIn": ast.NotIn(),
    "assertGreater": ast.Gt(),
    "assertLess": ast.Lt(),
    "assertGreaterEqual": ast.GtE(),
    "assertLessEqual": ast.LtE(),
}
_CLOSENESS = ("isclose", "allclose", "assert_allclose", "assertAlmostEqual", "assert_almost_equal")
_TOLERANCES = {"abs_tol": "abs", "atol": "abs", "delta": "abs", "rel_tol": "rel", "rtol": "rel"}
_EXPECTING = ("raises", "warns")
_MOCK_CALL = re.compile(r"assert_(called|awaited)(_once)?_with|assert_any_(call|await)")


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
        case ast.Compare(
            ast.Call(ast.Name("abs"), [ast.BinOp(left, ast.Sub() | ast.Add() as sign, right)]),
            [ast.Lt() | ast.LtE()],
            [tolerance],
        ):
            right = right if isinstance(sign, ast.Sub) else ast.UnaryOp(ast.USub(), right)
            return of_expression(_close(left, right, [ast.keyword("abs", tolerance)]))
        case ast.Call(args=[left, right, *_], keywords=options) if last_name(test) in _CLOSENESS:
            given = [
                ast.keyword(_TOLERANCES[o.arg], o.value) for o in options if o.arg in _TOLERANCES
            ]
            return of_expression(_close(left, right, given))
        case ast.Call(ast.Name("isinstance"), [subject, kind]):
            return [Assertion(ast.unparse(subject), "is a", ast.unparse(kind))]
        case ast.Call(ast.Attribute(subject, name), given_values, options) if _MOCK_CALL.fullmatch(
            name
        ) or name in ("startswith", "endswith"):
            arguments = ast.unparse(ast.Call(ast.Name(""), given_values, options))
            return [Assertion(ast.unparse(subject), name, arguments)]
        case ast.Compare(left, [operator], [right]):
            relation = _OPERATORS[type(operator)]
            if relation in ("==", "!=") and is_plain(left) and not is_plain(right):
                left, right = right, left
            if relation in ("in", "not in") and is_plain(left):
                left, right, relation = right, left, "has" if relation == "in" else "lacks"
            match right:
                case ast.Call(args=[value], keywords=[]) if last_name(right) == "approx":
                    right = value
            return [Assertion(ast.unparse(left), relation, ast.unparse(right))]
    return [Assertion(ast.unparse(test), "holds")]


def _close(left: ast.expr, right: ast.expr, tolerances: list[ast.keyword]) -> ast.expr:
    if is_plain(left):
        left, right = right, left
    return ast.Compare(left, [ast.Eq()], [ast.Call(ast.Name("approx"), [right], tolerances)])


def as_expression(call: ast.Call) -> ast.expr | None:
    """What one of the functions of unittest, mock or numpy asserts."""
    match last_name(call), call.args:
        case name, _ if _MOCK_CALL.fullmatch(name) or (name in _CLOSENESS and "assert" in name):
            return call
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
        return False
    match old.relation, new.relation:
        case "==", "==":
            return values.accepts_more(old.expected, new.expected)
        case "==", "in":
            return len(getattr(expression(new.expected), "elts", "")) > 1
        case was, now if was == now and _MOCK_CALL.fullmatch(was):
            return values.accepts_more(f"call{old.expected}", f"call{new.expected}")
        case "==", "holds":
            return old.expected != "True"
        case "raises", "raises":
            first, second = (getattr(builtins, a.expected.split(",")[0], None) for a in (old, new))
            return (
                isinstance(first, type) and isinstance(second, type) and first not in second.mro()
            )
    opposites = ({"holds", "not"}, {"has", "lacks"}, {"in", "not in"}, {"!=", "=="})
    is_reversed = {old.relation, new.relation} in opposites and old.expected == new.expected
    is_looser = old.relation == "==" and new.relation in ("!=", "<", "<=", ">", ">=", "is a")
    return is_reversed or is_looser


def is_same_demand(old: Assertion, new: Assertion, steps: list[tuple[str, str]]) -> bool:
    """Whether `new` is `old` with other inputs. `steps` pairs old set-up with new."""
    if old.relation != new.relation:
        return False
    is_near = SequenceMatcher(None, old.subject[:500], new.subject[:500]).ratio() >= 0.8
    if not old.expected:
        outermost = {last_name(expression(each.subject)) for each in (old, new)}
        return is_near or (len(outermost) == 1 and "" not in outermost)
    if old.expected == new.expected:
        return is_near or bool(names_in(old.subject) & names_in(new.subject))
    # An input may stand on both sides, as in a round trip.
    rewritten = [(old.subject, new.subject), *steps]
    inputs = {each for pair in rewritten for each in values.changed_constants(*pair) or ()}
    outputs = values.changed_constants(old.expected, new.expected)
    return bool(outputs and outputs <= inputs)


def exception_and_pattern(assertion: Assertion) -> tuple[str, str]:
    """Of a `raises` or `warns`."""
    match expression(f"raises({assertion.expected})"):
        case ast.Call(args=[error, *rest], keywords=options) if assertion.relation in _EXPECTING:
            patterns = [*rest, *(each.value for each in options if each.arg == "match")]
            return ast.unparse(error), "".join(map(ast.unparse, patterns))
    return "", ""


def is_implied(old: Assertion, others: set[Assertion]) -> bool:
    """As `x is not None` is by `x.size == 1`."""
    is_faint = old[1:] in (("!=", "None"), ("holds", ""))
    uses = (f"{old.subject}.", f"{old.subject}[")
    return is_faint and any(o.subject == old.subject or o.subject.startswith(uses) for o in others)
