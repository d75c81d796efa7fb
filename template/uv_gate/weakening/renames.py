"""Follow an earlier test through a rename, a move, a split or a merge to today's tests.

Those tests are its *successors*. A test's *traits* are its literal values and the names of the
functions that it calls, which mostly survive when it is laid out anew.
"""

import ast
import builtins
from collections.abc import Iterable
from functools import cached_property

from uv_gate.base import paths
from uv_gate.base.node_id import NodeId
from uv_gate.git.change import Tree
from uv_gate.source import syntax
from uv_gate.source.written_tests import Test
from uv_gate.weakening.changed_files import ChangedFiles
from uv_gate.weakening.outcomes import OutcomesByTest

_KEPT_SHARE = 0.7
"""So many of a test's traits must turn up in one other test for it to count as renamed."""
_PLUMBING = {"parametrize", "param", "fixture", "approx", "raises", "fail", "skip", "skipif", ""}
_NOT_UNDER_TEST = _PLUMBING | set(dir(builtins))


class Renames:
    def __init__(self, files: ChangedFiles, earlier: OutcomesByTest, today: OutcomesByTest) -> None:
        self._files = files
        self._old = files.old
        self._new = files.new
        self._earlier = earlier
        self._today = today

    @cached_property
    def new_tests(self) -> list[NodeId]:
        """These are today's tests that were not there before, under that name."""
        rerun_files = {test.path for test in self._earlier}
        other_files = self._new.files.intersection(self._files.of_tests) - rerun_files
        added = {test for path in other_files for test in self._new.tests(path)}
        added -= {test for path in other_files for test in self._old.tests(path)}
        # Only a run shows inherited tests, so they count where the earlier ones are known.
        known_files = rerun_files | (other_files - self._old.files)
        added |= {test for test in self._today if test.name and test.path in known_files}
        return sorted((added & self._today.keys()) - self._earlier.keys())

    def successors(self, test: NodeId) -> list[NodeId]:
        """The list is empty if the test is gone, or is still written but no longer collected."""
        return self._sure_successors(test) or self._remnants(test)

    def has_only_remnants(self, test: NodeId) -> bool:
        """Say whether its successors may just as well be new tests that resemble a part of it."""
        return not self._sure_successors(test) and bool(self._remnants(test))

    def _sure_successors(self, test: NodeId) -> list[NodeId]:
        if test in self._today:
            return [] if self._is_shadowed(test) else [test]
        if namesakes := [new for new in self.new_tests if new.last_name == test.last_name]:
            return [new for new in namesakes if new.name == test.name] or namesakes
        old = self._old.test(test)
        if not old or test.name in self._new.definitions(test.path):
            return []
        same_body = [new for new in self.new_tests if self._has_the_body_of(old, new)]
        return same_body or self._heirs_of_its_traits(old)

    def is_replaced(self, test: NodeId) -> bool:
        """Say whether a new test that is not its successor calls something that this one called."""
        called = self._called_by(self._old.test(test))
        others = self._newly_written.keys() - self.successors(test)
        return any(called & self._called_by(self._newly_written[other]) for other in others)

    def is_still_written(self, test: NodeId) -> bool:
        """Say whether the test's code is still there, under any name, for pytest to pass over."""
        written_today = self._new.definitions(test.path)
        if test.name in written_today:
            return True
        owner = test.name.rpartition("::")[0]
        if owner and test.name not in self._old.definitions(test.path):
            return owner in written_today  # The code is in a base class, which may well stay.
        written = {
            NodeId.of(path, name)
            for path in filter(paths.is_python, self._files.change.paths)
            for name in self._new.definitions(path)
        }
        old = self._old.test(test)
        uncollected = written - self._today.keys()
        return old is not None and any(self._has_the_body_of(old, each) for each in uncollected)

    def _has_the_body_of(self, old: Test, candidate: NodeId) -> bool:
        nodes = self._new.definitions(candidate.path).get(candidate.name, [])
        bodies = [syntax.shape(getattr(node, "body", None)) for node in nodes]
        return syntax.shape(old.node.body) in bodies

    def _is_shadowed(self, test: NodeId) -> bool:
        """Say whether a second, different function of the same name now hides the test."""
        old = self._old.definitions(test.path).get(test.name, [])
        new = self._new.definitions(test.path).get(test.name, [])
        return len(new) > len(old) > 0 and syntax.shape(old[-1]) != syntax.shape(new[-1])

    def _heirs_of_its_traits(self, old: Test) -> list[NodeId]:
        """Return one test that has most of its traits, or several that have all of them."""
        traits, called = self._traits(old), self._called_by(old)
        shared: dict[NodeId, set[object]] = {}
        for other, gained in self._gained_traits.items():
            common = traits & self._traits(self._new.test(other))
            calls_the_same = not called or called & common
            if traits & gained and calls_the_same and len(common) >= min(2, len(traits)):
                shared[other] = common
        heirs = []
        missing = set(traits)
        for other in sorted(shared, key=lambda other: len(shared[other]), reverse=True):
            if missing & shared[other]:
                heirs.append(other)
                missing -= shared[other]
        if not missing:
            return heirs
        return [best for best in heirs[:1] if len(shared[best]) >= _KEPT_SHARE * len(traits)]

    def _remnants(self, test: NodeId) -> list[NodeId]:
        """Return the new tests that are what is left of this one: they have nothing that it lacked.

        However much a renamed test has lost, it is then judged as it would be under its old name.
        """
        old = self._old.test(test)
        if not old or self.is_still_written(test):
            return []
        had = self._names_and_values(old)
        return [
            name
            for name, new in self._newly_written.items()
            if self._called_by(new) and self._names_and_values(new) <= had
        ]

    @cached_property
    def _newly_written(self) -> dict[NodeId, Test]:
        """These are the new tests, without those that were only moved or renamed."""
        gone = self._earlier.keys() - self._today.keys()
        bodies = {syntax.shape(old.node.body) for name in gone if (old := self._old.test(name))}
        return {
            name: new
            for name in self.new_tests
            if (new := self._new.test(name)) and syntax.shape(new.node.body) not in bodies
        }

    @cached_property
    def _gained_traits(self) -> dict[NodeId, set[object]]:
        """This gives each new or edited test the traits that it did not have before."""
        changed_files = set(self._files.of_tests)
        gained = {
            test: self._traits(self._new.test(test)) - self._traits(self._old.test(test))
            for test in self._today
            if test.path in changed_files
        }
        return gained | {test: self._traits(self._new.test(test)) for test in self.new_tests}

    def _traits(self, test: Test | None) -> set[object]:
        if not test:
            return set()
        return (syntax.literals(test.code) - {None}) | self._called_by(test)

    def _called_by(self, test: Test | None) -> set[str]:
        """Return the names that the test calls, without its own helpers and its assertions."""
        if not test:
            return set()
        called = syntax.calls(test.code) - test.functions - _NOT_UNDER_TEST
        return self._alike_if_renamed(name for name in called if not name.startswith("assert"))

    def _names_and_values(self, test: Test) -> set[object]:
        body = test.node.body
        return syntax.literals(body) | self._alike_if_renamed(syntax.names(body))

    def _alike_if_renamed(self, names: Iterable[str]) -> set[str]:
        """A test is often renamed along with its function, whose two names must then match."""
        return {self._stand_ins.get(name, name) for name in names}

    @cached_property
    def _stand_ins(self) -> dict[str, str]:
        """Give one name to all that a source file has gained or lost, so old and new are equal."""
        before, after = self._files.change.sides
        old = _files_by_defined_name(before, self._files.source_code)
        new = _files_by_defined_name(after, self._files.source_code)
        file_of = old | new
        return {name: f"<renamed in {file_of[name]}>" for name in old.keys() ^ new.keys()}


def _files_by_defined_name(tree: Tree, files: list[str]) -> dict[str, str]:
    return {
        statement.name: path
        for path in files
        for statement in syntax.statements_of(tree.read(path))
        if isinstance(statement, syntax.Def | ast.ClassDef)
    }
