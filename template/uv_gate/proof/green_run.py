"""What the green run tells of a project's tests. Nothing else in proof reads its record."""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from uv_gate.base import paths
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change
from uv_gate.proof import new_tests, statements
from uv_gate.proof.source import Function
from uv_gate.suite import reach, runs, selection
from uv_gate.suite.code_index import DoubtError
from uv_gate.suite.spread import Spread
from uv_gate.weakening.written_tests import function_of


class GreenRun:
    """Tests are named by their function here, without parameters."""

    def __init__(self, project: PreparedProject, change: Change) -> None:
        self.project, self._tree = project, change.after
        run = runs.recorded(project, change.after) or runs.Run({})
        self._coverage = run.coverage or {}
        self.passing = Counter(function_of(t) for t, how in run.outcomes.items() if how == "passed")
        """For each test, how many of its cases."""
        self._skipped = {
            t.partition("::")[0] for t, how in run.outcomes.items() if how == "skipped"
        }
        self.new = new_tests.among(self.passing, change)

    def has_run(self, function: Function) -> bool | None:
        """By the coverage. None where that was not measured."""
        executed, missing = self._coverage.get(function.path, ([], []))
        own = {n for each in statements.within(function.node) for n in statements.lines_of(each)}
        if not own.isdisjoint(executed):
            return True
        return None if own.isdisjoint(missing) else False

    def may_have_skipped(self, function: Function) -> bool:
        """Its tests, as those of an optional dependency are where that is missing."""
        word = re.compile(rf"\b{function.name.partition('.')[0]}\b".encode())
        return not function.is_new and any(word.search(self._tree.read(p)) for p in self._skipped)

    def that_may_run(self, functions: Sequence[Function]) -> list[set[str]]:
        """For each function, its tests and perhaps more."""
        recorded = self._on_record(functions)
        found = (recorded.get(n, self._naming(each)) for n, each in enumerate(functions))
        return [tests & self.passing.keys() for tests in found]

    def near(self, function: Function) -> set[str]:
        """The tests that are likely to be about it."""
        stem = posixpath.basename(function.path.removesuffix("/__init__.py")).removesuffix(".py")
        names = {f"test_{stem.strip('_')}.py", f"{stem.strip('_')}_test.py"}
        own = (test for test in self.passing if posixpath.basename(test.split("::")[0]) in names)
        return {*self.new.added, *self.new.edited, *own}

    def seconds_for(self, tests: set[str]) -> float:
        """An estimate."""
        share = sum(self.passing[test] for test in tests) / max(1, self.passing.total())
        return share * (selection.whole_seconds(self.project) or 0)

    def _on_record(self, functions: Sequence[Function]) -> dict[int, set[str]]:
        """By index, and with the tests that may get its result from a cache or an import."""
        record, found = reach.load(self.project), {}
        if not record or record.files != self._tree.files or record.is_lasting(reach.ALWAYS):
            return {}
        index = selection.spread_in(self.project, record, self._tree, []).index
        for number, function in enumerate(functions):
            spread, name = Spread(index, record), function.name.partition(".<locals>")[0]
            with suppress(DoubtError):
                for unit in (unit for unit in index.units(function.path) if unit.name == name):
                    spread.function(function.path, unit)
                spread.settle()
                found[number] = set(map(function_of, record.tests_with(spread.ran)))
        return found

    def _naming(self, function: Function) -> set[str]:
        """All tests, unless it is a new, plain function that only some files of tests mention."""
        if not function.is_new or "." in function.name or function.node.decorator_list:
            return set(self.passing)
        word = re.compile(rf"\b{function.name}\b".encode())
        uses = {
            p: len(word.findall(t)) for p, t in self._code.items() if function.name.encode() in t
        }
        files = {test.partition("::")[0] for test in self.passing}
        others = [p for p in uses.keys() - files - {function.path} if uses[p]]
        is_called = uses.get(function.path) != 1 or function.name.startswith("__")
        if others or is_called or not files.intersection(uses):
            return set(self.passing)
        return {test for test in self.passing if uses.get(test.partition("::")[0])}

    @cached_property
    def _code(self) -> dict[str, bytes]:
        code = list(filter(paths.is_python, self._tree.files))
        self._tree.fetch(code)
        return {path: self._tree.read(path) for path in code}
