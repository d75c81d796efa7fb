"""The outlines of a tree's modules. A file is read only once it holds a word that matters."""

import json
import posixpath
import re
from collections.abc import Collection, Iterator
from contextlib import suppress

from uv_gate.base import files, paths
from uv_gate.base.store import Store, digest
from uv_gate.git.change import Tree
from uv_gate.project.own_modules import parse
from uv_gate.suite import outline
from uv_gate.suite.outline import Unit

Place = tuple[str, Unit]
# What stands before and after each kind of mention. `=name` is where the name is defined.
_AROUND = {
    ".": (rb"""([.'"/:]|import [\w, ]*|\n +)""", rb"\b"),
    ":": (rb"self\.", rb"\b"),
    "*": (rb"(class |[(,]\s*[\w.]*)", rb"\s*[,():]"),
    "@": (rb"(\b(from|import) [\w., (]*|\n +)", rb"\b(?= import| as |[.,)]|\s*[#\n])"),
    "=": (rb"(def |class |\A|\n(    )?)", rb"\b(?=\s*[(:=,\[])"),
}


class DoubtError(Exception):
    """Nobody can tell which tests a change reaches. It says why."""


def stem(path: str) -> str:
    """The last part of the module's name."""
    return posixpath.basename(path.removesuffix(".py").removesuffix("/__init__"))


def _takes_a_fixture(path: str, text: bytes, name: bytes) -> bool:
    argument = rb"def \w+\([^)]*\b" + re.escape(name) + rb"\b"
    return paths.is_test_code(path) and bool(re.search(argument, text))


class Index:
    def __init__(
        self, store: Store, tree: Tree, searched: Collection[str], compared: Collection[str] = ()
    ) -> None:
        self._compared = set(compared)
        self.tree, self._folder = tree, store.folder / "runs/outlines"
        self._searched = [path for path in searched if path in tree.files]
        self._units: dict[str, list[Unit]] = {}
        self._holding: dict[str, list[str]] = {}

    def units(self, path: str) -> list[Unit]:
        if path not in self._units:
            self._units[path] = self._read(path) if path in self.tree.files else []
        return self._units[path]

    def holding(self, mention: str) -> list[str]:
        """The files that look as if they have it. A word in prose does not count."""
        if mention not in self._holding:
            self.tree.fetch(self._searched)
            word = mention.lstrip(".:@*=").encode(errors="replace")
            texts = {p: text for p in self._searched if word in (text := self.tree.read(p))}
            before, after = _AROUND.get(mention[0], (b"", rb"\b"))
            self._holding[mention] = [
                path
                for path, text in texts.items()
                if any(
                    re.search(before + rb"\Z", text[max(0, found.start() - 120) : found.start()])
                    for found in re.finditer(re.escape(word) + after, text)
                )
                or (mention[0] == "." and _takes_a_fixture(path, text, word))
            ]
        return self._holding[mention]

    def importing(self, path: str, name: str) -> list[str]:
        """The files that may take this name from that module."""
        source = re.escape(stem(path)) + r"|\." * path.endswith("__init__.py")
        taking = (
            rf"({source}) +import\s+(\*|(\([^)]*|[\w, \\]*(\\\s+[\w, ]*)*)\b{re.escape(name)}\b)"
        )
        self.tree.fetch(self._searched)
        pattern, word = re.compile(taking.encode(errors="replace")), name.encode(errors="replace")
        texts = ((p, self.tree.read(p)) for p in self._searched if p != path)
        return [p for p, text in texts if (word in text or b"t *" in text) and pattern.search(text)]

    def near(self, mention: str) -> Iterator[Place]:
        """The units of the files that hold it."""
        return ((path, unit) for path in self.holding(mention) for unit in self.units(path))

    def defining(self, name: str) -> list[Place]:
        """At the top of any module."""
        own = self.near(f"={name}")
        return [(p, u) for p, u in own if u.kind != outline.IMPORT and name in u.name.split()]

    def _read(self, path: str) -> list[Unit]:
        is_compared = path in self._compared
        file = self._folder / digest(path, self.tree.files[path], is_compared, __file__)
        with suppress(ValueError, TypeError):
            return [Unit(*each) for each in json.loads(files.read(file))]
        module = parse(self.tree.read(path)) if self.tree.holds_content(path) else None
        if not module:
            raise DoubtError(f"{path} cannot be read as Python")
        found = outline.units(module, path, is_compared=is_compared)
        with suppress(OSError):
            files.write(file, json.dumps(found).encode())
        return found
