"""What an edit did to a module, as the places from which it spreads."""

import posixpath
import sys
from collections.abc import Sequence

from uv_gate.base import paths
from uv_gate.suite.code_index import DoubtError, Index, stem
from uv_gate.suite.outline import CLASS, EFFECT, FUNCTION, IMPORT, Unit
from uv_gate.suite.reach import MODULE
from uv_gate.suite.spread import Level, Spread


def follow(spread: Spread, before: Index, path: str) -> None:
    old, new = before.units(path), spread.index.units(path)
    spread.loaded.add(path)
    spread.mention(".getsource")
    if (path in before.tree.files) != (path in spread.index.tree.files):
        _came_or_went(spread, path, new)
    was_loaded = spread.record.has(f"{path}::{MODULE}")
    if was_loaded or paths.is_test_module(path) or spread.is_imported(path):
        _follow_units(spread, path, old if was_loaded else [], new)


def _came_or_went(spread: Spread, path: str, units: Sequence[Unit]) -> None:
    folder, name = posixpath.split(path)
    is_in_a_package = posixpath.join(folder, "__init__.py") in spread.index.tree.files
    if name == "conftest.py":
        spread.whole.add(folder)
    elif name == "__init__.py":
        if spread.record.has_files_in(folder):
            raise DoubtError(f"{path} changes how its folder is imported")
    elif stem(path) in sys.stdlib_module_names and not is_in_a_package:
        raise DoubtError(f"{path} has the name of one of Python's modules")
    elif (
        is_in_a_package and units and not paths.is_test_code(path) and not spread.is_imported(path)
    ):
        raise DoubtError(f"no code imports {path}, so a framework may find it")
    spread.mention(f"@{stem(path)}")


def _follow_units(spread: Spread, path: str, old: Sequence[Unit], new: Sequence[Unit]) -> None:
    was, now = _by_name(old), _by_name(new)
    new_classes = {name for kind, name in now.keys() - was.keys() if kind == CLASS}
    for key in {**was, **now}:
        if "." not in key[1] or key[1].partition(".")[0] not in new_classes:
            _follow_name(spread, path, was.get(key, []), now.get(key, []), [*old, *new])
    _follow_order(spread, path, old, new)


def _follow_name(
    spread: Spread, path: str, earlier: list[Unit], later: list[Unit], beside: list[Unit]
) -> None:
    if _marks(earlier, "heading") != _marks(later, "heading"):
        common = set(_marks(earlier, "heading")) & set(_marks(later, "heading"))
        for unit in [unit for unit in (*earlier, *later) if unit.heading not in common] or later:
            _defined_otherwise(spread, path, unit, later, beside)
    elif _marks(earlier, "look") != _marks(later, "look"):
        for unit in later:
            spread.definition(path, unit, Level.SEEN)
    if _marks(earlier, "body") != _marks(later, "body"):
        for unit in (unit for unit in (*earlier, *later) if unit.kind == FUNCTION):
            spread.function(path, unit)


def _follow_order(spread: Spread, path: str, old: Sequence[Unit], new: Sequence[Unit]) -> None:
    """Of two routes or effects, the order can count."""
    acting = [[u for u in side if u.touches and u.kind != IMPORT] for side in (old, new)]
    first, second = (
        [u for u in a if u[:3] in {o[:3] for o in b}] for a, b in (acting, acting[::-1])
    )
    for moved, other in zip(first, second, strict=False):
        if moved[:3] != other[:3]:
            spread.definition(path, other)


def _defined_otherwise(
    spread: Spread, path: str, unit: Unit, later: Sequence[Unit], beside: Sequence[Unit]
) -> None:
    if unit.kind == IMPORT:
        _imported_otherwise(spread, path, unit, later, beside)
    if unit.kind == CLASS and unit.uses:
        _derived(spread, path, unit)
    if unit.kind == FUNCTION and "_" in unit.last_name.strip("_"):
        # Such as `getattr(self, f"visit_{kind}")`.
        spread.mention(f".{unit.last_name.partition('_')[0] or unit.last_name}_")
    spread.definition(path, unit)


def _imported_otherwise(
    spread: Spread, path: str, unit: Unit, later: Sequence[Unit], beside: Sequence[Unit]
) -> None:
    source = unit.touches[0].replace(" ", ".").partition(".")[0]
    if spread.record.has(f"{path}::{MODULE}"):
        _for_the_whole_module(spread, path, unit, beside)
    if unit not in later:
        spread.mention(f".{unit.name}", Level.SEEN)  # A test may patch it there.
    if source in sys.stdlib_module_names:
        return
    is_used = any(unit.name in (*each.at_import, *each.uses) for each in beside)
    modules = {mention[1:] for mention in unit.at_import if mention[0] == "@"}
    is_exported = "__init__" in path and not _own_files(spread, {unit.name})
    if not is_used and not is_exported and not (unit in later and _own_files(spread, modules)):
        raise DoubtError(f"{path} imports `{unit.name}` for its effect")
    for other in _own_files(spread, modules) if unit in later else ():
        if not spread.record.has(f"{other}::{MODULE}") and other not in spread.loaded:
            spread.loaded.add(other)
            _follow_units(spread, other, [], spread.index.units(other))


def _for_the_whole_module(spread: Spread, path: str, unit: Unit, beside: Sequence[Unit]) -> None:
    if unit.name == "*":
        raise DoubtError(f"`from {unit.touches[0].replace(' ', ' import ')}` changed in {path}")
    for each in beside if unit.touches[0].startswith("__future__") else ():
        if each.kind in (FUNCTION, CLASS):
            spread.definition(path, each, Level.SEEN)  # Their annotations are now texts.


def _own_files(spread: Spread, modules: set[str]) -> list[str]:
    return [p for p in spread.index.tree.files if p.endswith(".py") and stem(p) in modules]


def _derived(spread: Spread, path: str, unit: Unit) -> None:
    """A base class may keep a list of its heirs."""
    if any(base.endswith("models.Model") for base in unit.uses):
        raise DoubtError(f"{path} changes a model of Django's")
    spread.mention(".__subclasses__")
    if not {".__tablename__", "__tablename__", "Field"}.isdisjoint(unit.at_import):
        spread.mention(".metadata")
    for home, base in filter(None, spread.kin_of(unit)):
        for member in spread.index.units(home):
            is_metaclass = "type" in base.uses and member.last_name in ("__new__", "__init__")
            if member.owner == base.name and (is_metaclass or "subclass__" in member.name):
                spread.fills(home, member)


def _by_name(units: Sequence[Unit]) -> dict[tuple[str, str], list[Unit]]:
    found: dict[tuple[str, str], list[Unit]] = {}
    for unit in units:
        kind = unit.kind if unit.kind in (FUNCTION, CLASS) else EFFECT
        found.setdefault((kind, unit.name), []).append(unit)
    return found


def _marks(units: Sequence[Unit], part: str) -> list[int]:
    return [getattr(unit, part) for unit in units]
