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
_OF_PYTHONS_INTERFACES = {"ABC", "ABCMeta", "Protocol"}


def find(function: ChangedFunction, change: Change) -> Iterator[Finding]:
    """At most one entry for a function."""
    if to_do := _new_to_do(function, change):
        line, word = to_do
        yield findings.unproven(function.path, line, f"`{function.name}` has a new {word}")
    elif raising := _placeholder(function, change):
        told = f"`{function.name}` raises NotImplementedError"
        yield findings.unproven(function.path, raising.lineno, told)


def _new_to_do(function: ChangedFunction, change: Change) -> tuple[int, str] | None:
    """The comments right above a function belong to it."""
    lines, span = change.after.lines(function.path), functions.span_of(function.node)
    first = span.start
    while first > 1 and lines[first - 2].lstrip().startswith("#"):
        first -= 1
    for line in (n for n in range(first, span.stop) if _TO_DO.search(lines[n - 1])):
        comment = functions.comments(change.after.read(function.path)).get(line, "")
        earlier = b"".join(map(change.before.read, syntax.changed_python(change)))
        if (found := _TO_DO.match(comment)) and comment.strip().encode() not in earlier:
            return line, (found[1] or found[2]).upper()
    return None


def _placeholder(function: ChangedFunction, change: Change) -> ast.Raise | None:
    """Not a refusal that gives its reason, nor a function that others are to fill in."""
    is_all = len(list(functions.statements_in(function.node))) == 1
    for node in (each for each in function.new_statements if isinstance(each, ast.Raise)):
        has_a_reason = bool(getattr(node.exc, "args", None))
        if syntax.last_name(node.exc) == "NotImplementedError" and (is_all or not has_a_reason):
            return None if _is_left_to_others(function, change) else node
    return None


def _is_left_to_others(function: ChangedFunction, change: Change) -> bool:
    """A decorator such as `abstractmethod` or `singledispatch` says so, and so does a subclass."""
    owner = function.name.rpartition(".")[0].rpartition(".")[2]
    modules = (syntax.parse(change.after.read(path)) for path in syntax.changed_python(change))
    for node in syntax.walk(filter(None, modules) if owner else ()):
        if isinstance(node, ast.ClassDef):
            bases = set(map(syntax.last_name, syntax.walk([*node.bases, *node.keywords])))
            if owner in bases or (node.name == owner and bases & _OF_PYTHONS_INTERFACES):
                return True
    return bool(function.node.decorator_list)
