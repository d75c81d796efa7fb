"""Write all the bugs of a file into it, each behind a switch that the plugin's probes hold."""

import ast
import copy
from collections.abc import Sequence
from typing import cast

from uv_gate.mutation.operators import WRONG_ARITHMETIC, WRONG_BOUNDS, Kind
from uv_gate.mutation.targets import Target
from uv_gate.source import syntax
from uv_gate.source.syntax import Def
from uv_gate.testrun import probing
from uv_gate.testrun.probing import call, position


def with_bugs(content: bytes, targets: Sequence[Target]) -> bytes:
    """Return the file with its bugs, and with a probe at the start of each function."""
    return probing.rewritten(content, _Planter(targets).visit)


class _Planter(ast.NodeTransformer):
    def __init__(self, targets: Sequence[Target]) -> None:
        self.starts = {position(target.function.node): target.probe for target in targets}
        self.bugs: dict[object, list[tuple[int, Kind]]] = {}
        for target in targets:
            for probe, bug in target.bugs.items():
                for node in bug.nodes:
                    self.bugs.setdefault(position(node), []).append((probe, bug.kind))

    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.FormattedValue):
            # Before Python 3.12, its format has the same position as the whole f-string.
            node.value = cast("ast.expr", self.visit(node.value))
            return node
        place = position(node)
        self.generic_visit(node)
        if isinstance(node, Def) and place in self.starts:
            start = 1 if syntax.is_docstring(node.body[0]) else 0
            node.body.insert(start, ast.Expr(call("is_on", self.starts[place])))
        result_probes = []
        for probe, kind in self.bugs.get(place, ()):
            if kind in (Kind.EVERY_RESULT, Kind.RESULT):
                result_probes.append(probe)
            else:
                node = _switched(node, kind, probe)
        return call("result", node, *result_probes) if result_probes else node


def _switched(node: ast.AST, kind: Kind, probe: int) -> ast.AST:
    """Return code that has the bug while its probe is on, and otherwise does as before."""
    is_on = call("is_on", probe)
    match kind, node:
        case Kind.BOUND, ast.Compare(left, [*others, last], comparators):
            wrong = ast.Compare(left, [*others, WRONG_BOUNDS[type(last)]], comparators)
            return ast.IfExp(is_on, wrong, node)
        case Kind.ARITHMETIC, ast.BinOp(left, op, right):
            return ast.IfExp(is_on, ast.BinOp(left, WRONG_ARITHMETIC[type(op)], right), node)
        case Kind.CONDITION, ast.expr():
            return ast.BoolOp(ast.And(), [node, ast.UnaryOp(ast.Not(), is_on)])
        case Kind.FILTER, ast.expr():
            return ast.BoolOp(ast.Or(), [node, is_on])
        case Kind.CALL, ast.Expr(ast.Call() as called):
            return ast.Expr(_through_the_probe(called, probe, is_awaited=False))
        case Kind.CALL, ast.Expr(ast.Await(ast.Call() as called)):
            return ast.Expr(ast.Await(_through_the_probe(called, probe, is_awaited=True)))
    assert isinstance(node, ast.stmt)
    return ast.If(ast.UnaryOp(ast.Not(), is_on), [node], [])


def _through_the_probe(called: ast.Call, probe: int, *, is_awaited: bool) -> ast.Call:
    switched = copy.copy(called)
    switched.func = call("callee", probe, called.func, is_awaited)
    return switched
