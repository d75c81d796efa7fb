"""Conditions whose bug may be none: both ways give the same, or no one would test the other."""

import ast
import re

from uv_gate.proof import statements
from uv_gate.weakening import syntax

_INTERNAL = ("AssertionError", "RuntimeError")
_CANNOT_HAPPEN = re.compile(r"(?i)AssertionError|unexpected|unreachable|should n(ot|ever)")
_SHORT = re.compile(r"len\(\w+\) (== 0|<= 1|< [12])|'\\n' not in \w+")
_FLAG = re.compile(
    r"(?i)\b_*(is|has|can|may|should)_|allow|permi|auth|admin|owner|user|valid|enabled|active"
    r"|confirm|force|apply|\bok\b|success|token|secret|password|True|False"
)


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


def is_about_a_position(node: ast.Compare) -> bool:
    """As `i > 0` is, where the first item mostly comes to the same."""
    return bool(re.fullmatch(r"(i|j|idx|index) > 0", ast.unparse(node)))


def is_a_conversion(test: ast.expr, outcomes: list[ast.expr]) -> bool:
    """As in `p if isinstance(p, Path) else Path(p)`, which may as well always convert."""
    match test.operand if isinstance(test, ast.UnaryOp) else test:
        case ast.Call(ast.Name("isinstance"), [subject, _]):
            calls = (each for each in outcomes if isinstance(each, ast.Call))
            return any(syntax.shape(call.args[:1]) == syntax.shape([subject]) for call in calls)
    return False


def routine(function: syntax.Def) -> set[ast.AST]:
    """Each `if` that no one would write a test for, and what it holds."""
    choices = (each for each in statements.within(function) if isinstance(each, ast.If))
    return {part for each in choices if _is_routine(each) for part in [each, *each.body]}


def _is_routine(choice: ast.If) -> bool:
    """An exit for a trivial case, an empty default, a conversion, or what cannot happen."""
    match [each for each in choice.body if not statements.is_idle(each)]:
        case [ast.Return() | ast.Continue() | ast.Break() as exit_]:
            return _is_a_trivial_case(choice.test) and not syntax.calls([exit_])
        case [ast.Assign(_, value)] if ast.unparse(value) in ("[]", "{}", "set()"):
            return _is_a_trivial_case(choice.test)
        case [ast.Assign([target], ast.Call(_, [first, *_]) as value)]:
            is_in_place = ast.unparse(target) == ast.unparse(first)
            return is_in_place and is_a_conversion(choice.test, [value])
        case [*_, ast.Raise(exc)] as body if syntax.last_name(exc) in _INTERNAL:
            return bool(_CANNOT_HAPPEN.search(" ".join(map(ast.unparse, body))))
    return False


def _is_a_trivial_case(test: ast.expr) -> bool:
    """Missing, empty, short or the very same. Not a flag, a right or `user != owner`."""
    match test:
        case ast.BoolOp(_, values):
            return all(map(_is_a_trivial_case, values))
        case ast.UnaryOp(ast.Not(), ast.Call(ast.Name("hasattr" | "isinstance"))):
            return True
        case ast.UnaryOp(ast.Not(), ast.Name() | ast.Attribute()) | ast.Compare(_, [ast.Is()]):
            return not _FLAG.search(ast.unparse(test))
    return bool(_SHORT.fullmatch(ast.unparse(test)))
