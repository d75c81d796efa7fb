"""How far a change spreads: by name through the code, to functions whose tests are on record."""

import posixpath
import re
from collections.abc import Callable, Iterator
from enum import IntEnum

from uv_gate.base import paths
from uv_gate.suite.code_index import DoubtError, Index, Place, stem
from uv_gate.suite.outline import BINDING, CLASS, EFFECT, FUNCTION, IMPORT, MAIN, Unit
from uv_gate.suite.reach import MODULE, Record

_MOST_STEPS = 4000
_ACTS_UNASKED = re.compile(r"(?i)pytest(_|mark)|collect_ignore|(async)?(set_?up|tear_?down)")
_REGISTERS = re.compile(r"(?i)regist|receiver|listen|connect|hook|subscribe|signal")
_LOOKS_AT_FUNCTIONS = {"signature", ".signature", ".__doc__", ".getdoc", "get_type_hints"}
_MAKING = ("__init__", "__new__", "__post_init__")


class Level(IntEnum):
    """Who feels that a name has changed. Top-level statements always do."""

    SEEN = 1
    """Its signature or docstring: also tests, and code that looks at functions."""
    CALLED = 2
    """What it returned at import: also the functions that ran then."""
    VALUE = 3
    """All that mention it."""


class Spread:
    def __init__(self, index: Index, record: Record) -> None:
        self.index, self.record = index, record
        self.ran: set[str] = set()
        """Entries of the record. The tests that have one are due."""
        self.loaded: set[str] = set()
        """The modules whose import may go otherwise."""
        self.whole: set[str] = set()
        """Test files and folders."""
        self.words: set[str] = set()
        """For tests that are no functions, such as doctests."""
        self.classes: set[str] = set()
        self._seen: set[tuple[object, ...]] = set()
        self._pending: list[Callable[[], None]] = []
        self._keeping: set[str] = set()
        self._holders: list[Place] = []
        self._lifetimes: dict[str, bool] = {}
        self._is_direct = True
        """Once only registries and caches spread it, no effect at import is a new one."""

    def settle(self) -> None:
        while self._pending or self._keeping or self._holders:
            if self._pending:
                self._pending.pop()()
                continue
            self._is_direct = False
            if self._holders:
                self.definition(*self._holders.pop())
            else:
                self._through_caches()

    def function(self, path: str, unit: Unit) -> None:
        """Its calls may go otherwise."""
        self._once(("function", path, unit.name, unit.body), lambda: self._function(path, unit))

    def name(self, path: str, name: str, level: Level, *, is_shared: bool = True) -> None:
        """A top-level one. Where it `is_shared`, other modules may have it as an attribute."""
        self._once(("name", path, name, level), lambda: self._name(path, name, level))
        if is_shared:
            self.mention(f".{name}", level)

    def mention(self, mention: str, level: Level = Level.VALUE) -> None:
        def spread() -> None:
            for path, unit in self.index.near(mention):
                if unit.kind != IMPORT or mention[0] == "@":
                    self._meet(path, unit, mention, level)

        self._once(("mention", mention, level), spread)

    def definition(self, path: str, unit: Unit, level: Level = Level.VALUE) -> None:
        """What it binds or does at import may differ."""
        key = ("definition", path, unit.name, unit.heading, level)
        self._once(key, lambda: self._definition(path, unit, level))

    def kept_from(self, entry: str) -> None:
        """What this function gave in one test may have been kept for others."""
        self._keeping.add(entry)

    def is_imported(self, path: str) -> bool:
        others = self.index.near(mention := f"@{stem(path)}")
        return any(mention in u.at_import or mention in u.uses for p, u in others if p != path)

    def _once(self, key: tuple[object, ...], step: Callable[[], None]) -> None:
        if key not in self._seen:
            self._seen.add(key)
            self._pending.append(step)
        if len(self._seen) > _MOST_STEPS:
            raise DoubtError("the change reaches most of the code")

    def _function(self, path: str, unit: Unit) -> None:
        self.ran.add(entry := f"{path}::{unit.name}")
        self._keeping.add(entry)
        self._into_imports(path, unit)

    def _into_imports(self, path: str, unit: Unit) -> None:
        """What it gave while a module loaded may have gone into that module's values."""
        if not self.record.may_have_run_at_import(entry := f"{path}::{unit.name}"):
            return
        called = unit.owner.partition(".")[0] if unit.last_name.startswith("__") else unit.last_name
        if (
            self._is_direct
            and self.record.is_lasting(entry)
            and not self._has_a_caller_at_import(called or unit.name)
        ):
            raise DoubtError(
                f"`{unit.name}` ran before any test, and no code of the project calls it"
            )
        self.name(path, called or unit.name, Level.CALLED)
        self.mention(f":{unit.last_name}", Level.CALLED)

    def _has_a_caller_at_import(self, name: str) -> bool:
        wanted = {name, f".{name}", f":{name}"}
        return any(
            not wanted.isdisjoint(unit.at_import)
            or (not wanted.isdisjoint(unit.uses) and self.record.is_lasting(f"{path}::{unit.name}"))
            for path, unit in self.index.near(name)
        )

    def _name(self, path: str, name: str, level: Level) -> None:
        self.words.add(name)
        if level is Level.VALUE:
            self._refuse_if_a_framework_reads(path, name)
            self.mention(f"*{stem(path)}")
        for unit in self.index.units(path):
            self._meet(path, unit, name, level)
            self._meet(path, unit, "globals", level)
        source = f"@{stem(path)}"
        for other in self.index.importing(path, name):
            imports = (unit for unit in self.index.units(other) if unit.kind == IMPORT)
            for unit in (unit for unit in imports if source in unit.at_import):
                if unit.name == "*" or f".{name}" in unit.at_import:
                    self.loaded.add(other)
                    alias = name if unit.name == "*" else unit.name
                    self.name(other, alias, level, is_shared=alias != name)

    def _refuse_if_a_framework_reads(self, path: str, name: str) -> None:
        if paths.is_test_code(path):
            if _ACTS_UNASKED.match(name):
                self._all_tests_of(path, name)
        elif self.record.has(f"{path}::{MODULE}") and not path.endswith("__init__.py"):
            is_djangos = bool(re.search(r"(^|/)(settings|urls)(/|\.py)", path))
            if not self._is_own_import(path, name) and (is_djangos or not self.is_imported(path)):
                raise DoubtError(f"{path} is loaded by its name, and any code may read `{name}`")

    def _is_own_import(self, path: str, name: str) -> bool:
        """A constant, or a name that the module does not use, may be there for its readers."""
        units = self.index.units(path)
        is_used = any(name in unit.at_import or name in unit.uses for unit in units)
        is_imported = any(unit.name == name and unit.kind == IMPORT for unit in units)
        return is_imported and is_used and not name.isupper()

    def _all_tests_of(self, path: str, name: str) -> None:
        if not paths.is_test_module(path) and name.startswith(("pytest_", "collect_")):
            raise DoubtError(f"`{name}` in {path} steers pytest")
        self.whole.add(path if paths.is_test_module(path) else posixpath.dirname(path))

    def _meet(self, path: str, unit: Unit, mention: str, level: Level) -> None:
        if mention in unit.at_import:
            if unit.kind == FUNCTION and not self._is_direct and _is_registered_at(unit, mention):
                return  # Another entry in its registry changes nothing of this one.
            self.definition(path, unit, Level.SEEN if level is Level.SEEN else Level.VALUE)
        elif unit.kind == FUNCTION and mention in unit.uses:
            looks = paths.is_test_code(path) or not _LOOKS_AT_FUNCTIONS.isdisjoint(unit.uses)
            if level is Level.CALLED:
                self._into_imports(path, unit)
            elif level is Level.VALUE or looks:
                self.function(path, unit)

    def _definition(self, path: str, unit: Unit, level: Level) -> None:
        if unit.name == MAIN:
            self.ran.add(f"{path}::{MODULE}")
            return
        if unit.name == "__all__" and self.index.importing(path, unit.name):
            raise DoubtError(f"`__all__` in {path} changes what `import *` takes from it")
        self.loaded.add(path)
        for target in unit.touches if unit.kind != IMPORT else ():
            self._touch(path, unit, target, level)
        if unit.kind == FUNCTION:
            self.function(path, unit)
            if "autouse" in unit.at_import:
                self._all_tests_of(path, unit.name)
        if unit.kind == CLASS:
            self.classes.add(unit.last_name)
            for member in self.index.units(path):
                if member.kind == FUNCTION and member.owner == unit.name:
                    self.function(path, member)
        if unit.kind == FUNCTION and unit.owner:
            self._method(path, unit, level)
            return
        for name in unit.name.partition(".")[0].split():
            self.name(path, name, level, is_shared=unit.kind != IMPORT or "__init__" in path)

    def _method(self, path: str, unit: Unit, level: Level) -> None:
        self.words.add(unit.last_name)
        self.mention(f".{unit.last_name}", level)
        self.mention(f":{unit.last_name}", level)
        owners = [each for each in self.index.units(path) if each.name == unit.owner]
        is_implicit = unit.last_name.startswith("__") or _ACTS_UNASKED.match(unit.last_name)
        is_test = paths.is_test_code(path) and unit.last_name.startswith("test")
        for owner in owners:
            kin = list(self.kin_of(owner))
            if is_test:
                self.loaded.update(self.index.holding(owner.last_name))
                continue
            is_public = not unit.last_name.startswith("_")
            if level is Level.VALUE and (
                is_implicit or unit.touches or (None in kin and is_public)
            ):
                self.definition(path, owner)
            for other in filter(None, kin):
                self.mention(f"*{other[1].last_name}", level)

    def kin_of(self, unit: Unit) -> Iterator[Place | None]:
        """The class, its heirs and all their ancestors. None stands for one of another package."""
        heirs = [(p, u) for p, u in self.index.near(unit.last_name) if u.kind == CLASS]
        found = [("", unit)]
        found += ((p, u) for p, u in heirs if any(b.endswith(unit.last_name) for b in u.uses))
        for place in found:
            yield place
            for base in (each.rpartition(".")[2] for each in place[1].uses):
                own = [each for each in self.index.defining(base) if each[1].kind == CLASS]
                found += (each for each in own if each not in found)
                if not own and base not in ("object", "ABC", "ABCMeta", "Generic", "Protocol"):
                    yield None

    def _touch(self, path: str, unit: Unit, target: str, level: Level) -> None:
        """Such as `@app.get`, `@register` and `TABLE["key"] = 1`."""
        *holders, callee = target.split(".")
        is_decorator = unit.kind in (FUNCTION, CLASS)
        named = [each for name in (*holders, callee) for each in self.index.defining(name)]
        objects = [
            (p, u)
            for p, u in named
            if u.kind not in (FUNCTION, CLASS)
            or (u.name in holders and (u.touches or u.kind == CLASS))
        ]
        if level is Level.VALUE or is_decorator:
            self._holders += ((other, holder._replace(touches=())) for other, holder in objects)
        if is_decorator:
            for other, decorator in named:
                self.fills(other, decorator)
        is_foreign = _REGISTERS.search(target) and not named if is_decorator else not objects
        if is_foreign and level is Level.VALUE and self._is_direct:
            raise DoubtError(f"`{target}` in {path} takes effect at import")

    def fills(self, path: str, callee: Unit) -> None:
        """The registries that this function or class, or a helper beside it, writes to."""
        units = self.index.units(path)
        own = [u for u in units if u == callee or (u.owner == callee.name and "__" in u.last_name)]
        own = [unit for unit in own if unit.last_name != "__call__" or len(own) < 4]
        own += [u for u in units if any(u.name in each.uses for each in own)]
        for unit in own:
            for kept in unit.keeps if self.record.is_lasting(f"{path}::{unit.name}") else ():
                self._kept(path, kept)

    def _kept(self, path: str, place: str) -> None:
        self.mention(f":{place.lstrip(':')}")
        if place.startswith(":"):
            self.mention(f".{place[1:]}")
        else:
            self.name(path, place, Level.VALUE)

    def _outlives_tests(self, name: str, seen: tuple[str, ...] = ()) -> bool:
        """Whether an object of this class may be made at import, in a shared fixture or a cache."""
        if not name:  # It is a class inside a function, which nothing here can follow.
            return True
        if name not in self._lifetimes and name not in seen and len(seen) < 4:
            wanted, holders, is_kept = {name, f".{name}"}, set(), False
            for path, unit in self.index.near(name):
                is_used = not wanted.isdisjoint(unit.uses)
                is_kept |= unit.kind in (BINDING, EFFECT) and not wanted.isdisjoint(unit.at_import)
                is_kept |= is_used and self.record.is_shared(f"{path}::{unit.name}")
                is_kept |= not wanted.isdisjoint(unit.feeds) and any(
                    k[0] != ":" for k in unit.keeps
                )
                if is_used and (unit.kind == CLASS or unit.last_name in _MAKING):
                    holders.add(_called_as(unit))
            is_held = any(self._outlives_tests(holder, (*seen, name)) for holder in holders)
            self._lifetimes[name] = is_kept or is_held
        return self._lifetimes.get(name, False)

    def _through_caches(self) -> None:
        """Among the functions that ran beside these, those whose kept values rest on them."""
        beneath, self._keeping = self._keeping, set()
        beside = self.record.functions_beside(beneath)
        known = [
            (path, unit)
            for path in {entry.partition("::")[0] for entry in beside}
            for unit in self.index.units(path)
            if (f"{path}::{unit.name}" in beside if unit.kind == FUNCTION else unit.keeps)
        ]
        callers: dict[str, list[Place]] = {}
        for place in known:
            for name in {mention.lstrip(".:") for mention in place[1].uses}:
                callers.setdefault(name, []).append(place)
        own = [(path, unit) for path, unit in known if f"{path}::{unit.name}" in beneath]
        names = list({_called_as(unit) for _, unit in own})
        for name in names:
            names += {_called_as(unit) for _, unit in callers.get(name, ())}.difference(names)
        mentions = {start + name for name in names for start in ("", ".", ":")}
        for path, unit in known:
            if unit.keeps and ((path, unit) in own or not mentions.isdisjoint(unit.feeds)):
                self._keeper(path, unit)

    def _keeper(self, path: str, unit: Unit) -> None:
        for kept in unit.keeps:
            if kept[0] != ":" or self._outlives_tests(unit.owner.rpartition(".")[2]):
                self.ran.add(f"{path}::{unit.name}")
                self._kept(path, kept)


def _is_registered_at(unit: Unit, holder: str) -> bool:
    return any(target.startswith(f"{holder}.") for target in unit.touches)


def _called_as(unit: Unit) -> str:
    return unit.owner.rpartition(".")[2] if unit.last_name in _MAKING else unit.last_name
