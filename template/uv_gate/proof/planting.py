"""A file with all its bugs written in, each behind a switch that `plugin/uv_gate_probes.py` holds.

So a bug works wherever the code does: behind decorators, in closures, threads and child processes.
Text is only inserted, which leaves the rest as the project's own Python reads it.
"""

import ast
import io
import tokenize
from collections.abc import Iterator, Mapping

from uv_gate.proof.bugs import Bug
from uv_gate.weakening import syntax
from uv_gate.weakening.syntax import Def

_PROBES = "__import__('uv_gate_probes')"
_Insertion = tuple[int, int, tuple[int, ...], str]
"""A line, a column, the order among those at one place, and the text."""


def planted(content: bytes, entries: Mapping[int, Def], bugs: Mapping[int, Bug]) -> bytes | None:
    """With a probe at the start of each function in `entries`. None if that does not parse."""
    encoding, _ = tokenize.detect_encoding(io.BytesIO(content).readline)
    lines = content.decode(encoding).encode().splitlines(keepends=True)  # As `ast` counts columns.
    insertions = [_entry(probe, node, lines) for probe, node in entries.items()]
    results: dict[ast.expr, list[int]] = {}
    for probe, bug in bugs.items():
        for node in bug.nodes:
            if isinstance(node, ast.stmt):
                insertions += _left_out(probe, node, lines)
            elif bug.instead:
                instead = f"({bug.instead})"
                if bug.may_come_to_the_same:
                    instead = f"{_PROBES}.other_way({instead}, ({ast.unparse(node)}))"
                start = f"({instead} if {_PROBES}.at({probe}) else ("
                insertions += _around(node, 1, start, "))")
            else:
                results.setdefault(node, []).append(probe)
    for value, probes in results.items():
        insertions += _around(value, 0, f"{_PROBES}.result((", f"), *{probes})")
    for line, column, _, text in sorted(insertions, reverse=True):
        lines[line - 1] = lines[line - 1][:column] + text.encode() + lines[line - 1][column:]
    result = b"".join(lines).decode().encode(encoding, "backslashreplace")
    return result if syntax.parse(result) else None


def _entry(probe: int, function: Def, lines: list[bytes]) -> _Insertion:
    first = next((n for n in function.body if not syntax.is_docstring(n)), function.body[-1])
    call, before = f"{_PROBES}.at({probe})", lines[first.lineno - 1][: first.col_offset]
    if before.strip():
        return first.lineno, first.col_offset, (0,), f"{call}; "
    line = min(each.lineno for each in [first, *getattr(first, "decorator_list", [])])
    return line, 0, (0,), f"{before.decode()}{call}\n"


def _left_out(probe: int, node: ast.stmt, lines: list[bytes]) -> Iterator[_Insertion]:
    """Only a statement that has its lines to itself."""
    before = lines[node.lineno - 1][: node.col_offset]
    after = lines[(node.end_lineno or 0) - 1][node.end_col_offset :]
    if not before.strip() and not after.lstrip().startswith(b";"):
        yield node.lineno, node.col_offset, (1,), f"if not {_PROBES}.at({probe}): "


def _around(node: ast.expr, depth: int, start: str, end: str) -> list[_Insertion]:
    """What is wider opens first and closes last. `depth` decides for one and the same node."""
    last, right = node.end_lineno or 0, node.end_col_offset or 0
    return [
        (node.lineno, node.col_offset, (2, -last, -right, depth), f" {start}"),
        (last, right, (-1, -node.lineno, -node.col_offset, -depth), end),
    ]
