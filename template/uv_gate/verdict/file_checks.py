"""The checks that only read files. The quick look and the full check both run them."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager

from uv_gate.checks import (
    Check,
    entry_points,
    formatting,
    imports,
    lint,
    lock,
    saved_errors,
    types,
    undeclared_imports,
)
from uv_gate.verdict import cache, steps
from uv_gate.verdict.steps import Result, Step
from uv_gate.verdict.verdict import Verdict, together
from uv_gate.verdict.work import Checked

CACHEABLE: tuple[Check, ...] = (types, lint, formatting, lock)
"""These checks rest on the files and the packages alone, so a green result is reused."""
OF_THE_CHANGE: tuple[Check, ...] = (imports, undeclared_imports, entry_points, saved_errors)
"""These checks read what the change did, and the receipt does not name them."""


def steps_for(ready: Checked) -> list[Step]:
    """A type checker needs the project's packages."""
    return [
        Step(check, project, cache.key_of(ready.change, [project]))
        for project in ready.prepared
        for check in CACHEABLE
        if check is not types or not project.environment.failure
    ]


class RunningChecks:
    """Each check has a thread, in which it goes through the projects in turn."""

    def __init__(self, pool: Executor, ready: Checked, due: Iterable[Step]) -> None:
        by_check: dict[Check, list[Step]] = {}
        for step in due:
            by_check.setdefault(step.check, []).append(step)

        def run_each(own: list[Step]) -> list[Result]:
            return [steps.run(step, ready.change) for step in own]

        self._running = [pool.submit(run_each, own) for own in by_check.values()]
        self._of_the_change = pool.submit(lambda: together(_of_the_change(ready, self.results())))

    def results_so_far(self) -> list[Result]:
        return [result for each in self._running if each.done() for result in each.result()]

    def results(self) -> list[Result]:
        return [result for each in self._running for result in each.result()]

    def of_the_change(self) -> Verdict:
        return self._of_the_change.result()


@contextmanager
def beside_the_tests(ready: Checked, due: Iterable[Step]) -> Iterator[RunningChecks]:
    with ThreadPoolExecutor(len(CACHEABLE) + 1) as pool:
        yield RunningChecks(pool, ready, due)


def _of_the_change(ready: Checked, results: Sequence[Result]) -> Iterator[Verdict]:
    """A line that the type checker has faulted is not told twice."""
    type_errors = (f for each in results if each.step.check is types for f in each.verdict.red)
    faulted = {(error.path, error.line) for error in type_errors}
    if ready.checkout.mode.has_no_change:
        return
    for project in ready.prepared:
        for check in OF_THE_CHANGE:
            verdict = steps.run(Step(check, project), ready.change).verdict
            red = [each for each in verdict.red if (each.path, each.line) not in faulted]
            yield verdict._replace(red=red, ran=frozenset())
