"""Small questions about Python syntax trees."""

import ast
import copy
import functools
import re
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from uv_gate.base import paths
from uv_gate.clients import FOLDERS
from uv_gate.git.change import Change
from uv_gate.project import own_modules

Def = ast.FunctionDef | ast.AsyncFunctionDef
_Node = TypeVar("_Node", bound=ast.AST)


@functools.lru_cache(maxsize=4096)
def parse(content: bytes) -> ast.Module | None:
    """Return None for a syntax error. Many callers share the cached tree, so none may change it."""
    return own_modules.parse(content)


def parse_or_empty(content: bytes) -> ast.Module:
    return parse(content) or ast.Module(body=[], type_ignores=[])


def changed_python(change: Change) -> list[str]:
    """Return the project's Python files that were added, edited or deleted, ready to be read."""
    changed = [path for path in change.paths if paths.is_python(path) and not is_agents_own(path)]
    change.before.fetch(changed)
    change.after.fetch(changed)
    return changed


def unreadable(change: Change) -> list[str]:
    """Return the changed files that this Python cannot parse today."""
    return [path for path in changed_python(change) if not parse(change.after.read(path))]


def is_agents_own(path: str) -> bool:
    """Say whether the file is the gate's or a client's. A user's script among those is not."""
    if paths.is_gates_code(path) or paths.is_in_a_worktree(path):
        return True
    return path.startswith((".agents/", *FOLDERS)) and not paths.is_python(path)


def is_test_data(path: str) -> bool:
    """Say whether the path lies in `fixtures`, in `testdata`, or in `data` below the tests."""
    return bool(re.search(r"(^|/)(fixtures|testdata|tests?/(.*/)?data)(/|$)", path))


def is_same_code(old: bytes, new: bytes) -> bool:
    """Say whether two files differ at most in layout, comments and docstrings."""
    old_module, new_module = parse(old), parse(new)
    if not old_module or not new_module:
        return old == new
    return shape(old_module.body) == shape(new_module.body)


def shape(node: object) -> object:
    """Return a hashable value that is equal for equal code. Docstrings do not count."""
    if isinstance(node, list):
        return tuple(shape(item) for item in node if not is_docstring(item))
    if not isinstance(node, ast.AST):
        return repr(node)
    return type(node), *(shape(getattr(node, name, None)) for name in node._fields)


def is_docstring(node: object) -> bool:
    """Any constant that stands alone counts, and so does `...`."""
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def must_come_first(statement: ast.stmt) -> bool:
    """No code may be put before a docstring or an import from `__future__`."""
    return is_docstring(statement) or getattr(statement, "module", None) == "__future__"


def last_name(node: ast.AST | None) -> str:
    """Return `c` for each of `c`, `a.b.c` and `a.b.c()`."""
    match node:
        case ast.Call(func=func):
            return last_name(func)
        case ast.Attribute(attr=name) | ast.Name(id=name) | ast.arg(arg=name):
            return name
    return ""


def first_line(statement: ast.stmt) -> str:
    """Return a simple statement as one line, or the heading of a statement with a block."""
    return ast.unparse(statement).partition("\n")[0]


def line_range(statement: ast.stmt) -> range:
    return range(statement.lineno, (statement.end_lineno or statement.lineno) + 1)


def walk(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Yield these nodes and all below them, outer ones first.

    Docstrings and the messages of assertions are left out.
    """
    pending = list(nodes)
    for node in pending:
        if is_docstring(node):
            continue
        if isinstance(node, ast.Assert):
            pending.append(node.test)
        else:
            pending += ast.iter_child_nodes(node)
        yield node


def nodes_of_type(kind: type[_Node], nodes: Iterable[ast.AST]) -> list[_Node]:
    """Like `walk`, this leaves out the messages of assertions."""
    return [node for node in walk(nodes) if isinstance(node, kind)]


def functions_under(nodes: Iterable[ast.AST]) -> list[Def]:
    return [node for node in walk(nodes) if isinstance(node, Def)]


def statements_of(content: bytes) -> list[ast.stmt]:
    """Return the statements of a file at any depth, outer ones first."""
    return nodes_of_type(ast.stmt, [parse_or_empty(content)])


def literals(nodes: Iterable[ast.AST]) -> set[object]:
    return {node.value for node in nodes_of_type(ast.Constant, nodes)}


def calls(nodes: Iterable[ast.AST]) -> set[str]:
    return set(map(last_name, nodes_of_type(ast.Call, nodes)))


def names(nodes: Iterable[ast.AST]) -> set[str]:
    """Return the variables, attributes and parameters that the nodes mention."""
    return set(map(last_name, walk(nodes))) - {""}


def returned_values(nodes: Iterable[ast.AST]) -> list[ast.expr]:
    return [node.value for node in nodes_of_type(ast.Return, nodes) if node.value]


def words(content: bytes) -> list[str]:
    return re.findall(r"\w+", content.decode(errors="replace"))


def statements(body: list[ast.stmt]) -> Iterator[tuple[str, ast.stmt]]:
    """Yield each statement with the name that it binds, or "". An import is split by its names."""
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


def insert_before(root: ast.AST, is_wanted: Callable[[ast.stmt], bool], new: ast.stmt) -> None:
    """Put `new` before each wanted statement below `root`, at any depth."""
    for node in list(ast.walk(root)):
        for field in ("body", "orelse", "finalbody"):
            block = getattr(node, field, None)
            if not isinstance(block, list):
                continue
            for index in reversed(range(len(block))):
                if is_wanted(block[index]):
                    block.insert(index, new)
