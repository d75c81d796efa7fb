"""nox's sessions, as far as they are written out. Loading the file would run it."""

import ast
import shlex
from collections.abc import Iterable, Iterator

from uv_gate.base.errors import BrokenConfigError
from uv_gate.commands.adopt.reading.tasks import Task, matching, text_of
from uv_gate.project.checkout import Checkout

_UNKNOWN = "${UNKNOWN}"


def sessions(checkout: Checkout, folder: str) -> Iterator[Task]:
    for path in matching(checkout, folder, r"noxfile\.py"):
        try:
            module = ast.parse(text_of(checkout, path))
        except (SyntaxError, ValueError) as error:
            raise BrokenConfigError(f"{path} does not parse: {error}. Fix the file.") from None
        for node in module.body:
            if isinstance(node, ast.FunctionDef) and node.decorator_list:
                known = _assigned(module.body) | _assigned(ast.walk(node))
                lines = [line for call in _in_order(node) if (line := _line(call, known))]
                yield Task("nox", path, node.name, folder, ["\n".join(lines)])


def _assigned(nodes: Iterable[ast.AST]) -> dict[str, ast.expr]:
    assignments = (node for node in nodes if isinstance(node, ast.Assign))
    return {ast.unparse(node.targets[0]): node.value for node in assignments}


def _in_order(function: ast.FunctionDef) -> list[ast.Call | ast.Assign]:
    found = (node for node in ast.walk(function) if isinstance(node, ast.Call | ast.Assign))
    return sorted(found, key=lambda node: node.lineno)


def _line(node: ast.Call | ast.Assign, known: dict[str, ast.expr]) -> str:
    """What the node does, as a shell would write it."""
    match node:
        case ast.Assign([ast.Subscript(ast.Attribute(attr="env"), ast.Constant(str(name)))], value):
            return shlex.join(["export", f"{name}={' '.join(_words(value, known))}"])
        case ast.Call(ast.Attribute(attr=method), arguments, keywords):
            words = [word for each in arguments for word in _words(each, known)]
            given = [each.value for each in keywords if each.arg == "env"]
            assigned = [shlex.quote(text) for each in given for text in _variables(each, known)]
            start = {"run": [], "run_install": [], "install": ["pip", "install"], "chdir": ["cd"]}
            if method in start:
                return " ".join([*assigned, shlex.join([*start[method], *words])])
    return ""


def _variables(node: ast.expr, known: dict[str, ast.expr]) -> Iterator[str]:
    node = known.get(ast.unparse(node), node)
    for key, value in (
        zip(node.keys, node.values, strict=True) if isinstance(node, ast.Dict) else ()
    ):
        if isinstance(key, ast.Constant):
            yield f"{key.value!s}={' '.join(_words(value, known))}"


def _words(node: ast.expr, known: dict[str, ast.expr]) -> list[str]:
    match node:
        case ast.Constant(value):
            return [str(value)]
        case ast.Name(name) if name in known:
            return _words(known[name], {k: v for k, v in known.items() if k != name})
        case ast.List(items) | ast.Tuple(items):
            return [word for item in items for word in _words(item, known)]
        case ast.Starred(inner) | ast.BoolOp(ast.Or(), [*_, inner]) | ast.IfExp(orelse=inner):
            return _words(inner, known)
    return [] if "posargs" in ast.unparse(node) else [_UNKNOWN]
