"""A module as selection sees it: what each definition and statement binds, and what it mentions.

A mention is `name`, `.name` for an attribute, a string or a fixture, `:name` for an attribute of
`self`, `@name` for an imported module, or `*name` for one whose members may all be looked at.
"""

import ast
import itertools
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from uv_gate.base import paths

FUNCTION, CLASS, IMPORT, BINDING, EFFECT = "function", "class", "import", "binding", "effect"
MAIN = "<main>"
_Def = ast.FunctionDef | ast.AsyncFunctionDef
_ONLY_WRAPS = re.compile(
    r"(pytest\.)?mark\..*|(.*\.)?((static|class|abstract)method|(cached_)?property|[gs]etter|deleter"
    r"|overload|override|final|dataclass|wraps|(lru_)?cache|(async)?contextmanager|fixture|patch"
    r"|total_ordering|skip\w*)"
)
_CACHING = re.compile(r"(?i)cache|memo(?!ry)|lazy|once|singleton")
_FILLING = ("setdefault", "update", "append", "add", "extend", "insert", "put", "set", "register")
_PLAIN = (ast.Name, ast.Constant, ast.Attribute)
_REFLECTING = ("getattr", "hasattr", "dir", "vars", "getmembers")


class Unit(NamedTuple):
    kind: str
    name: str
    """A function's or class's qualified one. Of a statement, the names that it binds."""
    heading: int
    """A mark of what takes effect at import."""
    at_import: Sequence[str]
    touches: Sequence[str] = ()
    """The dotted names that it calls or assigns to for their effect, decorators too."""
    body: int = 0
    uses: Sequence[str] = ()
    """What a function's body mentions. Of a class, its bases."""
    keeps: Sequence[str] = ()
    """Where it leaves values that outlast the call. `:name` lasts as long as its object."""
    feeds: Sequence[str] = ()
    """What those values are made from."""
    look: int = 0
    """A mark of what can be seen without a call: signature and docstring."""

    @property
    def last_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def owner(self) -> str:
        return self.name.rpartition(".")[0]


def units(module: ast.Module, path: str, *, is_compared: bool) -> list[Unit]:
    """Unless it `is_compared` with another version, a mark only tells one unit from the next."""
    return list(_Reader(module, path, is_compared).block(module.body, "", []))


class _Reader:
    def __init__(self, module: ast.Module, path: str, is_compared: bool) -> None:
        self.folders, self.is_of_tests = path.split("/")[:-1], paths.is_test_code(path)
        numbers = itertools.count()
        self.mark = _mark if is_compared else lambda nodes: next(numbers)
        aliases = (
            a for n in module.body if isinstance(n, ast.Import | ast.ImportFrom) for a in n.names
        )
        self.imported = {each.asname or each.name.partition(".")[0] for each in aliases}

    def block(self, body: list[ast.stmt], owner: str, ifs: list[ast.AST]) -> Iterator[Unit]:
        for node in body:
            if isinstance(node, _Def):
                yield self._function(node, owner, ifs)
            elif isinstance(node, ast.ClassDef):
                yield from self._class(node, owner, ifs)
            elif isinstance(node, ast.If | ast.Try):
                yield from self._branches(node, owner, ifs)
            elif not owner and not isinstance(node, ast.Pass):
                yield from self._statement(node, ifs)

    def _branches(self, node: ast.If | ast.Try, owner: str, ifs: list[ast.AST]) -> Iterator[Unit]:
        if isinstance(node, ast.If):
            if is_main := ast.unparse(node.test) == "__name__ == '__main__'":
                yield Unit(BINDING, MAIN, self.mark(node.body), self._mentions(node.body))
            conditions, blocks = [node.test], [[] if is_main else node.body, node.orelse]
        else:
            conditions = [each.type for each in node.handlers if each.type]
            blocks = [
                node.body,
                *(each.body for each in node.handlers),
                node.orelse,
                node.finalbody,
            ]
        for number, block in enumerate(blocks):
            yield from self.block(block, owner, [*ifs, *conditions, ast.Constant(number)])

    def _statement(self, node: ast.stmt, ifs: list[ast.AST]) -> Iterator[Unit]:
        mark, given = self.mark([node, *ifs]), self._mentions(ifs)
        stored = " ".join(sorted(_stored(_walk([node]))))
        if isinstance(node, ast.Import | ast.ImportFrom):
            source = ast.unparse(node).partition("import ")[0]
            for each in node.names:
                name = each.asname or each.name.partition(".")[0]
                full = f"{source[5:].strip()} {each.name}".strip()
                mentions = [*given, *self._of_an_import(node, each)]
                yield Unit(IMPORT, name, self.mark([ast.Constant(full), *ifs]), mentions, [full])
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            yield Unit(BINDING, "__doc__", mark, [])
        elif stored == "__all__" and isinstance(getattr(node, "value", 0), ast.List | ast.Tuple):
            listed = (each.value for each in ast.walk(node) if isinstance(each, ast.Constant))
            for names in (stored, *(f"{name!s} {stored}" for name in listed)):
                yield Unit(BINDING, names, self.mark(ifs), given)
        else:
            touches = sorted(set(filter(None, map(_touched, ast.walk(node)))))
            mentions = [*given, *self._mentions([node])]
            unit = Unit(EFFECT if touches else BINDING, stored, mark, mentions, touches)
            is_a_cache = any(map(_CACHING.search, mentions))  # Such as `quick = cache(slow)`.
            yield unit._replace(keeps=stored.split(), feeds=mentions) if is_a_cache else unit

    def _class(self, node: ast.ClassDef, owner: str, ifs: list[ast.AST]) -> Iterator[Unit]:
        name, text = f"{owner}.{node.name}".strip("."), ast.get_docstring(node)
        own = [n for n in node.body[bool(text) :] if not isinstance(n, _Def | ast.Pass)]
        parts = [*node.decorator_list, *node.bases, *node.keywords, *own, *ifs]
        bases = [
            _dotted(getattr(n, "value", n) if isinstance(n, ast.Subscript | ast.keyword) else n)
            for n in (*node.bases, *node.keywords)
        ]
        touches = _registering(node)
        look = self.mark([ast.Constant(text)])
        yield Unit(
            CLASS, name, self.mark(parts), self._mentions(parts), touches, uses=bases, look=look
        )
        yield from self.block(node.body, name, [])

    def _function(self, node: _Def, owner: str, ifs: list[ast.AST]) -> Unit:
        text, touches = ast.get_docstring(node), _registering(node)
        body, signature = node.body[bool(text) :], [node.args, *filter(None, [node.returns])]
        nodes = _walk(body)
        is_generator = any(isinstance(each, ast.Yield | ast.YieldFrom) for each in nodes)
        look = self.mark([*signature, ast.Constant(f"{text} {is_generator} {type(node).__name__}")])
        # A framework's decorator may read the signature and the docstring.
        heading = [
            *node.decorator_list,
            *ifs,
            *([*signature, ast.Constant(text)] if touches else []),
        ]
        uses = self._among([*nodes, *_walk(signature)], owner)
        uses += [f".{each.arg}" for each in node.args.args if self.is_of_tests]
        if any(_CACHING.search(_dotted(each)) for each in node.decorator_list):
            is_the_objects = "property" in str([*map(_dotted, node.decorator_list)])
            keeps, feeds = [":" * is_the_objects + node.name], uses
        else:
            keeps, values = _kept(node, nodes)
            feeds = self._mentions(values)
        name, at_import = f"{owner}.{node.name}".strip("."), self._mentions(heading)
        at_import += ["autouse"] * ("autouse" in str([*map(ast.dump, node.decorator_list)]))
        return Unit(
            FUNCTION,
            name,
            self.mark(heading),
            at_import,
            touches,
            self.mark(body),
            uses,
            keeps,
            feeds,
            look,
        )

    def _mentions(self, roots: Iterable[ast.AST]) -> list[str]:
        return self._among(_walk(roots), "")

    def _among(self, nodes: list[ast.AST], owner: str) -> list[str]:
        found: set[str] = set()
        for node in nodes:
            match node:
                case ast.Name(name):
                    found.add(name)
                case ast.Attribute(ast.Name("self"), name):
                    found.add(f":{name}")
                case ast.Attribute(attr=name):
                    found.add(f".{name}")
                case ast.Constant(str(text)) if len(text) < 200 and " " not in text.strip():
                    words = [*re.findall(r"[^\W\d]\w*", text), text.rpartition("/")[2]]
                    found.update(f".{word}" for word in words)
                case ast.Import(names) | ast.ImportFrom(names=names):
                    found.update(m for each in names for m in self._of_an_import(node, each))
                case ast.Call(func, arguments):
                    found.update(self._handed_over(_dotted(func), arguments, owner))
        return sorted(found)

    def _handed_over(self, callee: str, arguments: list[ast.expr], owner: str) -> Iterator[str]:
        for name in map(_dotted, arguments):
            if name in ("self", "cls") and callee.endswith(_REFLECTING):
                yield f"*{owner.rpartition('.')[2]}"
            elif name.partition(".")[0] in self.imported and not callee.startswith("is"):
                yield f"*{name.rpartition('.')[2]}"

    def _of_an_import(self, node: ast.Import | ast.ImportFrom, alias: ast.alias) -> list[str]:
        if isinstance(node, ast.Import):
            return [f"@{part}" for part in alias.name.split(".")]
        package = self.folders[-node.level :][:1] if node.level else []
        source = node.module.split(".") if node.module else package
        return [*(f"@{part}" for part in source[-1:]), f".{alias.name}", f"@{alias.name}"]


def _mark(nodes: Iterable[ast.AST]) -> int:
    return zlib.crc32("".join(map(ast.dump, nodes)).encode(errors="replace"))


def _walk(roots: Iterable[ast.AST]) -> list[ast.AST]:
    """Several times as quick as `ast.walk`, since it leaves out each `Load` and `Store`."""
    found = list(roots)
    for node in found:
        for field in () if type(node) in (ast.Name, ast.Constant) else node._fields:
            value = getattr(node, field, None)
            if type(value) is list:
                found += [each for each in value if isinstance(each, ast.AST)]
            elif field != "ctx" and isinstance(value, ast.AST):
                found.append(value)
    return found


def _dotted(node: ast.AST) -> str:
    """`a.b.c` for `a.b[0].c()`."""
    match node:
        case ast.Attribute(value, name):
            return f"{_dotted(value)}.{name}"
        case ast.Call(inner) | ast.Subscript(inner) | ast.Await(inner):
            return _dotted(inner)
    return getattr(node, "id", "")


def _registering(node: _Def | ast.ClassDef) -> list[str]:
    return [name for name in map(_dotted, node.decorator_list) if not _ONLY_WRAPS.fullmatch(name)]


def _stored(nodes: list[ast.AST]) -> set[str]:
    return {n.id for n in nodes if type(n) is ast.Name and not isinstance(n.ctx, ast.Load)}


def _touched(node: ast.AST) -> str:
    match node:
        case ast.Expr(ast.Call() as call):
            return _dotted(call) or "?"
        case (
            ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Subscript(ctx=ast.Store() | ast.Del())
        ):
            return _dotted(node) or "?"
    return ""


def _kept(function: _Def, nodes: list[ast.AST]) -> tuple[list[str], list[ast.AST]]:
    """The globals and lazy attributes that it fills, and the values that go into them."""
    shared = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
    arguments = {
        node.arg for node in (*ast.walk(function.args), *nodes) if isinstance(node, ast.arg)
    }
    own = (_stored(nodes) | arguments) - shared - {"cls"}
    fillings = [each for n in nodes if not isinstance(n, _PLAIN) for each in _fillings(n)]
    lazy = set() if function.name == "__init__" else _filled_lazily(nodes, fillings)
    places = {
        place
        for place, _ in fillings
        if place and (place.partition(".")[0] not in own or place in lazy or _is_a_cache(place))
    }
    names = {":" * place.startswith("self.") + place.rpartition(".")[2] for place in places}
    return sorted(n for n in names if not n.endswith("__")), _going_into(places, fillings, own)


def _going_into(
    kept: set[str], fillings: list[tuple[str, ast.AST]], own: set[str]
) -> list[ast.AST]:
    """What goes into a kept value is kept too."""
    places, values = set(kept), list[ast.AST]()
    for _ in range(3 * bool(places)):
        values = [value for place, value in fillings if place in places]
        places |= {n.id for v in values for n in ast.walk(v) if isinstance(n, ast.Name)} & own
    return values


def _filled_lazily(nodes: list[ast.AST], fillings: list[tuple[str, ast.AST]]) -> set[str]:
    """The attributes that it asks about and fills. Their object may serve many tests."""
    asked = " ".join(ast.unparse(node.test) for node in nodes if isinstance(node, ast.If))
    caught = (ast.unparse(n.type) for n in nodes if isinstance(n, ast.ExceptHandler) and n.type)
    has_try = any(kind in ("AttributeError", "KeyError") for kind in caught)
    own = (place for place, _ in fillings if place.startswith("self."))
    return {place for place in own if has_try or place.split(".")[1] in asked}


def _is_a_cache(place: str) -> bool:
    return bool(_CACHING.search(place.partition(".")[2])) or "__class__" in place


def _fillings(node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    match node:
        case ast.Assign(targets, value):
            parts = (part for each in targets for part in getattr(each, "elts", [each]))
            yield from ((_dotted(part), value) for part in parts)
        case ast.AnnAssign(target, _, ast.expr() as value) | ast.AugAssign(target, _, value):
            yield _dotted(target), value
        case ast.For(target, value) | ast.NamedExpr(target, value) | ast.withitem(value, target):
            yield from ((name, value) for name in _stored(_walk(filter(None, [target]))))
        case ast.Expr(ast.Call(ast.Attribute(holder, method)) as call) if method in _FILLING:
            yield _dotted(holder), call
        case ast.Call(ast.Attribute(holder, "setdefault")):
            yield _dotted(holder), node
