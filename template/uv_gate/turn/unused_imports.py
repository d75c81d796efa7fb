"""Whether an import that its file does not use can be removed without a second thought.

An import may be there for its side effect, as a pytest fixture, or for another module to take. In
doubt it stays, and the agent decides.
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


class UnusedImport(NamedTuple):
    path: str
    qualified_name: str
    local_name: str
    line: int
    module_stays: bool
    """The statement imports another name too, which is in use."""


def qualified_name(message: str) -> str:
    """Read the name from the linter's message. It is `a.b` for `from a import b`."""
    _, _, rest = message.partition("`")
    return rest.partition("`")[0]


def imports(source: bytes, name: str) -> bool:
    statement = rf"(?m)^\s*(import .*|from \S+ import (\([^)]*|.*))\b{re.escape(name)}\b"
    return bool(re.search(statement.encode(), source))


def uses(source: bytes, name: str) -> bool:
    with suppress(SyntaxError, ValueError):
        nodes = ast.walk(ast.parse(source))
        return any(isinstance(node, ast.Name) and node.id == name for node in nodes)
    return False


def is_safe_to_remove(project: Project, unused: UnusedImport, source: bytes) -> bool:
    has_a_comment = b"#" in source.splitlines()[unused.line - 1]
    is_in_a_doctest = re.search(rf"(>>>|\.\.\.) .*\b{unused.local_name}\b".encode(), source)
    if has_a_comment or is_in_a_doctest or posixpath.basename(unused.path) == "__init__.py":
        return False
    modules = [path for path in project.checkout.tree.files if paths.is_python(path)]
    return _has_no_effect(unused, modules) and not _is_passed_on(project, unused, modules)


def _has_no_effect(unused: UnusedImport, modules: list[str]) -> bool:
    """Tell whether it is of the standard library, or leaves its module imported all the same."""
    if unused.qualified_name.partition(".")[0] in _WITHOUT_EFFECT:
        return True
    member = unused.qualified_name.rpartition(".")[2]
    is_a_plain_class = member[:1].isupper() and not member.startswith("Test")
    if paths.is_test_code(unused.path) and not is_a_plain_class:
        return False  # pytest may take it for a fixture, a hook or a test.
    as_a_module = (f"/{member}.py", f"/{member}/__init__.py")
    return unused.module_stays and not any(f"/{path}".endswith(as_a_module) for path in modules)


def _is_passed_on(project: Project, unused: UnusedImport, modules: list[str]) -> bool:
    """Look for a use such as `from totals import name`, or `patch("shop.totals.name")`."""
    stem = posixpath.basename(unused.path).partition(".")[0]
    use = rf"\b{re.escape(stem)}(\.|, *['\"]| import (\([^)]*|.*))\b{unused.local_name}\b".encode()
    sources = (files.read(project.root / path) for path in modules if path != unused.path)
    return any(stem.encode() in source and re.search(use, source) for source in sources)
