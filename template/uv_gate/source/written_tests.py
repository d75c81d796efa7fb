"""The tests' side of one tree, as written: its files, its tests, and what each rests on."""

import ast
import copy
import posixpath
import re
from collections.abc import Iterator
from functools import cache, cached_property
from typing import NamedTuple

from uv_gate.base import paths
from uv_gate.base.node_id import NodeId
from uv_gate.git.change import Tree
from uv_gate.source import syntax
from uv_gate.source.syntax import Def

Definitions = dict[str, list[ast.stmt]]
"""By name, as `Class::method` within a class. Statements that bind no name stand under ""."""


class Test(NamedTuple):
    node: Def
    code: list[ast.stmt]
    """The function, and the helpers, fixtures, constants and imports that it names."""

    @property
    def names(self) -> set[str]:
        return set(map(syntax.last_name, syntax.walk(self.code)))


class Suite:
    def __init__(self, tree: Tree, test_files: set[str]) -> None:
        """`test_files` hold tests, whatever the project calls them."""
        self.tree = tree
        self.files = {
            path
            for path in tree.files
            if path.endswith(".py") and not syntax.is_agents_own(path)
            if paths.is_test_code(path) or path in test_files
        }
        self.modules = {p for p in self.files if paths.is_test_module(p) or p in test_files}
        self.definitions, self.test = cache(self._definitions), cache(self._test)
        self._in_file = cache(self._by_last_name)

    def _definitions(self, path: str) -> Definitions:
        module, found = syntax.parse(self.tree.read(path)), Definitions()
        for name, node in _flattened(module.body if module else []):
            found.setdefault(name, []).append(node)
        return found

    def tests(self, path: str) -> list[NodeId]:
        """The functions that are named as tests."""
        return [
            NodeId.of(path, name)
            for name, (*_, node) in self.definitions(path).items()
            if isinstance(node, Def) and node.name.startswith("test")
        ]

    def _test(self, test: NodeId) -> Test | None:
        path, name = test.path, test.name
        owner, _, last = name.rpartition("::")
        own = self.definitions(path)
        # A test that is not written in its file is inherited or imported.
        homes = [] if name in own else [path, *sorted(self.naming(f"def {re.escape(last)}"))]
        namesakes = (n for home in homes for n in self._in_file(home).get(last, []))
        nodes = own.get(name) or [node for node in namesakes if isinstance(node, Def)][:1]
        if not nodes or not isinstance(function := nodes[-1], Def):
            return None
        code = [function, *own.get("pytestmark", [])]
        if owner:
            code += own.get(owner, [])
        seen = {function.name, ""}
        for node in code:
            for used in sorted(set(map(syntax.last_name, ast.walk(node))) - seen):
                seen.add(used)
                code += self._named(used, path)
        return Test(function, code)

    def naming(self, pattern: str) -> set[str]:
        """The files whose path or text holds this pattern as a whole word."""
        self.tree.fetch(sorted(self.files))
        search = re.compile(rf"(?<!\w)(?:{pattern})(?!\w)").search
        texts = {path: self.tree.read(path).decode(errors="replace") for path in self.files}
        return {p for p, text in texts.items() if search(f"{posixpath.basename(p)} {text}")}

    def _named(self, name: str, path: str) -> list[ast.stmt]:
        """Definitions in this file, and where it has none of its own, in the shared files."""
        found = self._in_file(path).get(name, [])
        imported = {node.module or "" for node in found if isinstance(node, ast.ImportFrom)}
        if found and not imported:
            return found
        endings = tuple(f"/{module.split('.')[-1]}.py" for module in imported)
        modules = sorted(p for p in self.modules if f"/{p}".endswith(endings)) if endings else []
        others = self._helpers + modules
        shared = (node for other in others for node in self._in_file(other).get(name, []))
        return found + [n for n in shared if not isinstance(n, ast.Import | ast.ImportFrom)]

    def _by_last_name(self, path: str) -> Definitions:
        found = Definitions()
        for name, nodes in self.definitions(path).items():
            found.setdefault(name.split("::")[-1], []).extend(nodes)
        return found

    @cached_property
    def _helpers(self) -> list[str]:
        helpers = sorted(p for p in self.files - self.modules if not syntax.is_test_data(p))
        self.tree.fetch(helpers)
        return helpers


def _flattened(body: list[ast.stmt], prefix: str = "") -> Iterator[tuple[str, ast.stmt]]:
    for name, node in syntax.statements([each for each in body if not syntax.is_docstring(each)]):
        if isinstance(node, ast.ClassDef):
            heading = copy.copy(node)
            heading.body = []
            yield prefix + name, heading
            yield from _flattened(node.body, f"{prefix}{name}::")
        elif not isinstance(node, ast.Pass):
            yield prefix + name, node
