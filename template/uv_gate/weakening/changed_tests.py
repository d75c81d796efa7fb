"""Run each affected test as it was, on today's source, and compare it with today's test.

If the earlier test fails and today's does not, the change has hidden a failure. That blocks,
unless a change to the source may explain it. Whatever else is lost brings a notice.
"""

import ast
from collections.abc import Iterable, Iterator

from uv_gate.base.errors import NotVerifiedError
from uv_gate.base.finding import Finding, Severity
from uv_gate.base.node_id import NodeId
from uv_gate.base.wording import some
from uv_gate.envs.prepared import PreparedProject
from uv_gate.envs.preparing import prepare
from uv_gate.source import diff, syntax
from uv_gate.source.written_tests import Test
from uv_gate.testrun import copies, history
from uv_gate.testrun.report import Outcome
from uv_gate.weakening import (
    affected_tests,
    config_changes,
    earlier_tests,
    recorded_tests,
    vacuous_tests,
)
from uv_gate.weakening.changed_files import ChangedFiles
from uv_gate.weakening.failures import Failure
from uv_gate.weakening.findings import NAME, short
from uv_gate.weakening.outcomes import (
    OutcomesByTest,
    by_test,
    cases_that_ran,
    collection_outcome,
    is_unsettled,
    newly_skipped,
)
from uv_gate.weakening.renames import Renames
from uv_gate.weakening.source_changes import SourceChanges
from uv_gate.weakening.test_changes import TestChange, as_findings


def find_weakened_tests(files: ChangedFiles) -> Iterator[Finding]:
    if not files.top.settings.wants("tests"):
        return
    for project in files.top.checkout.projects:
        # With no run at all, the check of the tests has already said what is wrong.
        if run := history.recorded(project, files.change.after):
            yield from _compare(prepare(project), files, by_test(run.outcomes), is_quick=False)
        elif run := history.recorded_part(project, files.change.after):
            yield from _compare(prepare(project), files, by_test(run.outcomes), is_quick=True)


def _compare(
    project: PreparedProject, files: ChangedFiles, today: OutcomesByTest, *, is_quick: bool
) -> Iterator[Finding]:
    comparison = _Comparison(project, files, today, is_quick=is_quick)
    yield from comparison.not_compared()
    changes: list[TestChange] = []
    try:
        if not is_quick:
            earlier = comparison.earlier.outcomes
            changes += recorded_tests.no_longer_run(project, files, earlier, today)
        changes += comparison.changes()
    finally:  # What was found before a run failed still counts.
        yield from as_findings(changes)


class _Comparison:
    """Making a comparison runs the earlier tests of one project."""

    def __init__(
        self,
        project: PreparedProject,
        files: ChangedFiles,
        today: OutcomesByTest,
        *,
        is_quick: bool,
    ) -> None:
        self.project = project
        self.files = files
        self.today = today
        self.configs = config_changes.changed_pytest_configs(project, files.change)
        if is_quick:
            self.affected = affected_tests.for_a_quick_look(project, files, today)
        else:
            self.affected = affected_tests.for_a_full_check(project, files, self.configs)
        self.earlier = earlier_tests.run(project, files, self.affected.to_run, self.configs)
        self.renames = Renames(files, self.earlier.outcomes, today)
        self.source = SourceChanges(project, files, self.earlier)

    def not_compared(self) -> Iterator[Finding]:
        """Name the earlier tests that the fence stopped, since they show nothing."""
        by_target: dict[str, list[str]] = {}
        for test, target in sorted(self.earlier.fenced.items()):
            if self._is_affected(test):
                by_target.setdefault(target, []).append(test.last_name)
        for target, names in by_target.items():
            entry = f"earlier tests that reach for {target}: {some(names, most=2)}"
            yield Finding.remark(NAME, Severity.NOT_CHECKED, entry)

    def changes(self) -> Iterator[TestChange]:
        still_running = {}
        for test, cases in self.earlier.outcomes.items():
            if not cases_that_ran(cases) or not self._is_affected(test):
                continue
            successors = self.renames.successors(test)
            if any(is_unsettled(self.today, each) for each in (test, *successors)):
                continue
            if not successors:
                yield from self._not_collected(test)
            elif lost := list(self._lost_cases(test, successors)):
                yield from lost
            else:
                still_running[test] = successors
        yield from self._still_running(still_running)

    def _is_affected(self, test: NodeId) -> bool:
        if test.path in self.affected.whole_files or test not in self.today:
            return True
        return self.files.is_edited(test, test)

    def _not_collected(self, test: NodeId) -> Iterator[TestChange]:
        cases = cases_that_ran(self.earlier.outcomes[test])
        if collection_outcome(self.today, test) is Outcome.SKIPPED:
            yield self._change("test-not-run", test, cases, "is now skipped")
        elif self.renames.is_still_written(test):
            yield self._change("test-not-run", test, cases, "is no longer run")
        else:
            yield from self._deleted(test, cases)

    def _lost_cases(self, test: NodeId, successors: list[NodeId]) -> Iterator[TestChange]:
        """The test is still collected, but some or all of its cases may be skipped or gone."""
        before = self.earlier.outcomes[test]
        after = {case: how for each in successors for case, how in self.today[each].items()}
        if skipped := newly_skipped(before, after):
            outcome = after[min(after.keys() - cases_that_ran(after))]
            yield self._change("test-not-run", test, skipped, f"is now {outcome}")
            return
        is_parametrized = any("[" in case.name for case in after)
        if len(successors) == 1 and is_parametrized and len(after) < len(before):
            # A new test may have taken some of the cases over.
            moved = {case.parameters for new in self.renames.new_tests for case in self.today[new]}
            missing = cases_that_ran(before) - after.keys()
            if deleted := {case for case in missing if case.parameters not in moved}:
                yield from self._deleted(test, deleted)

    def _deleted(self, test: NodeId, cases: set[NodeId]) -> Iterator[TestChange]:
        failures = self.earlier.failures_of(cases).values()
        if not failures:
            yield self._change("test-deleted", test, cases, "was deleted")
        elif all(map(self.source.is_about_a_removed_name, failures)):
            # A feature may go together with its test, but a renamed function is still there.
            former_names = diff.of(self.files.change).former_names
            if any(failure.missing_name in former_names for failure in failures):
                what = "was deleted, though the function that it tested was only renamed"
                yield self._change("test-deleted", test, cases, what, may_block=False)
        elif self.renames.is_replaced(test):
            what = "was replaced by a new test"
            yield self._change("test-deleted", test, cases, what, may_block=False)
        elif any(map(self.source.removed_the_subject_of, self._deleted_together_with(test))):
            what = "was deleted, along with code that it ran"
            yield self._change("test-deleted", test, cases, what, may_block=False)
        else:
            yield self._change("test-deleted", test, cases, "was deleted")

    def _deleted_together_with(self, test: NodeId) -> list[NodeId]:
        """If the test's whole class is gone, return all of its tests: they were about one thing."""
        prefix = test.removesuffix(test.last_name)
        if test.is_method and not any(other.startswith(prefix) for other in self.today):
            return [other for other in self.earlier.outcomes if other.startswith(prefix)]
        return [test]

    def _still_running(self, successors_of: dict[NodeId, list[NodeId]]) -> Iterator[TestChange]:
        vacuous = vacuous_tests.among(self.project, self.files, self.earlier, successors_of)
        made_to_pass = {}
        for test, successors in successors_of.items():
            failures = self.earlier.failures_of_test(test)
            if vacuous.issuperset(successors):
                cases = self.earlier.outcomes[test]
                yield self._change("cannot-fail", test, cases, "can no longer fail")
            elif not all(self._only_follows_a_rename(successors[0], each) for each in failures):
                made_to_pass[test] = successors
            elif self.renames.has_only_remnants(test):
                what = f"was deleted, and {successors[0].name} has only a part of it"
                yield self._change("test-deleted", test, [], what)
            elif failures:
                yield from self._values_lost_in_a_rename(test, successors[0])
        if made_to_pass:
            yield from self._made_to_pass(made_to_pass)

    def _only_follows_a_rename(self, successor: NodeId, failure: Failure) -> bool:
        """A mended spelling counts too, but not a name that the test now defines for itself."""
        new = self.files.new.test(successor)
        if new and failure.missing_name in new.functions:
            return False
        return self.source.is_about_a_removed_name(failure) or failure.is_misspelt

    def _values_lost_in_a_rename(self, test: NodeId, successor: NodeId) -> Iterator[TestChange]:
        """A rename keeps the earlier test from running, so only its values can be compared."""
        old = _compared_values(self.files.old.test(test))
        new = _compared_values(self.files.new.test(successor))
        lost = {value for value in old - new if not self._holds_a_removed_name(value)}
        if lost and new - old:
            what = f"follows a rename, and has {_listed(new - old)} where it had {_listed(lost)}"
            yield self._change("changed-with-its-test", test, [], what)

    def _holds_a_removed_name(self, value: object) -> bool:
        words = syntax.words(str(value).encode(errors="replace"))
        return any(map(str.isidentifier, self.source.removed_names.intersection(words)))

    def _made_to_pass(self, successors_of: dict[NodeId, list[NodeId]]) -> Iterator[TestChange]:
        # A test may fail in any copy, say for want of `.git`. Today's test then fails there too.
        wanted = {each for successors in successors_of.values() for each in successors}
        control = copies.run_tests(self.project, self.files.change, wanted, {})
        earlier_tests.require_finished(control)
        passing = {case.function for case in cases_that_ran(control.outcomes)}
        passing -= {case.function for case in control.failures}
        for test, successors in successors_of.items():
            if passing.issuperset(successors):
                yield self._edited_to_pass(test, successors[0])
        if unsure := wanted - passing:
            raise NotVerifiedError(
                f"{some(sorted(unsure))} cannot pass in a copy of the checkout, so its earlier "
                "form proves nothing. Review the changes to it yourself."
            )

    def _edited_to_pass(self, test: NodeId, successor: NodeId) -> TestChange:
        cases = self.earlier.outcomes[test]
        if self.files.is_edited(test, successor):
            what = self._how_it_was_edited(test, successor)
        elif self.configs and not self.earlier.failures_of_test(test)[0].missing_name:
            what = "passes only with pytest's new settings"
            return self._change("tool-config", test, cases, what)
        else:
            what = "has other fixtures or data"
        if self.source.may_have_broken(test):
            what += ", and the code changed too"
            return self._change("changed-with-its-test", test, cases, what, may_block=False)
        what += ", but the source did not change"
        return self._change("expectation-changed", test, cases, what)

    def _how_it_was_edited(self, test: NodeId, successor: NodeId) -> str:
        old = self.files.old.definitions(test.path).get(test.name)
        new = self.files.new.definitions(successor.path).get(successor.name)
        if old and syntax.shape(old) == syntax.shape(new):
            return "uses a fixture or other test code that was edited"
        return "was edited"

    def _change(
        self, rule: str, test: NodeId, cases: Iterable[NodeId], what: str, *, may_block: bool = True
    ) -> TestChange:
        """Describe a change to these cases. It blocks if one of them fails on today's source."""
        failures = self.earlier.failures_of(cases)
        meant = list(failures or cases)
        name = test.name
        if len(meant) == 1:
            name = meant[0].name
        elif 0 < len(meant) < len(self.earlier.outcomes[test]):
            name += ", in some of its cases,"
        written = self.files.new.definitions(test.path).get(test.name)
        return TestChange(
            rule,
            test.path,
            name,
            what,
            blocks=may_block and bool(failures),
            line=written[-1].lineno if written else 0,
            failure=next(iter(failures.values()), None),
        )


def _compared_values(test: Test | None) -> set[object]:
    if not test:
        return set()
    return syntax.literals(syntax.nodes_of_type(ast.Compare, [test.node]))


def _listed(values: set[object]) -> str:
    return some(sorted(short(repr(value), 40) for value in values))
