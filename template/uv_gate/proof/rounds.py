"""Try the bugs on one project's tests: the near ones, and the others only for what is open."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from uv_gate.git.change import Change
from uv_gate.proof import targets as all_targets
from uv_gate.proof import trials
from uv_gate.proof.green_run import GreenRun
from uv_gate.proof.targets import Target
from uv_gate.proof.trials import Results
from uv_gate.suite import copies
from uv_gate.suite.copying import Contents

_FEW_TESTS = 40
"""So many cost less than starting pytest again."""


class Evidence(NamedTuple):
    """What one project's tests showed of one function."""

    is_run: bool = False
    is_not_run: bool = False
    """Neither of the two holds where that is not known."""
    noticed: frozenset[int] = frozenset()
    missed: frozenset[int] = frozenset()
    """By the tests that were tried."""
    cleared: frozenset[int] = frozenset()
    """The bugs that no test of the project notices: all were tried, or none comes by."""
    new_tests: Sequence[str] = ()
    """The added tests that are about it: they run it, and not just as another function's helper."""


class Rounds:
    def __init__(self, suite: GreenRun, change: Change, targets: Sequence[Target]) -> None:
        self.suite, self.change, self.targets = suite, change, targets
        possible = suite.that_may_run([target.function for target in targets])
        self.possible = {t.probe: tests for t, tests in zip(targets, possible, strict=True)}
        self.near = {t.probe: suite.near(t.function) & self.possible[t.probe] for t in targets}
        self.evidence = {
            t.probe: Evidence(is_not_run=True, cleared=frozenset(t.bugs))
            if not self.possible[t.probe]
            else Evidence()
            for t in targets
        }
        self.is_cut_short = False

    def run(self, contents: Contents, patience: float) -> None:
        due = [target for target in self.targets if self.possible[target.probe]]
        near = {test for target in due for test in self.near[target.probe]}
        for tests in sorted(self.possible.values(), key=len):
            if len(tests - near) <= _FEW_TESTS and self.suite.seconds_for(tests - near) < patience:
                near |= tests
        if not due:
            return
        self.is_cut_short = True
        with copies.copy(self.suite.project, self.change, contents) as copy:
            started = time.monotonic()
            if near and not self._round(copy, due, near, patience):
                return
            still_open = [t for t in due if not self.possible[t.probe] <= near and self._is_open(t)]
            fitting, tests = self._that_fit(still_open, min(1, time.monotonic() - started))
            is_done = not fitting or self._round(copy, fitting, tests, patience)
            self.is_cut_short = not is_done or len(fitting) < len(still_open)

    def _is_open(self, target: Target) -> bool:
        evidence = self.evidence[target.probe]
        return not evidence.is_run or bool(evidence.missed)

    def _that_fit(self, targets: list[Target], start_up: float) -> tuple[list[Target], set[str]]:
        """A round that cannot end would only make the agent wait."""
        left = (self.suite.project.checkout.deadline or 0) - time.monotonic() - start_up / 2
        fitting, tests = [], set[str]()
        for target in sorted(targets, key=lambda target: len(self.possible[target.probe])):
            if self.suite.seconds_for(more := tests | self.possible[target.probe]) < left:
                fitting.append(target)
                tests = more
        return fitting, tests

    def _round(self, copy: Path, targets: list[Target], tests: set[str], patience: float) -> bool:
        """Whether it came to its end."""
        project, added = self.suite.project, set(self.suite.new.added)
        near = set[str]().union(*self.near.values())
        done = {bug for target in targets for bug in self.evidence[target.probe].noticed}
        job = trials.Job(
            {test: (test not in added) + (test not in near) for test in tests},
            sorted({target.function.path for target in targets}),
            patience=patience,
            one_to_a_function=all(self.possible[target.probe] <= tests for target in targets),
        )
        while time.monotonic() < (project.checkout.deadline or 0):
            bugs = [each for each in all_targets.in_order(targets) if each[0] not in done]
            results = trials.run(project, copy, self.change.after, job._replace(bugs=bugs))
            for target in targets:
                self.evidence[target.probe] = self._with(results, target, tests)
            # Without fork, a bug that hangs or crashes ends pytest.
            if results.is_finished or not results.planted:
                return results.is_finished
            done |= results.planted
        return False

    def _with(self, results: Results, target: Target, tests: set[str]) -> Evidence:
        before, own = self.evidence[target.probe], frozenset(target.bugs)
        possible, reaching = self.possible[target.probe], results.reaching.get(target.probe, set())
        # Such a test may need git, a service or a program, and might have noticed anything.
        broken = {test for test in possible if results.passed[test] < self.suite.passing[test]}
        is_whole = results.is_surveyed and possible <= tests
        is_sound = results.is_surveyed and "" not in reaching
        is_sound &= broken.isdisjoint((reaching | self.near[target.probe]) & tests)
        noticed = before.noticed | (own & results.noticed)
        missed = (before.missed | (own & results.missed if is_sound else set())) - noticed
        cleared = own & results.missed | {bug for bug in own if bug not in results.reaching}
        is_named = target.function.node.name in self.suite.new.names
        tests_of = results.reaching if is_named else results.getting
        getting = tests_of.get(target.result, set()) if target.result else set()
        return Evidence(
            before.is_run or bool(reaching),
            is_whole and not (before.is_run or reaching or broken),
            noticed,
            missed,
            before.cleared | (cleared if is_whole and is_sound else frozenset()),
            [test for test in self.suite.new.added if test in getting] or before.new_tests,
        )
