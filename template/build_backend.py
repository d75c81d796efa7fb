"""uv's build backend, but the wheel has no comments, docstrings, signatures' types or padding.

Users commit the wheel, and the usual hook against large files refuses one of over 500 kB. Each line
keeps its number, so a traceback fits the source.
"""

import ast
import contextlib
import io
import itertools
import re
import shutil
import tempfile
import tokenize
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import uv_build
from uv_build import build_editable, build_sdist

__all__ = ["build_editable", "build_sdist", "build_wheel"]


def build_wheel(wheel_directory: str, *arguments: Any, **options: Any) -> str:
    target = str(Path(wheel_directory).resolve())
    with tempfile.TemporaryDirectory() as copy:
        shutil.copy("pyproject.toml", copy)
        for module in Path("template/uv_gate").rglob("*.py"):
            Path(copy, module).parent.mkdir(parents=True, exist_ok=True)
            code = without_types(without_docstrings(without_comments(module.read_text("utf-8"))))
            Path(copy, module).write_bytes(without_padding(code).encode())
        with contextlib.chdir(copy):
            return str(uv_build.build_wheel(target, *arguments, **options))


def without_comments(source: str) -> str:
    lines = source.split("\n")
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        if token.type == tokenize.COMMENT:
            row, column = token.start
            lines[row - 1] = lines[row - 1][:column].rstrip()
    return "\n".join(lines)


def without_docstrings(source: str) -> str:
    lines = source.split("\n")
    for holder in ast.walk(ast.parse(source)):
        if not isinstance(holder, ast.Module | ast.ClassDef | ast.FunctionDef):
            continue
        for node in holder.body:
            if isinstance(node, ast.Expr) and isinstance(getattr(node.value, "value", None), str):
                for row in range(node.lineno - 1, node.end_lineno or node.lineno):
                    lines[row] = ""
                if len(holder.body) == 1:
                    lines[node.lineno - 1] = " " * node.col_offset + "pass"
    return "\n".join(lines)


def without_types(source: str) -> str:
    """The annotations of a class stay, since its fields are made from them."""
    annotations = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.arg) and node.annotation:
            annotations.append((node.annotation, b": "))
        elif isinstance(node, ast.FunctionDef) and node.returns:
            annotations.append((node.returns, b" -> "))
    # The parser counts columns in bytes. Going from right to left keeps the others' columns true.
    lines = source.encode().split(b"\n")
    for node, lead in sorted(annotations, key=lambda each: each[0].col_offset, reverse=True):
        line = lines[node.lineno - 1]
        before, after = line[: node.col_offset], line[node.end_col_offset :]
        if node.end_lineno == node.lineno and before.endswith(lead):
            lines[node.lineno - 1] = before.removesuffix(lead) + after
    return b"\n".join(lines).decode()


def without_padding(source: str) -> str:
    """Indent by one blank, and drop the blanks around punctuation. Strings stay as they are."""
    code = source.encode()
    line_starts = [0, *itertools.accumulate(map(len, code.splitlines(keepends=True)))]
    pieces = []
    position = 0
    for node in sorted(_strings_in(ast.parse(source)), key=lambda n: (n.lineno, n.col_offset)):
        start = line_starts[node.lineno - 1] + node.col_offset
        end = line_starts[(node.end_lineno or 0) - 1] + (node.end_col_offset or 0)
        pieces += [_tightened(code[position:start]), code[start:end]]
        position = end
    return b"".join([*pieces, _tightened(code[position:])]).decode()


def _strings_in(node: ast.AST) -> Iterator[ast.expr]:
    if isinstance(node, ast.Constant | ast.JoinedStr):
        yield node
    else:
        for child in ast.iter_child_nodes(node):
            yield from _strings_in(child)


def _tightened(code: bytes) -> bytes:
    code = re.sub(rb"(?<=[,:=]) |(?<=\S) (?=[=!:+|]?=)", b"", code)
    return re.sub(rb"\n( +)", lambda found: b"\n" + b" " * (len(found[1]) // 4), code)
