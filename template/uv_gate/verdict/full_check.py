"""The full check: every command of the plan, whole, and then coverage, extra checks and proof."""

import time
from collections.abc import Callable, Iterator

from uv_gate.base import paths
from uv_gate.checks import Check, coverage, extra, lock, no_tests, tests
from uv_gate.envs.preparing import prepare
from uv_gate.git.change import Change
from uv_gate.verdict import cache, file_checks, last_green, steadiness, steps
from uv_gate.verdict.steps import Result, Step
from uv_gate.verdict.verdict import Verdict, attempt, together
from uv_gate.verdict.work import Checked

AFTER_GREEN_TESTS: tuple[Check, ...] = (no_tests, coverage)
"""They read the recorded run of pytest."""


def run(ready: Checked, prove: Callable[[], Verdict] = Verdict) -> Checked:
    """Proof starts as soon as the tests are green, since the type checker may take longer."""
    change, began = ready.change, time.time()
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
    moved = steadiness.files_moved(ready, began)
    for result in results:
        steps.keep(result, may_be_reused=not moved)
    verdicts = [_with_the_files_as_they_are(result, ready, moved) for result in results]
    verdict = together([ready.verdict, *verdicts, *others])
    is_disturbed = not steadiness.are_the_tests_own(ready, moved)
    last_green.note(ready.checkout, ready.projects, is_green=verdict.is_green and not is_disturbed)
    verdict = together([verdict, proof]) if verdict.is_green else verdict
    return ready._replace(verdict=verdict, is_disturbed=is_disturbed)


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
    """One project after another, since their tests may share a port or a database."""
    for step in test_steps(ready):
        yield (tested := steps.run(step, ready.change))
        for check in AFTER_GREEN_TESTS if tested.verdict.ran and tested.verdict.is_green else ():
            yield steps.run(Step(check, step.project), ready.change)


def _with_the_files_as_they_are(result: Result, ready: Checked, moved: list[str]) -> Verdict:
    """A test may have written code, which the tools then have to read again."""
    check, project = result.step.check, result.step.project
    is_due = check in file_checks.SIDE_BY_SIDE and check is not lock
    if not is_due or not any(project.owns(p) and paths.is_checked_by_tools(p) for p in moved):
        return result.verdict
    now = ready.checkout.refreshed()
    change: Change = ready.change.ending_at(now.tree)
    return steps.run(Step(check, prepare(now.project_at(project.name))), change).verdict
