"""Small questions about Python syntax trees."""

import ast
import builtins
import functools
import keyword
import re
import warnings
from collections.abc import Iterable

from gate.workspace import paths
from gate.workspace.change import Change

Def = ast.FunctionDef | ast.AsyncFunctionDef

_COMMONPLACE = {name for name in dir(builtins) if not name[0].isupper()} | {"self", "pytest"}
_INCIDENTAL = ("annotation", "returns", "ctx", "kind")


@functools.lru_cache(maxsize=4096)
def parse(content: bytes) -> ast.Module | None:
    """None for code that this Python cannot read: the project's may be newer."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(content)
        except (SyntaxError, ValueError, RecursionError):
            return None


def expression(code: str) -> ast.expr:
    """A fresh tree; a bare name for code that is not one expression."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(code, mode="eval").body
        except (SyntaxError, ValueError, RecursionError):
            return ast.Name(code)


def changed_python(change: Change) -> list[str]:
    """The project's Python files that were added, edited or deleted, fetched from both trees."""
    changed = [p for p in change.paths if paths.is_python(p) and not is_agents_own(p)]
    change.before.fetch(changed)
    change.after.fetch(changed)
    return changed


def is_agents_own(path: str) -> bool:
    return path.startswith((".agents/", ".claude/", ".codex/"))


def is_test_data(path: str) -> bool:
    return bool(re.search(r"(^|/)(fixtures|testdata|tests?/(.*/)?data)(/|$)", path))


def is_same_code(old: bytes, new: bytes) -> bool:
    """Whether they differ in layout and comments at most."""
    if old == new:
        return True
    first, second = parse(old), parse(new)
    return bool(first and second and ast.dump(first) == ast.dump(second))


def shape(node: object, without: tuple[str, ...] = _INCIDENTAL) -> object:
    """A hashable value that is equal for equal code. Docstrings and these fields do not count."""
    if isinstance(node, list):
        return tuple(shape(item, without) for item in node if not is_docstring(item))
    if not isinstance(node, ast.AST):
        return node
    fields = (name for name in node._fields if name not in without)
    return type(node), *(shape(getattr(node, name, None), without) for name in fields)


def is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def last_name(node: ast.AST | None) -> str:
    """`c` for each of `c`, `a.b.c` and `a.b.c()`."""
    match node:
        case ast.Call(func=func):
            return last_name(func)
        case ast.Attribute(attr=name) | ast.Name(id=name):
            return name
    return ""


def is_plain(node: ast.AST) -> bool:
    """Whether it is made of constants alone."""
    return not any(isinstance(part, ast.Name) for part in ast.walk(node))


def assigned(node: ast.AST) -> list[str]:
    """The plain names that a statement assigns to."""
    match node:
        case ast.Assign(targets=targets):
            return [target.id for target in targets if isinstance(target, ast.Name)]
        case ast.AnnAssign(target=ast.Name(id=name)) | ast.AugAssign(target=ast.Name(id=name)):
            return [name]
    return []


def words(nodes: Iterable[ast.AST]) -> set[str]:
    """What code is about: its names and constants, without local variables and docstrings."""
    found: set[str] = set()
    for top in nodes:
        used, local = set(), set()
        pending = [top]
        while pending:
            node = pending.pop()
            pending += (child for child in ast.iter_child_nodes(node) if not is_docstring(child))
            match node:
                case ast.Name(id=name, ctx=ast.Store()) if isinstance(top, Def | ast.ClassDef):
                    local.add(name)
                case ast.Name(id=name):
                    used.add(name)
                case ast.Attribute(attr=name) | ast.keyword(arg=str(name)) | ast.alias(name=name):
                    found.add(name)
                case ast.Constant(value=str() | int() | float() as value):
                    found |= words_of(str(value))
        found |= used - local
    return found - _COMMONPLACE


def words_of(text: str) -> set[str]:
    return set(re.findall(r"\d+\.\d+|\w+", text))


def names_in(text: str) -> set[str]:
    """The words of some code that say what it is about."""
    return set(re.findall(r"\b[^\W\d]\w*", text)) - _COMMONPLACE - set(keyword.kwlist)
