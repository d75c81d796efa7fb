"""The tests of one tree as they are written: their files, and the code that each test rests on."""

import ast
import copy
import posixpath
import re
from collections.abc import Collection, Iterator
from functools import cache, cached_property
from typing import NamedTuple

from uv_gate.base import paths
from uv_gate.base.node_id import NodeId
from uv_gate.git.change import Tree
from uv_gate.source import syntax
from uv_gate.source.syntax import Def

Definitions = dict[str, list[ast.stmt]]
"""A key is a name, or `Class::method` in a class. Statements that bind no name stand under ""."""


class Test(NamedTuple):
    node: Def
    code: list[ast.stmt]
    """This holds the function, and the helpers, fixtures, constants and imports that it names."""

    @property
    def names(self) -> set[str]:
        return syntax.names(self.code)

    @property
    def functions(self) -> set[str]:
        """These are the names of the test itself, and of the helpers and fixtures that it uses."""
        return {node.name for node in self.code if isinstance(node, Def)}


class Suite:
    """`files` are all Python files of the tests. `modules` are those of them that hold tests."""

    def __init__(self, tree: Tree, test_files: set[str]) -> None:
        """`test_files` are known to hold tests, whatever the project calls them."""
        self.tree = tree
        python = {
            path for path in tree.files if path.endswith(".py") and not syntax.is_agents_own(path)
        }
        self.modules = set(filter(paths.is_test_module, python)) | (python & test_files)
        self.files = set(filter(paths.is_test_code, python)) | self.modules
        self.definitions = cache(self._read_definitions)
        self.test = cache(self._read_test)
        self._by_last_name = cache(self._index_by_last_name)

    def tests(self, path: str) -> list[NodeId]:
        """Return the functions of this file that are named as tests."""
        return [
            NodeId.of(path, name)
            for name, (*_, node) in self.definitions(path).items()
            if isinstance(node, Def) and node.name.startswith("test")
        ]

    def mentioning(self, words: Collection[str]) -> set[str]:
        """Return the files whose name or text holds one of these as a whole word."""
        if not words:
            return set()
        return self._matching("|".join(map(re.escape, words)))

    def importing(self, module: str) -> set[str]:
        """Return the files that import a module of this name, from whatever package."""
        return self._matching(rf"(from|import) .*\b{re.escape(module)}")

    def _matching(self, pattern: str) -> set[str]:
        whole_words = re.compile(rf"(?<!\w)(?:{pattern})(?!\w)")
        return {path for path, text in self._texts.items() if whole_words.search(text)}

    @cached_property
    def _texts(self) -> dict[str, str]:
        self.tree.fetch(sorted(self.files))
        return {
            path: f"{posixpath.basename(path)} {self.tree.read(path).decode(errors='replace')}"
            for path in self.files
        }

    def _read_definitions(self, path: str) -> Definitions:
        definitions = Definitions()
        for name, node in _flattened(syntax.parse_or_empty(self.tree.read(path)).body):
            definitions.setdefault(name, []).append(node)
        return definitions

    def _read_test(self, test: NodeId) -> Test | None:
        function = self._function_of(test)
        if not isinstance(function, Def):
            return None
        definitions = self.definitions(test.path)
        code = [function, *definitions.get("pytestmark", [])]
        if owner := test.name.rpartition("::")[0]:
            code += definitions.get(owner, [])
        seen = {function.name, ""}
        for node in code:  # The list grows as the names in it are looked up.
            for name in sorted(set(map(syntax.last_name, ast.walk(node))) - seen):
                seen.add(name)
                code += self._look_up(name, test.path)
        return Test(function, code)

    def _function_of(self, test: NodeId) -> ast.stmt | None:
        if written := self.definitions(test.path).get(test.name):
            return written[-1]
        # A test that is not written in its file is inherited or imported.
        for path in (test.path, *sorted(self.mentioning([f"def {test.last_name}"]))):
            for node in self._by_last_name(path).get(test.last_name, []):
                if isinstance(node, Def):
                    return node
        return None

    def _look_up(self, name: str, path: str) -> list[ast.stmt]:
        """Return the name's definitions in this file, or else in the files that it may share."""
        own = self._by_last_name(path).get(name, [])
        imports = [node for node in own if isinstance(node, ast.ImportFrom)]
        if own and not imports:
            return own
        others = list(self._helpers)
        for node in imports:
            file_name = f"{(node.module or '').split('.')[-1]}.py"
            others += sorted(each for each in self.modules if posixpath.basename(each) == file_name)
        shared = [node for other in others for node in self._by_last_name(other).get(name, [])]
        return own + [node for node in shared if not isinstance(node, ast.Import | ast.ImportFrom)]

    def _index_by_last_name(self, path: str) -> Definitions:
        index = Definitions()
        for name, nodes in self.definitions(path).items():
            index.setdefault(name.split("::")[-1], []).extend(nodes)
        return index

    @cached_property
    def _helpers(self) -> list[str]:
        helpers = [path for path in self.files - self.modules if not syntax.is_test_data(path)]
        self.tree.fetch(helpers)
        return sorted(helpers)


def _flattened(body: list[ast.stmt], prefix: str = "") -> Iterator[tuple[str, ast.stmt]]:
    """Yield each statement with its name. A class comes as its bare heading, then its members."""
    for name, node in syntax.statements(body):
        if isinstance(node, ast.ClassDef):
            heading = copy.copy(node)
            heading.body = []
            yield prefix + name, heading
            yield from _flattened(node.body, f"{prefix}{name}::")
        elif not isinstance(node, ast.Pass) and not syntax.is_docstring(node):
            yield prefix + name, node
