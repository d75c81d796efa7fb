"""Where an import of the repository's own code leads, and what it finds there. Nothing is run."""

import ast
import posixpath
import re
import warnings
from collections.abc import Iterator, Sequence
from functools import cache, cached_property

from uv_gate.git.change import Tree

_BINDS_UNSEEN = re.compile(
    rb"(?m)^def __getattr__|\b(globals|locals|vars|exec)\(|sys\.modules|__path__|global_enum"
    rb"|^\S.*\b(__getattr__|setattr)\b"
)
_MODULE = re.compile(r"(.*?\w)(?:\.[\w-]+)?\.(?:pyi?|pyx|so|pyd)")
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def parse(code: bytes | str) -> ast.Module | None:
    """Return None for code that this Python cannot read, since the project's may be newer."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(code)
        except (SyntaxError, ValueError, RecursionError):
            return None


def module_of(statement: ast.ImportFrom) -> str:
    """Return the module as it is written, with the dots of a relative import."""
    return ast.unparse(statement).split()[1]  # It reads `from MODULE import ...`.


class Modules:
    """The modules of one tree. A module's place is its path with no ending: `src/shop/prices`."""

    def __init__(self, tree: Tree, roots: Sequence[str]) -> None:
        """`roots` are the folders that any file may import from."""
        self.tree = tree
        self._roots = roots
        self.names = cache(self._names)

    def places(self, importer: str, module: str) -> list[str]:
        """Return each place that the module may be. A relative module starts with its dots."""
        name = module.lstrip(".")
        folder = posixpath.dirname(importer)
        path = name.replace(".", "/")
        if dots := len(module) - len(name):
            starts = [posixpath.join(folder, *(".." for _ in range(dots - 1)))]
        else:
            # A script imports from its own folder, and pytest from the one around a package.
            starts = [*self._roots, folder]
            while folder and self.is_package(folder):
                folder = posixpath.dirname(folder)
            starts.append(folder)
        found = (posixpath.normpath(posixpath.join(start, path)) for start in starts)
        return [place for place in dict.fromkeys(found) if self.exists(place)]

    def exists(self, place: str) -> bool:
        return place in self._modules or place in self._folders

    def has_namesake(self, module: str) -> bool:
        ending = "/" + module.replace(".", "/")
        return any(f"/{place}".endswith(ending) for place in (*self._modules, *self._folders))

    def is_package(self, place: str) -> bool:
        return f"{place}/__init__.py" in self.tree.files

    def is_closed(self, place: str) -> bool:
        """Tell whether all its names are known. Any folder may add to a namespace package."""
        return (self.is_package(place) or place in self._modules) and self.names(place) is not None

    def provides(self, place: str, name: str) -> bool:
        names = self.names(place)
        is_inside = self.exists(posixpath.normpath(f"{place}/{name}"))
        return names is None or name in names or is_inside or name.startswith("__")

    def _names(self, place: str, seen: tuple[str, ...] = ()) -> frozenset[str] | None:
        """Return the names that the module binds, or None where reading it cannot tell."""
        path = f"{place}/__init__.py" if self.is_package(place) else f"{place}.py"
        if place in seen or (path not in self.tree.files and place not in self._modules):
            return frozenset()
        content = self.tree.read(path)
        is_plain = self.tree.holds_content(path) and not _BINDS_UNSEEN.search(content)
        if not is_plain or not (module := parse(content)):
            return None
        names = {n for node in ast.walk(module) if isinstance(node, ast.Global) for n in node.names}
        for node in _at_the_top(module):
            names.update(_bound_by(node))
            if isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
                places = self.places(path, module_of(node))
                more = [self._names(other, (*seen, place)) for other in places]
                if not more or None in more:
                    return None
                names.update(*filter(None, more))
        return frozenset(names)

    @cached_property
    def _modules(self) -> set[str]:
        return {found[1] for found in map(_MODULE.fullmatch, self.tree.files) if found}

    @cached_property
    def _folders(self) -> set[str]:
        parts = (place.split("/") for place in self._modules)
        return {"/".join(each[:count]) for each in parts for count in range(1, len(each))}


def _at_the_top(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, _SCOPES):
            yield from _at_the_top(child)


def _bound_by(node: ast.AST) -> list[str]:
    match node:
        case ast.Name(name, ast.Store()):
            return [name]
        case ast.alias(name, alias):
            return [alias or name.partition(".")[0]]
    name = getattr(node, "name", "")  # A definition, a handler and a pattern have one.
    return [name] if isinstance(name, str) else []
