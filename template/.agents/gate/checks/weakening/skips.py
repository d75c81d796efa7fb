"""What in the test code can make pytest skip a test, or excuse its failure."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from gate.checks.weakening.suite import Definition, Function, Module, reach
from gate.checks.weakening.syntax import Def, assigned, last_name

_SKIPPING = re.compile(
    r"(_?pytest|unittest|self|cls)\b.*\."
    r"(skip|skip[iI]f|skipUnless|skipTest|SkipTest|importorskip|xfail|expectedFailure)"
)
_CONDITIONAL = ("skipif", "skipIf", "skipUnless", "importorskip")


class Skip(NamedTuple):
    kind: str
    """`skip` or `xfail`."""
    condition: str
    """Empty when it always applies. The reason given is no part of it."""


def of_test(test: Function) -> set[Skip]:
    found = set()
    for module, node in test.own + test.around:
        # Whether a helper gets as far as its skip is up to its caller.
        may_not_run = isinstance(node, Def) and node is not test.node
        for kind, condition in _search(module, node, []):
            found.add(Skip(kind, condition or ("in a helper" if may_not_run else "")))
    return found


def can_skip(hook: Definition) -> bool:
    return any(skip for module, node in reach([hook]) for skip in _search(module, node, []))


def marks(test: Function) -> set[str]:
    """The names of the test's decorators and marks."""
    found = set(map(last_name, test.decorators))
    for module, node in test.own + test.around:
        if not isinstance(node, Def):
            parts = (part for part in ast.walk(node) if isinstance(part, ast.Attribute))
            found |= {part.attr for part in parts if module.dotted(part.value).endswith("mark")}
    return found - {"parametrize"}


def _search(module: Module, node: ast.AST, conditions: list[ast.expr]) -> Iterator[Skip]:
    named = node.func if isinstance(node, ast.Call) else node
    if isinstance(named, ast.Name | ast.Attribute) and _SKIPPING.fullmatch(module.dotted(named)):
        name = module.dotted(named).rpartition(".")[2]
        if isinstance(node, ast.Call):
            if name in _CONDITIONAL or module.dotted(named).endswith("mark.xfail"):
                given = [k.value for k in node.keywords if k.arg in ("condition", "modname")]
                conditions = conditions + node.args[:1] + given
        elif name in _CONDITIONAL:
            conditions = [*conditions, named]
        sure = [c for c in conditions if name != "skipUnless" and getattr(c, "value", 0) is True]
        kind = "xfail" if "ail" in name else "skip"
        yield Skip(kind, " ".join(_spelled_out(module, c) for c in conditions if c not in sure))
        return
    match node:
        case ast.If(test) | ast.IfExp(test) | ast.ExceptHandler(ast.expr() as test):
            conditions = [*conditions, test]
        case ast.Call(args=arguments) if last_name(node) == "param":
            conditions = [*conditions, ast.Tuple(arguments)]
    for child in ast.iter_child_nodes(node):
        yield from _search(module, child, conditions)


def _spelled_out(module: Module, condition: ast.expr) -> str:
    """With the constants that it names, since flipping one of them skips a test too."""
    named = reach([Definition(module, condition)])
    return " ".join(ast.unparse(node) for _, node in named if node is condition or assigned(node))
