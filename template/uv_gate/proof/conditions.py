"""Conditions whose bug may be none: both ways give the same, or no one would test the other."""

import ast
import re

from uv_gate.proof import statements
from uv_gate.weakening import syntax

_INTERNAL = ("AssertionError", "RuntimeError")
_CANNOT_HAPPEN = re.compile(r"(?i)AssertionError|unexpected|unreachable|should n(ot|ever)")
_SHORT = re.compile(r"len\(\w+\) (== 0|<= 1|< [12])|'\\n' not in \w+")
_RIGHT = re.compile(
    r"(?i)allow|permi|auth|admin|owner|user|active|confirm|force|dry|token|secret|password"
)
_FLAG = re.compile(
    rf"{_RIGHT.pattern}|\b_*(is|has|can|may|should)_|valid|enabled|apply|\bok\b|success|True|False"
)
_ARBITRARY = re.compile(
    r"(i|j|idx|index) > 0|.* [<>]=? (i|j|idx)|len\(.*\) [<>]=? (\d{3,}|[A-Z_]+)"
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


def is_arbitrary(node: ast.Compare) -> bool:
    """A position, a limit on a long length, or a float that no test could hit."""
    text = ast.unparse(node)
    return bool(_ARBITRARY.fullmatch(text) or _SHORT.fullmatch(text)) or "math." in text


def may_be_a_shortcut(choice: ast.If | ast.IfExp) -> bool:
    """An early exit, or one of two ways to a value. Not a check of a right, nor a way that acts."""
    if _RIGHT.search(ast.unparse(choice.test)):
        return False
    if isinstance(choice, ast.IfExp) or _SHORT.fullmatch(ast.unparse(choice.test)):
        return True
    branch = statements.within(ast.Module(choice.body, []))
    if any(isinstance(each, ast.Expr | ast.With | ast.AsyncWith) for each in branch):
        return False
    exits = ast.Return | ast.Raise | ast.Continue | ast.Break
    return bool(choice.orelse) or isinstance(choice.body[-1], exits)


def is_a_trivial_filter(test: ast.expr) -> bool:
    """It is often there for the type checker alone."""
    return ast.unparse(test).endswith(" is not None") and not isinstance(test, ast.BoolOp)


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
    """A trivial case, a wrong type, a default, a cut, a conversion, or the impossible."""
    match [each for each in choice.body if not statements.is_idle(each)]:
        case [ast.Return() | ast.Continue() | ast.Break() as exit_]:
            return _is_a_trivial_case(choice.test) and not syntax.calls([exit_])
        case [ast.Assign(_, value)] if ast.unparse(value) in ("[]", "{}", "set()"):
            return _is_a_trivial_case(choice.test)
        case [ast.Assign([target], ast.BinOp(ast.Subscript(whole), _, ast.Constant("..." | "…")))]:
            return ast.unparse(target) == ast.unparse(whole)
        case [ast.Assign([target], ast.Call(_, [first, *_]) as value)]:
            is_in_place = ast.unparse(target) == ast.unparse(first)
            return is_in_place and is_a_conversion(choice.test, [value])
        case [*_, ast.Raise(exc)] as body if syntax.last_name(exc) in _INTERNAL:
            return bool(_CANNOT_HAPPEN.search(" ".join(map(ast.unparse, body))))
        case [ast.Raise()]:
            return _is_about_a_type(choice.test)
    return False


def _is_about_a_type(test: ast.expr) -> bool:
    is_asked = re.match(r"(not )?(all\(+)?(isinstance|type)\(", text := ast.unparse(test))
    return bool(is_asked) and not isinstance(test, ast.BoolOp) and not _RIGHT.search(text)


def _is_a_trivial_case(test: ast.expr) -> bool:
    """Missing, empty, short or the very same. Not a flag, a right or `user != owner`."""
    match test:
        case ast.BoolOp(_, values):
            return all(map(_is_a_trivial_case, values))
        case ast.UnaryOp(ast.Not(), ast.Call(ast.Name("hasattr" | "isinstance"))):
            return True
        case (
            ast.UnaryOp(ast.Not(), ast.Name() | ast.Attribute())
            | ast.UnaryOp(ast.Not(), ast.Call(ast.Attribute(_, "exists"), []))
            | ast.Compare(_, [ast.Is()])
        ):
            return not _FLAG.search(ast.unparse(test))
    return bool(_SHORT.fullmatch(ast.unparse(test)))
