"""uv's build backend, but the wheel has no comments and no docstrings.

Users commit the wheel, and the usual hook against large files refuses one of over 500 kB. Each line
keeps its number, so a traceback fits the source.
"""

import ast
import contextlib
import io
import shutil
import tempfile
import tokenize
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
            Path(copy, module).write_bytes(without_prose(module.read_text("utf-8")).encode())
        with contextlib.chdir(copy):
            return str(uv_build.build_wheel(target, *arguments, **options))


def without_prose(source: str) -> str:
    lines = source.split("\n")
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        if token.type == tokenize.COMMENT:
            row, column = token.start
            lines[row - 1] = lines[row - 1][:column].rstrip()
    module = ast.parse(source)
    for holder in ast.walk(module):
        block = holder.body if isinstance(getattr(holder, "body", None), list) else []  # type: ignore[attr-defined]
        for node in block:
            if isinstance(node, ast.Expr) and isinstance(getattr(node.value, "value", None), str):
                first, last = node.lineno - 1, node.end_lineno or node.lineno
                filler = (
                    " " * node.col_offset + "pass"
                    if len(block) == 1 and holder is not module
                    else ""
                )
                lines[first:last] = [filler, *[""] * (last - first - 1)]
    return "\n".join(lines)
