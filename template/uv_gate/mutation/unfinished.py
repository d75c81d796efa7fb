"""Functions that say themselves that they are not done."""

import ast
import re
from collections.abc import Iterator

from uv_gate.base.finding import Finding
from uv_gate.git.change import Change
from uv_gate.mutation import findings
from uv_gate.source import functions, syntax
from uv_gate.source.diff import ChangedFunction

_TO_DO = re.compile(r"#.*?\b(TODO|FIXME)\b|#\W*(?i:(todo|fixme))\b")
_INTERFACE_BASES = {"ABC", "ABCMeta", "Protocol"}


def signs_in(function: ChangedFunction, change: Change) -> Iterator[Finding]:
    """Yield at most one entry for the function."""
    if to_do := _new_to_do(function, change):
        line, word = to_do
        yield findings.unproven(function.path, line, f"`{function.name}` has a new {word}")
    elif placeholder := _placeholder(function, change):
        entry = f"`{function.name}` raises NotImplementedError"
        yield findings.unproven(function.path, placeholder.lineno, entry)


def _new_to_do(function: ChangedFunction, change: Change) -> tuple[int, str] | None:
    """Return the line and the word of a new TODO or FIXME in the function, or right above it."""
    lines = change.after.lines(function.path)
    span = functions.span_of(function.node)
    first = span.start
    while first > 1 and lines[first - 2].lstrip().startswith("#"):
        first -= 1
    for line in range(first, span.stop):
        if not _TO_DO.search(lines[line - 1]):
            continue
        # The match may lie in a string. Only the tokenizer, which is slow, can tell.
        comment = functions.comments(change.after.read(function.path)).get(line, "")
        earlier = b"".join(map(change.before.read, syntax.changed_python(change)))
        if (match := _TO_DO.match(comment)) and comment.strip().encode() not in earlier:
            return line, (match[1] or match[2]).upper()
    return None


def _placeholder(function: ChangedFunction, change: Change) -> ast.Raise | None:
    """Return a new `raise NotImplementedError` that stands for missing work.

    One that gives its reason, among other code, is a refusal and no placeholder.
    """
    is_the_whole_body = len(list(functions.statements_in(function.node))) == 1
    for node in function.new_statements:
        if isinstance(node, ast.Raise) and syntax.last_name(node.exc) == "NotImplementedError":
            has_a_reason = bool(getattr(node.exc, "args", None))
            if is_the_whole_body or not has_a_reason:
                return None if _is_left_to_others(function, change) else node
    return None


def _is_left_to_others(function: ChangedFunction, change: Change) -> bool:
    """A decorator such as `abstractmethod` or `singledispatch` says so, and so does a subclass."""
    if function.node.decorator_list:
        return True
    classes, _, _method = function.name.rpartition(".")
    owner = classes.split(".")[-1]  # It is empty for a plain function, and so names no class.
    modules = map(syntax.parse_or_empty, map(change.after.read, syntax.changed_python(change)))
    for node in syntax.nodes_of_type(ast.ClassDef, modules):
        bases = syntax.names([*node.bases, *node.keywords])
        if owner in bases or (node.name == owner and bases & _INTERFACE_BASES):
            return True
    return False
