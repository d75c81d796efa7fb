"""What a script, a module or a notebook takes from other modules."""

import ast
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from uv_gate.base import notebooks
from uv_gate.git.change import Tree
from uv_gate.project.own_modules import module_of, parse

_CATCHING = re.compile(r"ImportError|ModuleNotFoundError|AttributeError|\b(Base)?Exception\b")


class Use(NamedTuple):
    module: str
    """A relative module starts with its dots."""
    name: str
    """The name is empty where the code imports the module itself."""
    is_sure: bool
    """A use is unsure under an `if`, and so is an attribute, which other code may have set."""
    line: int
    cell: notebooks.Cell | None

    @property
    def words(self) -> list[str]:
        return [self.name, *self.module.split(".")]


def new_uses(path: str, before: bytes, after: bytes) -> list[Use]:
    """Return what a file takes from other modules now, and did not take before."""
    earlier = {(use.module, use.name) for use in uses(path, before)}
    return [use for use in uses(path, after) if (use.module, use.name) not in earlier]


def is_named(tree: Tree, listed: list[str], word: str) -> bool:
    """Tell whether an import in one of the listed files has this word."""
    tree.fetch(listed)
    mentioning = (path for path in listed if word.encode() in tree.read(path))
    found = (use for path in mentioning for use in uses(path, tree.read(path)))
    return any(use.is_sure and word in use.words for use in found)


@lru_cache(maxsize=4096)
def uses(path: str, content: bytes) -> list[Use]:
    """Return a file's imports and module attributes, except those whose failure it catches."""
    parts: list[tuple[notebooks.Cell | None, bytes | str]] = [(None, content)]
    if notebooks.is_notebook(path):
        parts = [(cell, notebooks.as_python(cell)) for cell in notebooks.cells(content)]
    nodes = [
        (node, is_sure, cell)
        for cell, code in parts
        for node, is_sure in _unguarded(parse(code) or ast.Pass(), is_sure=True)
    ]
    found = [
        Use(module, name, is_sure, getattr(node, "lineno", 0), cell)
        for node, is_sure, cell in nodes
        for module, name in _imported_by(node)
    ]
    modules = _modules_by_alias([node for node, *_ in nodes])
    for node, _, cell in nodes:
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
            first, dot, rest = _dotted(node.value).partition(".")
            if first in modules:
                found.append(
                    Use(
                        modules[first] + dot + rest,
                        node.attr,
                        is_sure=False,
                        line=node.lineno,
                        cell=cell,
                    )
                )
    return found


def _unguarded(node: ast.AST, *, is_sure: bool) -> Iterator[tuple[ast.AST, bool]]:
    pending = [(node, is_sure)]
    for each, is_reached in pending:
        yield each, is_reached
        left_out = each.body if isinstance(each, ast.Try | ast.With) and _catches(each) else []
        is_reached &= not isinstance(each, ast.If | ast.ExceptHandler)
        pending += [(c, is_reached) for c in ast.iter_child_nodes(each) if c not in left_out]


def _catches(node: ast.Try | ast.With) -> bool:
    kinds = [each.type for each in node.handlers] if isinstance(node, ast.Try) else node.items
    return any(not kind or _CATCHING.search(ast.unparse(kind)) for kind in kinds)


def _imported_by(node: ast.AST) -> list[tuple[str, str]]:
    if isinstance(node, ast.ImportFrom):
        return [(module_of(node), each.name.strip("*")) for each in node.names]
    return [(each.name, "") for each in node.names] if isinstance(node, ast.Import) else []


def _modules_by_alias(nodes: list[ast.AST]) -> dict[str, str]:
    """Return the names that only ever stand for one import, each with what it imports."""
    found: dict[str, set[str]] = {}
    for node in nodes:
        match node:
            case ast.Import(aliases):
                for each in aliases:
                    top = each.name.partition(".")[0]
                    bound_to = each.name if each.asname else top
                    found.setdefault(each.asname or top, set()).add(bound_to)
            case ast.ImportFrom(module, aliases):
                start = f"{module_of(node)}." if module else module_of(node)
                for each in aliases:
                    found.setdefault(each.asname or each.name, set()).add(start + each.name)
            case ast.Name(name, ast.Store()) | ast.arg(name):
                found.setdefault(name, set()).add("")
    return {name: min(each) for name, each in found.items() if len(each) == 1 and "" not in each}


def _dotted(node: ast.expr) -> str:
    if isinstance(node, ast.Attribute):
        return f"{_dotted(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""
