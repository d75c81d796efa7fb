"""The outlines of a tree's modules. A file is read only once it holds a word that matters."""

import json
import posixpath
from collections.abc import Collection, Iterator
from contextlib import suppress

from uv_gate.base import files, paths
from uv_gate.base.store import Store, digest
from uv_gate.git.change import Tree
from uv_gate.project.own_modules import parse
from uv_gate.suite import outline
from uv_gate.suite.outline import Unit

Place = tuple[str, Unit]


class DoubtError(Exception):
    """Nobody can tell which tests a change reaches. It says why."""


def stem(path: str) -> str:
    """The last part of the module's name."""
    return posixpath.basename(path.removesuffix(".py").removesuffix("/__init__"))


class Index:
    def __init__(self, store: Store, tree: Tree, searched: Collection[str]) -> None:
        self.tree, self._folder = tree, store.folder / "runs/outlines"
        self._searched = [path for path in searched if path in tree.files]
        self._units: dict[str, list[Unit]] = {}
        self._holding: dict[str, list[str]] = {}

    def units(self, path: str) -> list[Unit]:
        if path not in self._units:
            self._units[path] = self._read(path) if path in self.tree.files else []
        return self._units[path]

    def holding(self, word: str) -> list[str]:
        if word not in self._holding:
            self.tree.fetch(self._searched)
            needle = word.encode(errors="replace")
            self._holding[word] = [p for p in self._searched if needle in self.tree.read(p)]
        return self._holding[word]

    def near(self, word: str) -> Iterator[Place]:
        """The units of the files that hold it."""
        return ((path, unit) for path in self.holding(word) for unit in self.units(path))

    def defining(self, name: str) -> list[Place]:
        """At the top of any module."""
        signs = (f"def {name}", f"class {name}", f"{name} =", f"{name}:")
        found = {path for sign in signs for path in self.holding(sign)}
        own = ((path, unit) for path in found for unit in self.units(path))
        return [(p, u) for p, u in own if u.kind != outline.IMPORT and name in u.name.split()]

    def _read(self, path: str) -> list[Unit]:
        file = self._folder / digest(path, self.tree.files[path], __file__)
        with suppress(ValueError, TypeError):
            return [Unit(*each) for each in json.loads(files.read(file))]
        module = parse(self.tree.read(path)) if self.tree.holds_content(path) else None
        if not module:
            raise DoubtError(f"{path} cannot be read as Python")
        found = outline.units(module, path, is_of_tests=paths.is_test_code(path))
        with suppress(OSError):
            files.write(file, json.dumps(found).encode())
        return found
