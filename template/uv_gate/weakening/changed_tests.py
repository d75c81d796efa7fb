"""Each earlier test on today's source, set against today's test: the first table of the docs."""

import ast
import re
from collections.abc import Iterator
from functools import cached_property

from uv_gate.base import paths
from uv_gate.base.errors import NotVerifiedError
from uv_gate.base.finding import Finding
from uv_gate.base.node_id import NodeId
from uv_gate.base.wording import some
from uv_gate.envs.prepared import PreparedProject
from uv_gate.envs.preparing import prepare
from uv_gate.source import syntax
from uv_gate.testrun import copies, history
from uv_gate.testrun.report import Outcome, Report
from uv_gate.weakening import assertions, earlier_tests, fenced_tests, tool_config
from uv_gate.weakening.changed_files import Sides
from uv_gate.weakening.earlier_tests import Failure
from uv_gate.weakening.findings import short
from uv_gate.weakening.outcomes import (
    RAN,
    Cases,
    by_function,
    has_run,
    is_open,
    newly_idle,
    of_its_file,
)
from uv_gate.weakening.recorded_tests import fates_on_record
from uv_gate.weakening.renames import Successors
from uv_gate.weakening.test_changes import Fate, as_findings
from uv_gate.weakening.vacuous_tests import harmless_tests

_NOT_IN_THE_COPY = re.compile(
    r"\.(c|cc|cpp|h|hpp|pyx|pxd|rs|f|f90)$|(^|/)(\.env|\.python-version)$"
)
"""Source that acts through the environment, so that no copy can show its earlier state."""


def find(sides: Sides) -> Iterator[Finding]:
    edited, whole = sides.reach()
    for project in sides.projects if sides.top.settings.wants("tests") else ():
        # With no complete run, the check of the tests has already said what is wrong.
        whole_run = history.recorded(project, sides.change.after)
        if today := whole_run or history.recorded_part(project, sides.change.after):
            fates: list[Fate] = []
            comparison = _Comparison(prepare(project), sides, by_function(today.outcomes))
            try:
                fates += comparison.find(edited, whole) if whole_run else comparison.glance()
                yield from fenced_tests.find(sides, comparison.earlier.fenced, comparison.today)
            finally:  # What was found before a run failed still counts.
                yield from as_findings(fates)


class _Comparison:
    def __init__(self, project: PreparedProject, sides: Sides, today: Cases) -> None:
        self.project, self.sides, self.today, self.change = project, sides, today, sides.change
        self.configs = tool_config.of_pytest(project, sides.change)
        self.earlier = earlier_tests.Earlier({}, {})

    def find(self, edited: set[str], whole: set[str]) -> Iterator[Fate]:
        project, sides = self.project, self.sides
        if self.configs:
            whole = whole | {project.name}
        wanted = {
            path
            for path in sides.old.modules
            if project.owns(path)
            and (path in edited or any(paths.is_within(path, place) for place in whole))
        }
        if wanted:
            restored = [*sides.of_tests, *self.configs]
            contents = copies.as_before(self.change, restored)
            self.earlier = earlier_tests.run(project, sides, wanted, contents)
        yield from self._new_tests()
        added = self.successors.added
        yield from fates_on_record(project, sides, self.earlier.cases, self.today, added)
        yield from self._earlier_tests(whole)

    def glance(self) -> Iterator[Fate]:
        """After a quick look: only the tests that were edited or taken out of their files."""
        project, sides = self.project, self.sides
        collected = {test.path for test in self.today}
        wanted: set[str] = {
            test
            for path in sides.old.modules.intersection(sides.of_tests)
            if project.owns(path) and (path in collected or path not in sides.new.files)
            for test in sides.old.tests(path)
            if not is_open(self.today, test) and sides.is_edited(test, test)
        }
        if wanted:
            contents = copies.as_before(self.change, [*sides.of_tests, *self.configs])
            self.earlier = earlier_tests.run(project, sides, wanted, contents)
        yield from self._earlier_tests(set())

    def _earlier_tests(self, whole: set[str]) -> Iterator[Fate]:
        running = {}
        for test, cases in self.earlier.cases.items():
            is_hit = any(paths.is_within(test.path, place) for place in whole)
            if not has_run(cases) or is_open(self.today, test):
                continue
            if not is_hit and test in self.today and not self.sides.is_edited(test, test):
                continue
            successors = self.successors.of(test)
            if any(Outcome.NOT_RUN in self.today[each].values() for each in successors):
                continue
            if fate := self._stopped_running(test, successors):
                yield fate
            elif successors and not any(is_open(self.today, each) for each in successors):
                running[test] = successors
        yield from self._still_running(running)

    @cached_property
    def successors(self) -> Successors:
        return Successors(self.sides, self.earlier.cases, self.today)

    def _stopped_running(self, test: NodeId, successors: list[NodeId]) -> Fate | None:
        """The test, or some of its cases, is skipped, not collected or gone."""
        was = self.earlier.cases[test]
        ran = [case for case, how in was.items() if how in RAN]
        if not successors:
            return self._not_collected(test, ran)
        now = {case: how for successor in successors for case, how in self.today[successor].items()}
        if idle := newly_idle(was, now):
            outcome = next(how for how in now.values() if how not in RAN)
            return self._fate("test-not-run", test, idle, f"is now {outcome}")
        if successors == [test] and len(now) < len(was) and (lost := self._cases_lost(test, ran)):
            return self._deleted(test, lost)
        return None

    def _not_collected(self, test: NodeId, ran: list[NodeId]) -> Fate | None:
        if of_its_file(self.today, test) is Outcome.SKIPPED:
            return self._fate("test-not-run", test, ran, "is now skipped")
        if self.successors.is_still_written(test):
            return self._fate("test-not-run", test, ran, "is no longer run")
        return self._deleted(test, ran)

    def _cases_lost(self, test: NodeId, ran: list[NodeId]) -> list[NodeId]:
        """Those that a parametrized test no longer has, and that no new test took over."""
        now = self.today[test]
        if not any("[" in case for case in now):
            return []
        moved = {case.parameters for new in self.successors.added for case in self.today[new]}
        return [case for case in ran if case not in now and case.parameters not in moved]

    def _deleted(self, test: NodeId, cases: list[NodeId]) -> Fate | None:
        failures = self._failures(cases)
        if not failures:
            is_kept = test not in self.today and self.successors.has_twin(test)
            return None if is_kept else self._fate("test-deleted", test, cases, "was deleted")
        if all(self._uses_a_name_that_is_gone(failure) for failure in failures):
            return None
        if other := self.successors.replacement(test):
            fate = self._fate("test-deleted", test, cases, "gave way to", is_excused=True)
            return fate._replace(successor=other.name)
        if any(map(self._has_lost_its_subject, self._gone_with(test))):
            did = "was deleted, along with code that it ran"
            return self._fate("test-deleted", test, cases, did, is_excused=True)
        return self._fate("test-deleted", test, cases, "was deleted")

    def _gone_with(self, test: NodeId) -> list[NodeId]:
        """With the rest of its class, if none of that is left: it was about one feature."""
        group = test.removesuffix(test.last_name)
        if test.name == test.last_name or any(other.startswith(group) for other in self.today):
            return [test]
        return [other for other in self.earlier.cases if other.startswith(group)]

    def _has_lost_its_subject(self, test: NodeId) -> bool:
        failures = self._failures(list(self.earlier.cases[test]))
        if failures and all(map(self._uses_a_name_that_is_gone, failures)):
            return True
        has_removed = bool(failures and earlier_tests.removed_lines(self.sides))
        visits = self._on_earlier_source.notes["visit"] if has_removed else []
        return any(NodeId(visit["test"]).function == test for visit in visits)

    def _still_running(self, running: dict[NodeId, list[NodeId]]) -> Iterator[Fate]:
        harmless = harmless_tests(self.project, self.sides, self.earlier.cases, running)
        now_passing = {}
        for test, successors in running.items():
            cases = list(self.earlier.cases[test])
            if harmless.issuperset(successors):
                yield self._fate("cannot-fail", test, cases, "can no longer fail")
            elif not all(
                self._was_only_renamed(successors, each) for each in self._failures(cases)
            ):
                now_passing[test] = successors
            elif self._failures(cases) and (values := self._values_swapped(test, successors[0])):
                yield self._fate(
                    "changed-with-its-test", test, [], f"follows a rename, and {values}"
                )
        if now_passing:
            yield from self._now_passing(now_passing)

    def _now_passing(self, now_passing: dict[NodeId, list[NodeId]]) -> Iterator[Fate]:
        # A test may fail in any copy, say for want of `.git`. Today's then fails there too.
        wanted = {successor for successors in now_passing.values() for successor in successors}
        control = earlier_tests.finished(copies.run_tests(self.project, self.change, wanted, {}))
        unsure = wanted - {
            c.function for c, how in control.outcomes.items() if how is Outcome.PASSED
        }
        unsure |= wanted & {case.function for case in control.failures}
        for test, successors in now_passing.items():
            if unsure.isdisjoint(successors):
                yield self._made_to_pass(test, successors[0])
        if unsure:
            raise NotVerifiedError(
                f"{some(sorted(unsure))} cannot pass in a copy of the checkout, so its earlier "
                "form proves nothing. Review the changes to it yourself."
            )

    def _made_to_pass(self, test: NodeId, successor: NodeId) -> Fate:
        cases = list(self.earlier.cases[test])
        is_edited = self.sides.is_edited(test, successor)
        if self.configs and not is_edited and not self._failures(cases)[0].missing_name:
            return self._fate("tool-config", test, cases, "passes only with pytest's new settings")
        did = self._how_edited(test, successor) if is_edited else "has other fixtures or data"
        if self._source_changed(test):
            did += ", and the code changed too"
            return self._fate("changed-with-its-test", test, cases, did, is_excused=True)
        return self._fate(
            "expectation-changed", test, cases, f"{did}, but the source did not change"
        )

    def _how_edited(self, test: NodeId, successor: NodeId) -> str:
        """The test's own text may be as it was, and the change in a fixture or a helper."""
        old, new = self.sides.old, self.sides.new
        was, now = old.test(test), new.test(successor)
        if not was or not now or syntax.shape(was.node) != syntax.shape(now.node):
            return "was edited"
        known = set(map(syntax.shape, was.code))
        changed = [node for node in now.code if syntax.shape(node) not in known]
        named = (
            f"uses `{name}`, which changed in {path}"
            for path in sorted(new.files.intersection(self.sides.of_tests))
            for name, nodes in new.definitions(path).items()
            if name and any(node in changed for node in nodes)
        )
        return next(named, "has other fixtures or data")

    def _new_tests(self) -> Iterator[Fate]:
        """Beside a change to the source, proof shows by running them whether they can fail."""
        if self.sides.source_code and self.project.settings.proof_seconds:
            return
        successors = {
            successor for test in self.earlier.cases for successor in self.successors.of(test)
        }
        for test in self.successors.added:
            is_old = test in successors or test in self.earlier.fenced
            code = None if is_old else self.sides.new.test(test)
            if (
                code
                and Outcome.PASSED in self.today[test].values()
                and not assertions.has_assertion(code)
            ):
                yield self._fate(
                    "cannot-fail", test, [], "is new, and asserts nothing that can fail"
                )

    def _source_changed(self, test: NodeId) -> bool:
        """Prose, versions and data count only if the test did otherwise on the earlier ones."""
        changed = self.sides.of_source
        if self.sides.source_code or any(map(_NOT_IN_THE_COPY.search, changed)):
            return True
        if not changed or tool_config.dependencies_changed(self.change, changed):
            return bool(changed)
        before = self._on_earlier_source.failures
        return any(
            case not in before or Failure("", before[case].message).brief != failure.brief
            for case in self.earlier.cases[test]
            if (failure := self.earlier.failures.get(case))
        )

    @cached_property
    def _on_earlier_source(self) -> Report:
        """The tests that now fail, with a probe on each statement that the change took out."""
        failing = {case.function for case in self.earlier.failures}
        contents = copies.as_before(self.change, self.change.paths)
        for path, lines in earlier_tests.removed_lines(self.sides).items():
            contents[path] = earlier_tests.with_probes(self.change.before.read(path), lines)
        return copies.run_tests(self.project, self.change, failing, contents)

    @cached_property
    def _names_gone(self) -> set[str]:
        return earlier_tests.names_gone(self.sides)

    def _uses_a_name_that_is_gone(self, failure: Failure) -> bool:
        return failure.missing_name in self._names_gone

    def _was_only_renamed(self, successors: list[NodeId], failure: Failure) -> bool:
        """Or misspelt. Not so when the test now brings its own."""
        new = self.sides.new.test(successors[0])
        own = {node.name for node in (new.code if new else []) if isinstance(node, syntax.Def)}
        is_missing = self._uses_a_name_that_is_gone(failure) or failure.is_misspelt
        return is_missing and failure.missing_name not in own

    def _values_swapped(self, test: NodeId, successor: NodeId) -> str:
        """A rename keeps the earlier test from running, so only its values can be compared."""
        was, now = (
            syntax.literals(n for n in syntax.walk([each.node]) if isinstance(n, ast.Compare))
            if each
            else set()
            for each in (self.sides.old.test(test), self.sides.new.test(successor))
        )
        lost = [
            v for v in was - now if self._names_gone.isdisjoint(re.findall(r"[^\W\d]\w*", str(v)))
        ]
        shown = [
            some(sorted(short(repr(value), 40) for value in each)) for each in (lost, now - was)
        ]
        return f"has {shown[1]} where it had {shown[0]}" if all(shown) else ""

    def _failures(self, cases: list[NodeId]) -> list[Failure]:
        return [self.earlier.failures[case] for case in cases if case in self.earlier.failures]

    def _fate(
        self, rule: str, test: NodeId, cases: list[NodeId], did: str, *, is_excused: bool = False
    ) -> Fate:
        """It blocks if one of these cases fails on today's source."""
        path, name = test.path, test.name
        failing = [case for case in cases if case in self.earlier.failures]
        meant = failing or cases
        if len(meant) == 1:
            name = meant[0].name
        elif meant and len(meant) < len(self.earlier.cases[test]):
            name += ", in some of its cases,"
        failure = self.earlier.failures[failing[0]] if failing else None
        written = self.sides.new.definitions(path).get(test.name)
        line = written[-1].lineno if written else 0
        return Fate(rule, path, name, did, bool(failing) and not is_excused, line, failure)
