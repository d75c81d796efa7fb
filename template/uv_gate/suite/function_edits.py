"""Tell an edit inside functions from one that changes what importing a file does."""

import ast
import warnings
from collections.abc import Iterator
from typing import NamedTuple

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_HARMLESS = (ast.Import, ast.ImportFrom, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


class Outline(NamedTuple):
    bodies: dict[str, str]
    """Of each function and method, by its qualified name."""
    rest: list[str]
    """The module's statements, without those bodies."""
    tests: dict[str, str]
    """The decorators and signature of each test function."""
    rest_without_tests: list[str]
    imports: list[str]
    effects: list[str]
    """The statements that may do more than define a name."""

    def edited_since(self, old: "Outline") -> set[str]:
        pairs = (self.bodies.items() ^ old.bodies.items()) | (
            self.tests.items() ^ old.tests.items()
        )
        return {name for name, _ in pairs}


def outline(source: bytes) -> Outline | None:
    """None where it does not parse. The project's Python may be newer than the gate's."""
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return None
    bodies: dict[str, str] = {}
    found = list(_functions(module, ""))
    for name, _, function in found:
        bodies[name] = bodies.get(name, "") + "".join(map(ast.dump, function.body))
        # Both can be seen without running the function.
        is_generator = any(isinstance(n, ast.Yield | ast.YieldFrom) for n in ast.walk(function))
        function.body = [ast.Expr(ast.Constant(f"{is_generator} {ast.get_docstring(function)}"))]
    rest, tests = list(map(ast.dump, module.body)), {}
    for name, holder, function in found:
        if function.name.startswith("test") and function in holder:
            tests[name] = ast.dump(function)
            holder.remove(function)
    imports = [node for node in module.body if isinstance(node, ast.Import | ast.ImportFrom)]
    others = [ast.dump(node) for node in module.body if node not in imports]
    names = [f"{getattr(n, 'module', '')} {ast.dump(alias)}" for n in imports for alias in n.names]
    effects = [ast.dump(node) for node in module.body if _may_have_effect(node)]
    return Outline(bodies, rest, tests, others, names, effects)


def _functions(node: ast.AST, prefix: str) -> Iterator[tuple[str, list[ast.stmt], _Function]]:
    """With its name as `co_qualname` has it, and the list that holds it. Not nested ones."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, _Function):
            yield prefix + child.name, getattr(node, "body", []), child
        elif not isinstance(child, ast.expr):
            inner = f"{prefix}{child.name}." if isinstance(child, ast.ClassDef) else prefix
            yield from _functions(child, inner)


def _may_have_effect(node: ast.stmt) -> bool:
    match node:
        case ast.Assign([ast.Name()]) | ast.AnnAssign(ast.Name()) | ast.Expr(ast.Constant()):
            return False
    return not isinstance(node, _HARMLESS)
