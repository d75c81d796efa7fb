"""The test code of one tree: its functions, and the definitions that each of them rests on."""

import ast
import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from gate.checks.weakening.syntax import Def, assigned, last_name, parse, shape, words
from gate.workspace import paths
from gate.workspace.change import Tree

_SETUP = ("setup", "setUp", "asyncSetUp", "teardown", "tearDown")
_SELECTING = re.compile(
    r"pytest_(ignore_collect|collection_modifyitems|runtest_setup|pycollect_make"
    r"|itemcollected|generate_tests|runtest_call)"
)


class Definition(NamedTuple):
    module: "Module"
    node: ast.AST


class Suite:
    """Files are parsed only once something asks for them."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self._modules: dict[str, Module] = {}

    def module(self, path: str) -> "Module":
        if path not in self._modules:
            self._modules[path] = Module(self, path)
        return self._modules[path]

    def imported(self, dotted: str, importer: str) -> "Module | None":
        """The nearest test code of that name."""
        candidates = self._importable.get(dotted.lstrip("."), [])
        nearest = max(
            candidates, key=lambda p: len(posixpath.commonpath([p, importer])), default=""
        )
        return self.module(nearest) if nearest else None

    @cached_property
    def _importable(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self.tree.files:
            if path.endswith(".py") and paths.is_test_code(path):
                parts = path.removesuffix(".py").removesuffix("/__init__").split("/")
                for start in range(len(parts)):
                    found.setdefault(".".join(parts[start:]), []).append(path)
        return found


class Module:
    def __init__(self, suite: Suite, path: str) -> None:
        self.suite, self.path = suite, path
        node = parse(suite.tree.read(path))
        self.body = node.body if node else []
        self.bindings: dict[str, ast.stmt] = {}
        self.imports: dict[str, str] = {}
        self._uses: dict[ast.AST, list[Definition]] = {}
        self._shapes: dict[ast.AST, int] = {}
        for statement in _flattened(self.body):
            self.bindings |= dict.fromkeys(_bound(statement), statement)
        for each in _flattened(self.body):
            if isinstance(each, ast.Import | ast.ImportFrom):
                origin = f"{each.module or ''}." if isinstance(each, ast.ImportFrom) else ""
                self.imports |= {a.asname or a.name: origin + a.name for a in each.names}

    @cached_property
    def functions(self) -> list["Function"]:
        def within(body: list[ast.stmt], classes: tuple[ast.ClassDef, ...]) -> Iterator[Function]:
            for node in _flattened(body):
                if isinstance(node, Def):
                    yield Function(self, classes, node)
                elif isinstance(node, ast.ClassDef):
                    yield from within(node.body, (*classes, node))

        return list(within(self.body, ()))

    @cached_property
    def hidden(self) -> dict[ast.stmt, str]:
        """The definitions that another statement takes away from pytest, and how."""
        found: dict[ast.stmt, str] = {}
        classes = {owner for function in self.functions for owner in function.classes}
        for scope in (self.body, *(owner.body for owner in classes)):
            off = set(map(_switched_off, scope))
            last = {name: node for node in scope for name in _bound(node)}
            for node in scope:
                if isinstance(node, Def | ast.ClassDef):
                    if last[node.name] is not node:
                        found[node] = f"a later statement shadows {node.name}"
                    elif off & {"__test__", f"{node.name}.__test__"}:
                        found[node] = "`__test__` is false"
        return found

    @cached_property
    def base_classes(self) -> set[str]:
        classes = (node for node in _flattened(self.body) if isinstance(node, ast.ClassDef))
        return {last_name(base) for node in classes for base in node.bases}

    @cached_property
    def conftests(self) -> list["Module"]:
        """The nearest first."""
        folders = self.path.split("/")[:-1]
        names = ("/".join([*folders[:n], "conftest.py"]) for n in range(len(folders), -1, -1))
        return [self.suite.module(name) for name in names if name in self.suite.tree.files]

    @cached_property
    def surroundings(self) -> list[Definition]:
        """What runs for each test here without being asked for."""
        return [
            Definition(module, node)
            for module in (self, *self.conftests)
            for node in module.body
            if _is_automatic(node)
        ]

    @cached_property
    def selectors(self) -> list[ast.stmt]:
        """The hooks and lists here that have a say in which tests run."""
        return [
            node
            for node in self.body
            if _SELECTING.match(getattr(node, "name", ""))
            or (not hasattr(node, "name") and "collect_ignore" in " ".join(words([node])))
        ]

    def resolve(self, node: ast.AST, depth: int = 0) -> Definition | None:
        """Where in the test code `name` or `module.name` is defined."""
        if isinstance(node, ast.Name) and node.id in self.bindings:
            return Definition(self, self.bindings[node.id])
        dotted = self.dotted(node)
        if "*" in self.imports and isinstance(node, ast.Name) and node.id not in self.imports:
            dotted = self.imports["*"].replace("*", node.id)
        origin, _, name = dotted.rpartition(".")
        module = self.suite.imported(origin, self.path) if origin and depth < 5 else None
        return module.resolve(ast.Name(name), depth + 1) if module else None

    def dotted(self, node: ast.AST) -> str:
        """A name in full, whatever it was imported as."""
        if isinstance(node, ast.Attribute):
            return f"{self.dotted(node.value)}.{node.attr}"
        return self.imports.get(node.id, node.id) if isinstance(node, ast.Name) else "?"

    def uses(self, node: ast.AST) -> list[Definition]:
        """The helpers, constants and fixtures that this code names."""
        if node not in self._uses:
            found: list[Definition | None] = []
            for part in ast.walk(node):
                if isinstance(part, ast.Name | ast.Attribute):
                    found.append(self.resolve(part))
                elif isinstance(part, ast.arg):
                    found.append(self.fixture(part.arg))
                elif isinstance(part, ast.Call) and last_name(part) == "usefixtures":
                    found += (self.fixture(str(getattr(a, "value", ""))) for a in part.args)
            self._uses[node] = list(dict.fromkeys(filter(None, found)))
        return self._uses[node]

    def fingerprint(self, node: ast.AST) -> int:
        if node not in self._shapes:
            self._shapes[node] = hash(repr(shape(node)))
        return self._shapes[node]

    def fixture(self, name: str) -> Definition | None:
        found = (module.resolve(ast.Name(name)) for module in (self, *self.conftests))
        return next(filter(None, found), None)


class Function:
    def __init__(self, module: Module, classes: tuple[ast.ClassDef, ...], node: Def) -> None:
        self.module, self.classes, self.node = module, classes, node
        self.path = module.path
        self.name = "::".join(each.name for each in (*classes, node))
        self.id = f"{self.path}::{self.name}"

    @cached_property
    def body(self) -> str:
        return repr(shape(self.node.body))

    @property
    def decorators(self) -> list[ast.expr]:
        return [each for owner in (*self.classes, self.node) for each in owner.decorator_list]

    @cached_property
    def own(self) -> list[Definition]:
        """The function, and all in the test code that it names, however indirectly."""
        return reach([Definition(self.module, node) for node in (self.node, *self.decorators)])

    @cached_property
    def around(self) -> list[Definition]:
        """What its classes, its module and the conftests run for it."""
        bases = (self.module.resolve(base) for owner in self.classes for base in owner.bases)
        asked = {argument.arg for argument in self.node.args.args}
        members = [
            Definition(module, member)
            for module, owner in (*((self.module, c) for c in self.classes), *filter(None, bases))
            if isinstance(owner, ast.ClassDef)
            for member in (*owner.decorator_list, *owner.body)
            if not isinstance(member, Def) or _is_automatic(member) or member.name in asked
        ]
        return reach(members + self.module.surroundings)

    @cached_property
    def fingerprint(self) -> frozenset[int]:
        """Equal while nothing that the function rests on has changed."""
        return frozenset(module.fingerprint(node) for module, node in self.own + self.around)

    @cached_property
    def topic(self) -> set[str]:
        """The words of the function and of the constants that it names."""
        return words([self.node, *(node for _, node in self.own if assigned(node))])

    @cached_property
    def background(self) -> set[str]:
        """The words of its helpers, fixtures and set-up."""
        return words(node for _, node in self.own + self.around)

    @property
    def is_named_as_test(self) -> bool:
        return self.node.name.startswith("test") and not is_fixture(self.node)

    @cached_property
    def why_uncollected(self) -> str:
        """Why pytest, with its default names, would pass over this function. Empty if not."""
        if not self.is_named_as_test:
            return "it is a fixture now" if is_fixture(self.node) else f"it is named {self.name}"
        if not paths.is_test_module(self.path):
            return f"pytest does not collect {self.path}"
        for member in (*self.classes, self.node):
            if (why := self.module.hidden.get(member)) and not self.is_inherited:
                return why
        for owner in () if self.is_inherited else self.classes:
            if any("Test" in last_name(b) or "Case" in last_name(b) for b in owner.bases):
                continue
            if not owner.name.startswith("Test"):
                return f"its class is named {owner.name}"
            if any("__init__" in _bound(member) for member in owner.body):
                return "its class has an `__init__`"
        return ""

    @property
    def is_inherited(self) -> bool:
        return any(owner.name in self.module.base_classes for owner in self.classes)


def reach(start: list[Definition]) -> list[Definition]:
    found, seen = list(start), set(start)
    for module, node in found:
        new = [each for each in module.uses(node) if each not in seen]
        seen.update(new)
        found += new
    return found


def is_fixture(node: ast.AST) -> bool:
    return isinstance(node, Def) and "fixture" in map(last_name, node.decorator_list)


def _is_automatic(node: ast.stmt) -> bool:
    if isinstance(node, Def):
        is_autouse = is_fixture(node) and "autouse=True" in ast.unparse(node.decorator_list[0])
        return is_autouse or node.name.startswith(_SETUP)
    if names := assigned(node):
        return "pytestmark" in names or last_name(getattr(node, "value", None)) == "importorskip"
    return not isinstance(node, ast.ClassDef | ast.Import | ast.ImportFrom)


def _flattened(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """The statements of one scope, also those under `if`, `try` and `with`."""
    for node in body:
        yield node
        if isinstance(node, ast.If | ast.Try | ast.With):
            for block in (node, *getattr(node, "handlers", ())):
                yield from _flattened(block.body + getattr(block, "orelse", []))


def _bound(node: ast.stmt) -> list[str]:
    if isinstance(node, Def | ast.ClassDef):
        return [node.name]
    return list(map(last_name, node.targets)) if isinstance(node, ast.Delete) else assigned(node)


def _switched_off(node: ast.stmt) -> str:
    """What the statement sets to a false constant."""
    match node:
        case ast.Assign([name], ast.Constant(value)) | ast.AnnAssign(name, _, ast.Constant(value)):
            return "" if value else ast.unparse(name)
    return ""
