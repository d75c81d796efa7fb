"""The full check: every command of the plan, whole, and then coverage, extra checks and proof."""

from collections.abc import Callable, Iterator

from uv_gate.base import paths
from uv_gate.checks import (
    Check,
    coverage,
    extra,
    ignored_source,
    lock,
    no_tests,
    tests,
    uncollected_tests,
)
from uv_gate.envs.preparing import prepare
from uv_gate.git.change import Change
from uv_gate.verdict import cache, concurrent_writes, file_checks, last_green, steps
from uv_gate.verdict.concurrent_writes import Writes
from uv_gate.verdict.steps import Result, Step
from uv_gate.verdict.verdict import Verdict, attempt, together
from uv_gate.verdict.work import Checked

AFTER_GREEN_TESTS: tuple[Check, ...] = (no_tests, coverage)
"""These checks read the recorded run of pytest."""
FOR_OTHERS: tuple[Check, ...] = (ignored_source, uncollected_tests)
"""These checks read that run too, for what the change has left that works only here."""


def run(ready: Checked, prove: Callable[[], Verdict] = Verdict) -> Checked:
    """Proof starts as soon as the tests are green, since the type checker may take longer."""
    change, watch = ready.change, concurrent_writes.Watch(ready)
    with file_checks.beside_the_tests(ready, file_checks.steps_for(ready)) as reading:
        results = list(_tests_and_coverage(ready))
        ended = reading.results_so_far()
        so_far = together([ready.verdict, *(result.verdict for result in (*results, *ended))])
        proof = prove() if so_far.is_green and tests.NAME in so_far.ran else Verdict()
    results += reading.results()

    def run_the_extra_checks() -> list[Verdict]:
        results.extend(steps.run(step, change) for step in extra_steps(ready))
        return []

    others = [reading.of_the_change(), attempt(extra.NAME, "", run_the_extra_checks)]
    writes = watch.end()
    for result in results:
        steps.keep(result, writes)
    verdicts = [_with_the_files_as_they_are(result, change, writes) for result in results]
    verdict = together([ready.verdict, *verdicts, *others])
    is_green = verdict.is_green and writes.are_by_the_tests
    last_green.note(ready.checkout, ready.projects, writes.ignored_fingerprint, is_green=is_green)
    verdict = together([verdict, proof]) if verdict.is_green else verdict
    return ready._replace(verdict=verdict, is_disturbed=not writes.are_by_the_tests)


def test_steps(ready: Checked) -> list[Step]:
    able = [project for project in ready.prepared if not project.environment.failure]
    return [Step(tests, project, cache.key_of(ready.change, [project])) for project in able]


def extra_steps(ready: Checked) -> list[Step]:
    """The root need not be among the projects that were prepared."""
    if not ready.checkout.settings.wants(extra.NAME):
        return []
    due = extra.due(ready.checkout, ready.change)
    key = cache.key_of(ready.change, ready.prepared, due, ready.checkout.base)
    return [Step(extra, prepare(ready.checkout.top), key)]


def _tests_and_coverage(ready: Checked) -> Iterator[Result]:
    """Test one project after another, since their tests may share a port or a database."""
    later_checks = AFTER_GREEN_TESTS
    if not ready.checkout.mode.has_no_change:
        later_checks += FOR_OTHERS
    for step in test_steps(ready):
        tested = steps.run(step, ready.change)
        yield tested
        if tested.verdict.ran and tested.verdict.is_green:
            for check in later_checks:
                yield steps.run(Step(check, step.project), ready.change)


def _with_the_files_as_they_are(result: Result, change: Change, writes: Writes) -> Verdict:
    """A test may have written code, which the tools then have to read again."""
    check, project = result.step.check, result.step.project
    now, written = writes.now, writes.paths
    is_due = check in file_checks.CACHEABLE and check is not lock
    if not is_due or not any(project.owns(p) and paths.is_checked_by_tools(p) for p in written):
        return result.verdict
    step = Step(check, prepare(now.project_at(project.name)))
    return steps.run(step, change.ending_at(now.tree)).verdict
