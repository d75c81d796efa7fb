"""Which tests run a function, as far as the tracer and coverage showed it in the green run."""

from uv_gate.base.node_id import NodeId
from uv_gate.source import functions
from uv_gate.source.diff import ChangedFunction
from uv_gate.testrun.history import Run
from uv_gate.testrun.report import OUTSIDE, PROCESS, Outcome


class DependencyMap:
    def __init__(self, run: Run) -> None:
        self._run = run
        self.passing = {test for test, how in run.outcomes.items() if how is Outcome.PASSED}

    def traced_tests(self, function: ChangedFunction) -> set[NodeId]:
        """Return the tests that the tracer saw run the function."""
        return set(self._run.tests_of.get(function.entry, ()))

    def is_shared(self, function: ChangedFunction) -> bool:
        """A function that ran at import, or for a shared fixture, may serve any test."""
        return OUTSIDE in self.traced_tests(function)

    def has_run(self, function: ChangedFunction) -> bool:
        return bool(self.traced_tests(function) or self._is_covered(function))

    def possible_tests(self, function: ChangedFunction) -> set[NodeId]:
        """Return every passing test that may run the function. With no record, that is all."""
        traced = self.traced_tests(function)
        is_covered = self._is_covered(function)
        if not traced and is_covered is False:
            return set()
        # The tracer does not follow a test into a process that it starts.
        tests = traced.union(self._run.tests_of.get(PROCESS, ()))
        has_run_unseen = is_covered and not tests
        if function.path not in self._run.traced_files or OUTSIDE in tests or has_run_unseen:
            return self.passing
        return tests & self.passing

    def _is_covered(self, function: ChangedFunction) -> bool | None:
        """Return None if coverage was not measured for the function."""
        executed, missing = (self._run.coverage or {}).get(function.path, ([], []))
        statements = functions.statements_in(function.node)
        lines = {line for statement in statements for line in functions.lines_of(statement)}
        if not lines.isdisjoint(executed):
            return True
        return None if lines.isdisjoint(missing) else False
