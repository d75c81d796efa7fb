"""Small questions about Python syntax trees."""

import ast
import copy
import functools
import re
from collections.abc import Iterable, Iterator

from uv_gate.base import paths
from uv_gate.clients import FOLDERS
from uv_gate.git.change import Change
from uv_gate.project import own_modules

Def = ast.FunctionDef | ast.AsyncFunctionDef


@functools.lru_cache(maxsize=4096)
def parse(content: bytes) -> ast.Module | None:
    """Each detector reads the same files."""
    return own_modules.parse(content)


def changed_python(change: Change) -> list[str]:
    """The project's Python files that were added, edited or deleted, fetched from both trees."""
    changed = [p for p in change.paths if paths.is_python(p) and not is_agents_own(p)]
    change.before.fetch(changed)
    change.after.fetch(changed)
    return changed


def unreadable(change: Change) -> list[str]:
    """The changed files that this Python cannot parse today."""
    return [path for path in changed_python(change) if not parse(change.after.read(path))]


def is_agents_own(path: str) -> bool:
    """The gate and the clients' files, but not a script of the user's among them."""
    if paths.is_gates_code(path) or paths.is_in_a_worktree(path):
        return True
    return path.startswith((".agents/", *FOLDERS)) and not paths.is_python(path)


def is_test_data(path: str) -> bool:
    return bool(re.search(r"(^|/)(fixtures|testdata|tests?/(.*/)?data)(/|$)", path))


def is_same_code(old: bytes, new: bytes) -> bool:
    """Whether they differ in layout, comments and docstrings at most."""
    first, second = parse(old), parse(new)
    if not first or not second:
        return old == new
    was, now = ([s for s in module.body if not is_docstring(s)] for module in (first, second))
    return len(was) == len(now) and all(shape(a) == shape(b) for a, b in zip(was, now, strict=True))


def shape(node: object) -> object:
    """A hashable value that is equal for equal code. Docstrings do not count."""
    if isinstance(node, list):
        return tuple(shape(item) for item in node if not is_docstring(item))
    if not isinstance(node, ast.AST):
        return repr(node)
    return type(node), *(shape(getattr(node, name, None)) for name in node._fields)


def is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def last_name(node: ast.AST | None) -> str:
    """`c` for each of `c`, `a.b.c` and `a.b.c()`."""
    match node:
        case ast.Call(func=func):
            return last_name(func)
        case ast.Attribute(attr=name) | ast.Name(id=name) | ast.arg(arg=name):
            return name
    return ""


def walk(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Every node beneath these, without docstrings and the messages of assertions."""
    pending = list(nodes)
    for node in pending:
        if not is_docstring(node):
            if isinstance(node, ast.Assert):
                pending.append(node.test)
            else:
                pending += ast.iter_child_nodes(node)
            yield node


def literals(nodes: Iterable[ast.AST]) -> set[object]:
    return {node.value for node in walk(nodes) if isinstance(node, ast.Constant)}


def calls(nodes: Iterable[ast.AST]) -> set[str]:
    return {last_name(node) for node in walk(nodes) if isinstance(node, ast.Call)}


def words(content: bytes) -> list[str]:
    return re.findall(r"\w+", content.decode(errors="replace"))


def statements(body: list[ast.stmt]) -> Iterator[tuple[str, ast.stmt]]:
    """Each statement with the name that it binds, if any. An import gives one for each name."""
    for node in body:
        match node:
            case ast.Import(names=aliases) | ast.ImportFrom(names=aliases):
                for alias in aliases:
                    single = copy.copy(node)
                    single.names = [alias]
                    yield (alias.asname or alias.name).split(".")[0].strip("*"), single
            case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
                yield name, node
            case _:
                yield getattr(node, "name", ""), node
