"""Code that a change only put in other words. A gap in its tests was there before."""

import ast
import re
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from uv_gate.proof import statements
from uv_gate.weakening import syntax
from uv_gate.weakening.syntax import Def

_MOST_COMPARED = 300
_OPERATORS = ast.operator | ast.cmpop | ast.boolop | ast.unaryop


class _Wording(NamedTuple):
    kind: type
    words: frozenset[str]
    logic: frozenset[object]
    """Its operators and numbers."""

    def rewords(self, old: "_Wording") -> bool:
        if self.kind is not old.kind or not self.logic <= old.logic:
            return False
        return 2 * len(self.words & old.words) >= len(self.words | old.words)


class Rewording:
    """Of one file."""

    def __init__(self, old: ast.Module, new: ast.Module) -> None:
        self._old, self._new = old, new

    def does_the_same(self, earlier: Def, function: Def) -> bool:
        """A variable that is gone may have left its place to a new one."""
        was, now = statements.behaviour(earlier), statements.behaviour(function)
        if was == now:
            return True
        had, has = _mentioned(earlier), _mentioned(function)
        gone = (_defined(earlier) - has) | (self._gone & had)
        return _is_renamed(was, now, set(map(repr, gone)), set(map(repr, has - had)))

    def was_a_lambda(self, function: Def) -> bool:
        match list(statements.within(function)):
            case [ast.Return(value)]:
                return syntax.shape(value) in self._lambdas
        return False

    def among(self, changed: Iterable[ast.AST], earlier: list[Def]) -> set[ast.AST]:
        """Those that took the place of a like statement, and bring no operator or number."""
        own = [self._lost[n] for f in earlier for n in statements.within(f) if n in self._lost]
        lost = [*own, *self._lost.values()][:_MOST_COMPARED]
        return {each for each in changed if lost and any(map(_wording(each).rewords, lost))}

    @cached_property
    def _lost(self) -> dict[ast.AST, _Wording]:
        kept = set(map(statements.heading, _statements(self._new)))
        lost = (each for each in _statements(self._old) if statements.heading(each) not in kept)
        return {each: _wording(each) for each in lost}

    @cached_property
    def _gone(self) -> set[str]:
        return _defined(self._old) - _mentioned(self._new)

    @cached_property
    def _lambdas(self) -> set[object]:
        return {syntax.shape(n.body) for n in ast.walk(self._old) if isinstance(n, ast.Lambda)}


def _is_renamed(was: object, now: object, gone: set[str], come: set[str]) -> bool:
    """Of two shapes."""
    match was, now:
        case (ast.Name, old, _), (ast.Name, new, _):
            return old == new or (old in gone and new in come)
        case [*olds], [*news] if len(olds) == len(news):
            return all(_is_renamed(a, b, gone, come) for a, b in zip(olds, news, strict=True))
    return was == now


def _statements(module: ast.Module) -> list[ast.AST]:
    return [each for _, node in statements.functions(module) for each in statements.within(node)]


def _defined(code: ast.AST) -> set[str]:
    """Not what is imported or built in: `max` in the place of `min` is a change."""
    nodes = [node for node in ast.walk(code) if isinstance(node, ast.Name | ast.arg)]
    return {syntax.last_name(n) for n in nodes if not isinstance(getattr(n, "ctx", 0), ast.Load)}


def _mentioned(code: ast.AST) -> set[str]:
    return {syntax.last_name(n) for n in ast.walk(code) if isinstance(n, ast.Name | ast.arg)}


def _wording(statement: ast.AST) -> _Wording:
    nodes = list(syntax.walk(statements.parts(statement)))
    values = [node.value for node in nodes if isinstance(node, ast.Constant)]
    names = [*map(syntax.last_name, nodes), *(each for each in values if isinstance(each, str))]
    operators = {type(node) for node in nodes if isinstance(node, _OPERATORS)}
    numbers = {each for each in values if isinstance(each, int | float)}
    words = frozenset(re.findall(r"[^\W_]+", " ".join(names).lower()))
    return _Wording(type(statement), words, frozenset({*operators, *numbers}))
