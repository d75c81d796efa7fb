"""Which of today's tests an earlier test became."""

import builtins
from functools import cached_property

from uv_gate.base import paths
from uv_gate.base.node_id import NodeId
from uv_gate.source import syntax
from uv_gate.source.written_tests import Test
from uv_gate.testrun.report import Outcome
from uv_gate.weakening.changed_files import Sides
from uv_gate.weakening.outcomes import Cases

_KEPT_SHARE = 0.7
"""Of a test's values and calls, so many must turn up again for it to count as renamed."""
_PLUMBING = {"parametrize", "param", "fixture", "approx", "raises", "fail", "skip", "skipif", ""}


class Successors:
    def __init__(self, sides: Sides, earlier: Cases, today: Cases) -> None:
        self._sides, self._earlier, self._today = sides, earlier, today

    @cached_property
    def added(self) -> list[NodeId]:
        """Today's tests that were not there before."""
        old, new = self._sides.old, self._sides.new
        ran = {test.path for test in self._earlier}
        changed = new.files.intersection(self._sides.of_tests) - ran
        written = {t for path in changed for t in set(new.tests(path)) - set(old.tests(path))}
        known = ran | (changed - old.files)
        return [
            test
            for test in self._today
            if test.name and test not in self._earlier
            if test in written or test.path in known
        ]

    def of(self, test: NodeId) -> list[NodeId]:
        """Empty when it is gone, or is still there but not collected."""
        if test in self._today:
            return [] if self._is_shadowed(test) else [test]
        path, name = test.path, test.name
        old, last = self._sides.old.test(test), test.last_name
        namesakes = [new for new in self.added if new.last_name == last]
        if namesakes or not old or name in self._sides.new.definitions(path):
            return [new for new in namesakes if new.name == name] or namesakes
        return [new for new in self.added if self._has_body(new, old)] or self.sharing_its_values(
            test
        )

    def sharing_its_values(self, test: NodeId) -> list[NodeId]:
        """The new and edited tests that together hold most of this one's values and calls."""
        old = self._sides.old.test(test)
        wanted, called = _values_and_calls(old), _called(old)
        shared = {
            other: wanted & now
            for other, (now, gained) in self._rewritten.items()
            if other != test and wanted & gained and (called & now or not called)
        }
        successors: list[NodeId] = []
        missing = set(wanted)
        # One may hold most of it, as after a rename, or several all of it, as after a split.
        for other in sorted(shared, key=lambda other: -len(shared[other])):
            if missing & shared[other] and len(shared[other]) > min(1, len(wanted) - 1):
                successors.append(other)
                missing -= shared[other]
        if successors and len(shared[successors[0]]) >= _KEPT_SHARE * len(wanted):
            return successors[:1] if missing else successors
        return [] if missing else successors

    def replacement(self, test: NodeId) -> NodeId | None:
        """A new test that calls something which this one did."""
        called = _called(self._sides.old.test(test))
        return next((new for new in self.added if called & self._rewritten[new][0]), None)

    def is_still_written(self, test: NodeId) -> bool:
        """Whether its code is still there, under any name, for pytest to pass over."""
        old, new = self._sides.old.test(test), self._sides.new
        path, name = test.path, test.name
        owner = name.rpartition("::")[0]
        if owner and name not in self._sides.old.definitions(path):
            return owner in new.definitions(path)  # Its code is in a base class, which may stay.
        python = filter(paths.is_python, self._sides.change.paths)
        return name in new.definitions(path) or any(
            _is_same_body(node, old)
            for other in python
            for key, nodes in new.definitions(other).items()
            for node in nodes
            if NodeId.of(other, key) not in self._today
        )

    def has_twin(self, test: NodeId) -> bool:
        """Whether a test that still passes has the very same code."""
        old = self._sides.old.test(test)
        passing = [
            other for other, cases in self._today.items() if Outcome.PASSED in cases.values()
        ]
        self._sides.new.tree.fetch([other.path for other in passing])
        return any(self._has_body(other, old) for other in passing)

    def _has_body(self, test: NodeId, old: Test | None) -> bool:
        path, name = test.path, test.name
        nodes = self._sides.new.definitions(path).get(name, [])
        return any(_is_same_body(node, old) for node in nodes[-1:])

    def _is_shadowed(self, test: NodeId) -> bool:
        path, name = test.path, test.name
        was, now = (s.definitions(path).get(name, []) for s in (self._sides.old, self._sides.new))
        return len(now) > len(was) > 0 and syntax.shape(was[-1]) != syntax.shape(now[-1])

    @cached_property
    def _rewritten(self) -> dict[NodeId, tuple[set[object], set[object]]]:
        """For each new test and each test in a changed file: all that it holds, and what is new."""
        found = {}
        changed, added = set(self._sides.of_tests), set(self.added)
        for test, cases in self._today.items():
            if test in added or test.path in changed:
                now = _values_and_calls(self._sides.new.test(test))
                # Values that moved to a data file still show in the names of the cases.
                for case in cases:
                    parts = case.parameters.split("-")
                    now |= {int(part) if part.isdecimal() else part for part in parts if part}
                was = set() if test in added else _values_and_calls(self._sides.old.test(test))
                found[test] = now, now - was
        return found


def _is_same_body(node: object, old: Test | None) -> bool:
    return bool(old and isinstance(node, syntax.Def)) and (
        syntax.shape(getattr(node, "body", None)) == syntax.shape(old and old.node.body)
    )


def _values_and_calls(test: Test | None) -> set[object]:
    """Its values and the functions that it calls, however it is laid out."""
    return (syntax.literals(test.code if test else []) - {None}) | _called(test)


def _called(test: Test | None) -> set[str]:
    code = test.code if test else []
    own = {node.name for node in code if isinstance(node, syntax.Def)}
    called = syntax.calls(code) - own - _PLUMBING
    return {
        name for name in called if not name.startswith("assert") and not hasattr(builtins, name)
    }
