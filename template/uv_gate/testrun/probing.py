"""Rewrite a file of a copy so that it calls the probes of the gate's plugin."""

import ast
from collections.abc import Callable

from uv_gate.project import own_modules

_PROBES = ast.parse("__import__('uv_gate_plugin.probes').probes", mode="eval").body


def call(probe: str, *arguments: object) -> ast.Call:
    """An argument is an expression, or the value of one."""
    given = [
        each if isinstance(each, ast.expr) else ast.parse(repr(each), mode="eval").body
        for each in arguments
    ]
    return ast.Call(ast.Attribute(_PROBES, probe, ast.Load()), given, [])


def position(node: ast.AST) -> object:
    """Finds a node again in another parse of the same text."""
    fields = ("lineno", "col_offset", "end_lineno", "end_col_offset")
    return type(node), *(getattr(node, field, None) for field in fields)


def rewritten(content: bytes, edit: Callable[[ast.Module], object]) -> bytes:
    """`edit` gets a tree of its own to change. A file that does not parse stays as it is."""
    if not (module := own_modules.parse(content)):
        return content
    edit(module)
    first_line = content.partition(b"\n")[0].rstrip() + b"\n" if content.startswith(b"#!") else b""
    return first_line + ast.unparse(ast.fix_missing_locations(module)).encode()
