"""Rewrite a file of a copy so that it calls the probes of the gate's plugin."""

import ast
import itertools
from collections.abc import Callable

from uv_gate.project import own_modules
from uv_gate.source import syntax

_PROBES = ast.Name("__uv_gate_probes__", ast.Load())
_IMPORT = ast.parse(f"from uv_gate_plugin import probes as {_PROBES.id}").body[0]
"""The import stands once in a file, since a test may replace `__import__` while it runs."""


def call(probe: str, *arguments: object) -> ast.Call:
    """Return a call of the probe. An argument is an expression, or the value of one."""
    given = [
        each if isinstance(each, ast.expr) else ast.parse(repr(each), mode="eval").body
        for each in arguments
    ]
    return ast.Call(ast.Attribute(_PROBES, probe, ast.Load()), given, [])


def position(node: ast.AST) -> object:
    """Return a key that finds the node again in another parse of the same text."""
    fields = ("lineno", "col_offset", "end_lineno", "end_col_offset")
    return type(node), *(getattr(node, field, None) for field in fields)


def rewritten(content: bytes, edit: Callable[[ast.Module], object]) -> bytes:
    """`edit` gets a tree of its own to change. A file that does not parse stays as it is."""
    if not (module := own_modules.parse(content)):
        return content
    edit(module)
    opening = list(itertools.takewhile(_must_come_first, module.body))
    module.body.insert(len(opening), _IMPORT)
    shebang = content.partition(b"\n")[0].rstrip() + b"\n" if content.startswith(b"#!") else b""
    return shebang + ast.unparse(ast.fix_missing_locations(module)).encode()


def _must_come_first(node: ast.stmt) -> bool:
    is_a_future = isinstance(node, ast.ImportFrom) and node.module == "__future__"
    return is_a_future or syntax.is_docstring(node)
