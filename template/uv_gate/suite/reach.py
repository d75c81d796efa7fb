"""The record of what each test ran and opened.

An entry is `path::function`, a file that was read, `folder/` for a listing, `file|function` for
who read it, or `fixture:name` for a fixture that tests share. A set of entries is a number, with
a bit for each.
"""

import gzip
import json
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property, reduce
from operator import or_
from pathlib import Path

from uv_gate.base import files, paths
from uv_gate.base.store import digest
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Tree

ALWAYS, MODULE = "always", "<module>"
"""A test with the first of these started a process, or could not be watched."""
_DAMAGED = (OSError, EOFError, ValueError, TypeError, LookupError, zlib.error)


@dataclass
class Record:
    files: dict[str, str]
    """The tree that it is true of."""
    entries: dict[str, int] = field(default_factory=dict)
    """Each with the place of its bit."""
    tests: dict[str, int] = field(default_factory=dict)
    shared: dict[str, int] = field(default_factory=dict)
    """What ran for each shared fixture, and under "" outside all tests."""
    loaders: dict[str, str] = field(default_factory=dict)
    """For each module, the test file or folder whose collection loaded it."""

    def has(self, entry: str) -> bool:
        return entry in self.entries

    def has_files_in(self, folder: str) -> bool:
        return any(paths.is_within(entry, folder) for entry in self.entries)

    def is_lasting(self, entry: str) -> bool:
        return bool(self.shared.get("", 0) & self._bits([entry]))

    def is_shared(self, entry: str) -> bool:
        """Whether it ran outside all tests, or for a fixture that several share."""
        return bool(reduce(or_, self.shared.values(), 0) & self._bits([entry]))

    def may_have_run_at_import(self, entry: str) -> bool:
        return bool(self._beside_imports & self._bits([entry]))

    def tests_with(self, entries: Iterable[str]) -> set[str]:
        wanted = self._bits([ALWAYS, *entries])
        wanted |= self._bits(name for name, ran in self.shared.items() if name and ran & wanted)
        return {test for test, ran in self.tests.items() if ran & wanted}

    def functions_beside(self, entries: Iterable[str]) -> set[str]:
        """Those that ran in a test along with one of these."""
        wanted, names = self._bits(entries), list(self.entries)
        beside = reduce(or_, (ran for ran in self.tests.values() if ran & wanted), 0)
        return {names[at] for at in _places(beside) if "::" in names[at] and "|" not in names[at]}

    def _bits(self, entries: Iterable[str]) -> int:
        return reduce(or_, (1 << self.entries[each] for each in entries if self.has(each)), 0)

    @cached_property
    def _beside_imports(self) -> int:
        """A test may be the first to import a module."""
        modules = self._bits(entry for entry in self.entries if entry.endswith(MODULE))
        importing = (ran for ran in (*self.tests.values(), *self.shared.values()) if ran & modules)
        return reduce(or_, importing, self.shared.get("", 0))


def load(project: PreparedProject) -> Record | None:
    """None for a record that is missing, damaged, or of other packages or options."""
    with suppress(*_DAMAGED):
        key, tree, entries, *sets, loaders = json.loads(gzip.decompress(files.read(_file(project))))
        tests, shared = ({name: int(bits, 16) for name, bits in each.items()} for each in sets)
        places = {entry: place for place, entry in enumerate(entries)}
        return Record(tree, places, tests, shared, loaders) if key == _key(project) else None
    return None


def renew(
    project: PreparedProject, tree: Tree, written: Path, outcomes: Iterable[str], old: Record | None
) -> None:
    """From what the plugin has `written`, and after a selection from the `old` record."""
    record, file = old or Record({}), _file(project)
    try:
        for part in list(written.glob("*.json")) or [written / "nothing was recorded"]:
            _take_in(record, json.loads(part.read_bytes()))
        unseen = 1 << record.entries.setdefault(ALWAYS, len(record.entries))
        # A file that was skipped as it loaded ran nothing but imports.
        tests = {test: record.tests.get(test, unseen * ("::" in test)) for test in outcomes}
        sets = ({name: f"{bits:x}" for name, bits in s.items()} for s in (tests, record.shared))
        whole = [_key(project), tree.files, list(record.entries), *sets, record.loaders]
        files.write(file, gzip.compress(json.dumps(whole).encode(), 1))
    except _DAMAGED:
        # The old record is still true of its own tree, but not of what has failed since.
        file.unlink(missing_ok=True)


def _take_in(record: Record, part: dict[str, dict[str, str]]) -> None:
    """Each process has numbered its entries in its own way."""
    places = [record.entries.setdefault(entry, len(record.entries)) for entry in part["entries"]]
    is_alike = places == list(range(len(places)))

    @cache
    def renumbered(bits: str) -> int:
        own = int(bits, 16)
        return own if is_alike else sum(1 << places[at] for at in _places(own))

    record.tests |= {test: renumbered(bits) for test, bits in part["tests"].items()}
    for name, bits in part["shared"].items():
        record.shared[name] = record.shared.get(name, 0) | renumbered(bits)
    record.loaders |= part["loaders"]


def _places(bits: int) -> Iterator[int]:
    digits, at = f"{bits:b}"[::-1], -1
    while (at := digits.find("1", at + 1)) >= 0:
        yield at


def _file(project: PreparedProject) -> Path:
    return project.checkout.store.folder / "runs" / f"reach-{digest(project.name)}.gz"


def _key(project: PreparedProject) -> str:
    settings, plan = project.settings, project.plan
    options = [settings.pytest_args, settings.wants("coverage"), settings.env, plan.test, plan.env]
    return digest(project.environment.fingerprint, options)
