"""What the green run tells of which tests run a function."""

from uv_gate.base.node_id import NodeId
from uv_gate.source import functions
from uv_gate.source.diff import ChangedFunction
from uv_gate.testrun.history import Run
from uv_gate.testrun.report import OUTSIDE, PROCESS, Outcome


class Reach:
    def __init__(self, run: Run) -> None:
        self._run = run
        self.passing = {test for test, how in run.outcomes.items() if how is Outcome.PASSED}

    def known(self, function: ChangedFunction) -> set[NodeId]:
        """The tests that the tracer saw run it."""
        return set(self._run.tests_of.get(function.entry, ()))

    def is_shared(self, function: ChangedFunction) -> bool:
        """Whether it ran at import or for a shared fixture, and so may serve any test."""
        return OUTSIDE in self.known(function)

    def has_run(self, function: ChangedFunction) -> bool:
        return bool(self.known(function) or self._is_covered(function))

    def possible(self, function: ChangedFunction) -> set[NodeId]:
        """Every passing test that may run it. With no record of it, that is all of them."""
        if not self.known(function) and self._is_covered(function) is False:
            return set()
        tests = self.known(function).union(self._run.tests_of.get(PROCESS, ()))
        is_unseen = not tests and self._is_covered(function)
        if function.path not in self._run.traced_files or OUTSIDE in tests or is_unseen:
            return self.passing
        return tests & self.passing

    def _is_covered(self, function: ChangedFunction) -> bool | None:
        """None where coverage was not measured."""
        executed, missing = (self._run.coverage or {}).get(function.path, ([], []))
        statements = functions.statements_in(function.node)
        own = {line for each in statements for line in functions.lines_of(each)}
        if not own.isdisjoint(executed):
            return True
        return None if own.isdisjoint(missing) else False
