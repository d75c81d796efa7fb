"""Whether an import that its file does not use is surely unused.

It may be there for its effect, as a fixture, or for another module to import.
"""

import ast
import posixpath
import re
import sys
from contextlib import suppress
from typing import NamedTuple

from uv_gate.base import files, paths
from uv_gate.project.checkout import Project

RULE = "F401"
_WITH_EFFECT = {"readline", "rlcompleter", "site", "encodings", "this", "antigravity", "idlelib"}
_WITHOUT_EFFECT = {*sys.stdlib_module_names, "pytest", "typing_extensions"} - _WITH_EFFECT


class Unused(NamedTuple):
    path: str
    name: str
    """Qualified."""
    bound: str
    """What the file calls it."""
    line: int
    module_stays: bool
    """The statement imports another name too, which is in use."""


def qualified(message: str) -> str:
    """`a.b` for `from a import b`, as the linter names it."""
    found = re.search(r"`([\w.]+)`", message)
    return found[1] if found else ""


def imports(source: bytes, name: str) -> bool:
    statement = rf"(?m)^\s*(import .*|from \S+ import (\([^)]*|.*))\b{name}\b"
    return bool(re.search(statement.encode(), source))


def uses(source: bytes, name: str) -> bool:
    with suppress(SyntaxError, ValueError):
        return any(isinstance(n, ast.Name) and n.id == name for n in ast.walk(ast.parse(source)))
    return False


def is_sure(project: Project, unused: Unused, source: bytes) -> bool:
    path, name, bound, line, _ = unused
    is_explained = b"#" in b"".join(source.splitlines()[line - 1 : line])
    is_in_doctest = re.search(rf"(>>>|\.\.\.) .*\b{bound}\b".encode(), source)
    if is_explained or is_in_doctest or posixpath.basename(path) == "__init__.py":
        return False
    everything = list(filter(paths.is_python, project.checkout.tree.files))
    if name.partition(".")[0] not in _WITHOUT_EFFECT:
        is_for_pytest = bound.lower().startswith(("test", "pytest_", "setup", "teardown"))
        if is_for_pytest or posixpath.basename(path) == "conftest.py":
            return False
        if not _does_nothing(project, everything, unused):
            return False
    return not _is_passed_on(project, everything, path, bound)


def _does_nothing(project: Project, known: list[str], unused: Unused) -> bool:
    path, name, bound, _, module_stays = unused
    module, _, member = name.rpartition(".")
    if whole := _file_of(known, path, name):
        return _only_defines(files.read(project.root / whole), "")
    may_be_a_fixture = paths.is_test_code(path) and not member[:1].isupper()
    if module_stays and not may_be_a_fixture:
        return True
    if holder := _file_of(known, path, module):
        return _only_defines(files.read(project.root / holder), member)
    # Of another package, a class or `numpy as np`. A lower-case name may be a plugin or a fixture.
    return member[:1].isupper() if module else bound not in (name, "_")


def _file_of(known: list[str], importer: str, module: str) -> str:
    dots = len(module) - len(module.lstrip("."))
    place = module[dots:].replace(".", "/")
    if dots:
        place = posixpath.normpath(posixpath.join(importer, *[".."] * dots, place))
    endings = (f"/{place}.py", f"/{place}/__init__.py")
    return next((path for path in known if module and f"/{path}".endswith(endings)), "")


def _only_defines(source: bytes, member: str) -> bool:
    """Whether importing the module registers nothing, and it defines `member` itself."""

    def is_plain(node: ast.stmt) -> bool:
        match node:
            case ast.Import(names):
                return bool(member) or all(n.name.split(".")[0] in _WITHOUT_EFFECT for n in names)
            case ast.ImportFrom(module, names):
                is_standard = (module or "").split(".")[0] in _WITHOUT_EFFECT
                return is_standard or bool(member and all(n.name != member for n in names))
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                return not node.decorator_list
            case ast.ClassDef():
                kinds = [*node.bases, *node.keywords, *node.decorator_list]
                plain = r"dataclass|Enum|Error|Exception|Protocol|NamedTuple|TypedDict|BaseModel"
                return all(re.search(plain, ast.unparse(kind)) for kind in kinds)
            case ast.Assign([ast.Name()], value) | ast.AnnAssign(ast.Name(), _, value):
                calls = [n for n in ast.walk(value or node) if isinstance(n, ast.Call)]
                harmless = r"(\w+\.)?(Decimal|Path|TypeVar|compile|frozenset|getLogger)"
                return all(re.fullmatch(harmless, ast.unparse(call.func)) for call in calls)
        return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)

    with suppress(SyntaxError, ValueError):
        return all(map(is_plain, ast.parse(source).body))
    return False


def _is_passed_on(project: Project, known: list[str], path: str, bound: str) -> bool:
    """As in `from totals import name`, or `patch("shop.totals.name")`."""
    stem = posixpath.basename(path).partition(".")[0]
    taking = rf"\b{re.escape(stem)}(\.|, *['\"]| import (\([^)]*|.*))\b{bound}\b".encode()
    sources = (files.read(project.root / p) for p in known if p != path and p[0] != ".")
    return any(stem.encode() in source and re.search(taking, source) for source in sources)
