"""Functions that say themselves that they are not done."""

import ast
import io
import re
import tokenize
from collections.abc import Iterator
from contextlib import suppress

from uv_gate.git.change import Change
from uv_gate.proof import statements
from uv_gate.proof.source import Function
from uv_gate.weakening import syntax

_TO_DO = re.compile(r"#.*?\b(TODO|FIXME)\b|#\W*(?i:(todo|fixme))\b")
_FOR_SUBCLASSES = re.compile(r"Base|Abstract|ABC|Protocol|Mixin|Interface")


def find(function: Function, change: Change) -> Iterator[tuple[int, str]]:
    """Each line, and what is wrong with it."""
    node, path = function.node, function.path
    lines = change.after.lines(path)
    first = min(each.lineno for each in [node, *node.decorator_list])
    while first > 1 and lines[first - 2].lstrip().startswith("#"):
        first -= 1
    if any(map(_TO_DO.search, lines[first - 1 : node.end_lineno])):
        earlier = b"".join(map(change.before.read, syntax.changed_python(change)))
        for line, comment in _comments(change.after.read(path)):
            found = first <= line <= (node.end_lineno or 0) and _TO_DO.match(comment)
            if found and comment.strip().encode() not in earlier:
                yield line, f"`{function.shown}` has a new {(found[1] or found[2]).upper()}"
    for each in function.changed:
        if isinstance(each, ast.Raise) and _is_a_placeholder(each, function, change):
            yield each.lineno, f"`{function.shown}` raises NotImplementedError"


def _comments(content: bytes) -> Iterator[tuple[int, str]]:
    with suppress(SyntaxError, tokenize.TokenError):
        for token in tokenize.tokenize(io.BytesIO(content).readline):
            if token.type == tokenize.COMMENT:
                yield token.start[0], token.string


def _is_a_placeholder(node: ast.Raise, function: Function, change: Change) -> bool:
    """Not a refusal that gives its reason, nor a method that is left to subclasses."""
    if syntax.last_name(node.exc) != "NotImplementedError":
        return False
    if getattr(node.exc, "args", None) and list(statements.within(function.node)) != [node]:
        return False
    if re.search(
        "abstract|overload|dispatch", " ".join(map(ast.unparse, function.node.decorator_list))
    ):
        return False
    if not (owner := function.shown.rpartition(".")[0]):
        return True
    text = b"\n".join(map(change.after.read, syntax.changed_python(change))).decode(
        errors="replace"
    )
    own_heading = "".join(re.findall(rf"class {owner}\b.*", text))
    return not (
        _FOR_SUBCLASSES.search(own_heading) or re.search(rf"class \w+\(.*\b{owner}\b", text)
    )
