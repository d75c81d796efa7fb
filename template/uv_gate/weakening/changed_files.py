"""Sort the changed files into those that belong to the tests, and those that they test."""

import posixpath
from functools import cached_property

from uv_gate.base import paths
from uv_gate.base.node_id import NodeId
from uv_gate.git.change import Change
from uv_gate.project.checkout import Project
from uv_gate.source import syntax
from uv_gate.source.written_tests import Suite
from uv_gate.testrun import history

_DATA_FOLDERS = {
    "testdata",
    "test_data",
    "__snapshots__",
    "snapshots",
    "golden",
    "goldens",
    "cassettes",
}
_SIGNS_OF_TEST_DATA = ("expect", "golden", "fixture", "snap", "test", ".out")


class ChangedFiles:
    """`old` and `new` are the tests as they were written before the change, and after it."""

    def __init__(self, top: Project, change: Change) -> None:
        self.top = top
        self.change = change
        test_modules = _collected_modules(top, change) | _unittest_modules(change)
        self.old = Suite(change.before, test_modules)
        self.new = Suite(change.after, test_modules)
        changed = [path for path in change.paths if not syntax.is_agents_own(path)]
        self.of_tests = list(filter(self._belongs_to_the_tests, changed))
        self.of_source = sorted(set(changed).difference(self.of_tests))

    @cached_property
    def source_code(self) -> list[str]:
        """These are the Python files outside the tests that changed in more than their comments."""
        before, after = self.change.before, self.change.after
        return [
            path
            for path in filter(paths.is_python, self.of_source)
            if not syntax.is_same_code(before.read(path), after.read(path))
        ]

    def is_edited(self, test: NodeId, successor: NodeId) -> bool:
        """Say whether today's test, or any code that it names, differs from the earlier test."""
        old, new = self.old.test(test), self.new.test(successor)
        return not old or not new or syntax.shape(old.code) != syntax.shape(new.code)

    def _belongs_to_the_tests(self, path: str) -> bool:
        if paths.is_test_code(path) or path in self.old.files:
            return True
        if paths.is_python(path):
            return path in self.new.files
        *folders, name = path.split("/")
        if name in paths.TOOL_CONFIGS or path not in self.old.tree.files:
            return False
        return not _DATA_FOLDERS.isdisjoint(folders) or self._is_data_of_the_tests_alone(path)

    def _is_data_of_the_tests_alone(self, path: str) -> bool:
        """A file elsewhere belongs to the tests if they name it and the source does not."""
        name = posixpath.basename(path)
        # Where no code changed, a file such as a schema may be the very thing that is tested.
        has_code_changed = any(map(paths.is_python, self.change.paths))
        if not has_code_changed and not any(sign in path.lower() for sign in _SIGNS_OF_TEST_DATA):
            return False
        if name.endswith((".md", ".rst")) or not self.old.mentioning([name]):
            return False
        tree = self.new.tree
        source = list(filter(paths.is_python, tree.files.keys() - self.new.files))
        tree.fetch(source)
        return not any(name.encode(errors="replace") in tree.read(each) for each in source)


def _collected_modules(top: Project, change: Change) -> set[str]:
    """Return the files in which pytest has found tests, whatever the project calls them."""
    modules = set()
    for project in top.checkout.projects:
        for tree in change.sides:
            if run := history.recorded(project, tree):
                modules |= {case.path for case in filter(_is_a_test_function, run.outcomes)}
    return modules


def _is_a_test_function(case: NodeId) -> bool:
    """A doctest has a dotted name, and the module that holds it is source."""
    return case.last_name.startswith("test") and "." not in case.last_name


def _unittest_modules(change: Change) -> set[str]:
    """Return the changed test files that are named as unittest has it, such as `testsums.py`."""
    return {
        path
        for path in syntax.changed_python(change)
        if posixpath.basename(path).startswith("test") and b"def test" in change.before.read(path)
    }
