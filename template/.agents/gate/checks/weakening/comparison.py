"""The tests of two trees side by side: which became which, and what is known of how they ran."""

import ast
import re
from collections.abc import Callable
from functools import cached_property

from gate.checks import runs
from gate.checks.weakening import skips, syntax, tool_settings
from gate.checks.weakening.assertions import Assertion
from gate.checks.weakening.outcomes import Outcomes, function_of
from gate.checks.weakening.skips import Skip
from gate.checks.weakening.source import Source
from gate.checks.weakening.suite import Definition, Function, Suite
from gate.checks.weakening.trace import Trace, given_value
from gate.workspace import paths
from gate.workspace.change import Change
from gate.workspace.projects import Project

_IDENTITIES: tuple[Callable[[Function], object], ...] = (
    lambda test: (test.id, test.body),
    lambda test: (test.node.name, test.body),
    lambda test: test.body,
    lambda test: test.id,
)
"""The ways to know a test again, the surest first."""


class Comparison:
    def __init__(self, top: Project, change: Change) -> None:
        self.top, self.change = top, change
        projects = top.checkout.projects(change.after)
        self.before = Outcomes(top, projects, change.before)
        self.after = Outcomes(top, projects, change.after)
        self.failed_in_turn = {
            function_of(case)
            for project in (projects if change.since is not None else [])
            for case in runs.failed_since(project, change.since or 0)
        }
        self.old_suite, self.new_suite = Suite(change.before), Suite(change.after)
        changed = syntax.changed_python(change)
        test_files = [path for path in changed if self._holds_tests(path)]
        self.source = Source(top, change, test_files)
        versions = {p: (change.before.read(p), change.after.read(p)) for p in test_files}
        readable = [path for path, both in versions.items() if all(map(syntax.parse, both))]
        self.has_unreadable = len(readable) < len(test_files)
        self.files = [path for path in readable if not syntax.is_same_code(*versions[path])]
        """The test code that the change rewrote."""
        in_view = self.files + self.untouched_files(self._changed_values())
        self.old = [f for path in in_view for f in self.old_suite.module(path).functions]
        self.new = [f for path in in_view for f in self.new_suite.module(path).functions]
        self.old_tests = [f for f in self.old if self._is_test(f, self.before, self.after)]
        self.new_tests = [f for f in self.new if self._is_test(f, self.after)]
        self.successors = _paired(self.old_tests, self.new_tests)
        self._traces: dict[Function, Trace] = {}
        self._options: dict[str, set[str]] = {}

    def untouched_files(self, names: set[str]) -> list[str]:
        """The test files outside the rewritten ones that hold any of these names."""
        if not names:
            return []
        before, after = self.change.before, self.change.after
        files = [
            path
            for path in sorted((before.files.keys() & after.files.keys()) - set(self.files))
            if paths.is_test_module(path) and self._holds_tests(path)
            if not syntax.is_agents_own(path)
        ]
        after.fetch(files)
        naming = re.compile(rf"\b({'|'.join(map(re.escape, names))})\b".encode())
        files = [path for path in files if naming.search(after.read(path))]
        before.fetch(files)
        return [path for path in files if syntax.is_same_code(before.read(path), after.read(path))]

    def was_red(self, test: Function) -> bool:
        return self.before.knows(test.path) and "failed" in self.before.of(test)

    def was_green(self, test: Function) -> bool:
        return set(self.before.of(test)) == {"passed"}

    @cached_property
    def edited(self) -> list[Function]:
        """The old tests that are gone, or that rest on something that changed."""
        return [
            old
            for old in self.old_tests
            if old not in self.successors or self.successors[old].fingerprint != old.fingerprint
        ]

    @cached_property
    def written(self) -> list[Function]:
        """The tests that are new or do something new. Only they can take over from another."""
        edited = set(self.edited)
        as_before = {
            new
            for old, new in self.successors.items()
            if old not in edited
            or (
                self.trace(new).assertions <= self.trace(old).assertions
                and self.trace(new).steps <= self.trace(old).steps
            )
        }
        return [test for test in self.new_tests if test not in as_before]

    @cached_property
    def idle(self) -> dict[str, Function]:
        """The new functions that pytest passes over and no test calls, by their bodies."""
        in_use = {node for test in self.written for _, node in test.own}
        running = set(self.new_tests)
        return {f.body: f for f in self.new if f not in running and f.node not in in_use}

    @cached_property
    def gained(self) -> set[Assertion]:
        return self._rewritten - {claim for test in self.edited for claim in self.claims(test)}

    def lost(self, old: Function) -> set[Assertion]:
        kept = self.claims(self.successors[old]) if old in self.successors else set()
        return self.claims(old) - kept - self._rewritten

    def trace(self, function: Function) -> Trace:
        if function not in self._traces:
            self._traces[function] = Trace(function, self._helpers[function.module.suite])
        return self._traces[function]

    def claims(self, test: Function) -> set[Assertion]:
        """A test without assertions still claims that its steps raise nothing."""
        trace = self.trace(test)
        return trace.assertions or {Assertion(step, "runs") for step in trace.steps}

    def selecting_words(self, test: Function) -> set[str]:
        """The words by which the standing options and hooks pick the tests to run."""
        folder = self.top.checkout.owner(test.path).name
        if folder not in self._options:
            config = tool_settings.effective(self.change.before, folder, "pytest")
            chosen = [config.values.get(key) for key in ("addopts", "norecursedirs") if config]
            self._options[folder] = syntax.words_of(str([*self.top.settings.pytest_args, *chosen]))
        hooks = syntax.words(node for each in test.module.conftests for node in each.selectors)
        return (self._options[folder] | hooks) - paths.TEST_FOLDERS - {"py", "not", "and", "src"}

    @cached_property
    def _rewritten(self) -> set[Assertion]:
        return {claim for test in self.written for claim in self.claims(test)}

    @cached_property
    def _helpers(self) -> dict[Suite, dict[str, Function]]:
        return {
            suite: {
                f.node.name: f for f in functions if not f.is_named_as_test and "Assert" in f.body
            }
            for suite, functions in ((self.old_suite, self.old), (self.new_suite, self.new))
        }

    def _changed_values(self) -> set[str]:
        """The constants and plain fixtures with a new value, which other files may use."""

        def held(suite: Suite, path: str) -> dict[str, str]:
            module = suite.module(path)
            return {
                name: ast.unparse(value)
                for name, node in module.bindings.items()
                if (value := given_value(Definition(module, node)))
            }

        both = ((held(self.old_suite, path), held(self.new_suite, path)) for path in self.files)
        return {name for old, new in both for name in old if new.get(name, old[name]) != old[name]}

    def _holds_tests(self, path: str) -> bool:
        if paths.is_test_code(path) and not syntax.is_test_data(path):
            return True
        # A project may name its test files otherwise. A file with only doctests is source.
        was_run = path in self.before.files or path in self.after.files
        return was_run and b"def test" in self.change.before.read(path) + self.change.after.read(
            path
        )

    def _is_test(self, function: Function, *witnesses: Outcomes) -> bool:
        if function.node in function.module.hidden and not function.is_inherited:
            return False
        for outcomes in witnesses:
            if function.id in outcomes.cases or outcomes.heirs(function):
                return True
        has_other_name = "does not collect" in function.why_uncollected
        return not function.why_uncollected or (
            has_other_name and any(function.path in outcomes.files for outcomes in witnesses)
        )


def is_switched_off(test: Function) -> bool:
    return not skips.of_test(test).isdisjoint({Skip("skip", ""), Skip("xfail", "")})


def _paired(old: list[Function], new: list[Function]) -> dict[Function, Function]:
    pairs: dict[Function, Function] = {}
    for identity in _IDENTITIES:
        taken = set(pairs.values())
        free: dict[object, list[Function]] = {}
        for test in reversed(new):
            if test not in taken:
                free.setdefault(identity(test), []).append(test)
        for test in old:
            if test not in pairs and free.get(identity(test)):
                pairs[test] = free[identity(test)].pop()
    return pairs
