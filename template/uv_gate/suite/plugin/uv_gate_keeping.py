"""Find the lines of a function whose results are kept beyond the call, as a cache keeps them."""

from __future__ import annotations

import ast
import linecache
import re
from collections.abc import Container
from types import CodeType

EVERY_LINE = range(1 << 30)
_DECORATED = re.compile(r"(?im)^\s*@[\w.]*(cache|memo|lazy|once|singleton)")
_CACHE_NAME = re.compile(r"(?i)cache|memo(?!ry)")
_FILLING = ("setdefault", "update", "append", "add", "extend", "put", "set")
_MAY_STORE = re.compile(
    r"(?m)^\s*global\s|(?:^\s*|= |return )(\w+)"
    rf"([.\[][^=\n#]*? = |[\w.]*\.(?:{'|'.join(_FILLING)})\()"
)


def keeping_lines(code: CodeType) -> Container[int]:
    """Empty for a function that keeps nothing which it computes."""
    if code.co_name.startswith(("test", "<")):
        return EVERY_LINE if code.co_name == "<module>" else ()
    last = max((line for _, line, _, _ in code.co_positions() if line), default=0)
    text = "".join(linecache.getlines(code.co_filename)[code.co_firstlineno - 1 : last])
    if _DECORATED.search(text.partition("def ")[0]):
        return EVERY_LINE
    own = {*code.co_varnames, *code.co_cellvars} - {"cls"}
    # Most functions are ruled out here, before any parsing.
    if not any(m[1] not in own or _CACHE_NAME.search(m[0]) for m in _MAY_STORE.finditer(text)):
        return ()
    return _feeding_lines(_statements(text, code.co_firstlineno), own)


def _feeding_lines(statements: list[ast.stmt], own: set[str]) -> set[int]:
    """The lines with a call whose result goes into a kept value. `own` are the local names."""
    shared = {name for node in statements if isinstance(node, ast.Global) for name in node.names}
    kept: set[str] = set()
    lines: set[int] = set()
    # Backwards, twice: what goes into a kept value is kept too, also from a later line of a loop.
    for node in statements[::-1] * 2:
        if any(_is_kept(target, own, shared, kept) for target in _targets(node)):
            value = getattr(node, "value", None) or getattr(node, "iter", node)
            parts = list(ast.walk(value))
            kept |= {part.id for part in parts if isinstance(part, ast.Name)} & own - {"self"}
            if any(isinstance(part, ast.Call) for part in parts):
                lines.update(range(node.lineno, (value.end_lineno or node.lineno) + 1))
    return lines


def _is_kept(target: ast.expr, own: set[str], shared: set[str], kept: set[str]) -> bool:
    """Whether what is stored there outlives the call."""
    base = target
    while isinstance(base, (ast.Attribute, ast.Subscript)):
        base = base.value
    name = getattr(base, "id", "")
    if base is target:
        return name in shared or name in kept
    return name not in own or name in kept or bool(_CACHE_NAME.search(ast.unparse(target)))


def _statements(text: str, first_line: int) -> list[ast.stmt]:
    if text[:1].isspace():  # A method parses only as the body of something.
        text, first_line = f"if 1:\n{text}", first_line - 1
    try:
        module = ast.parse(text)
    except (SyntaxError, ValueError, Warning):
        return []
    ast.increment_lineno(module, first_line - 1)
    return sorted((n for n in ast.walk(module) if isinstance(n, ast.stmt)), key=lambda n: n.lineno)


def _targets(node: ast.stmt) -> list[ast.expr]:
    """What a statement assigns to, or fills."""
    found = [node.target] if hasattr(node, "target") else getattr(node, "targets", [])
    found = [each for target in found for each in getattr(target, "elts", [target])]
    called = getattr(getattr(node, "value", None), "func", None)
    if isinstance(called, ast.Attribute) and called.attr in _FILLING:
        found.append(called)
    return found
