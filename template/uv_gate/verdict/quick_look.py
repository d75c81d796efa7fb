"""The quick look: an early warning from the checks that are fast, and from the nearest tests.

It may miss a failure, and it leaves to the full check whatever it cannot finish in its time.
"""

from uv_gate.checks.nearest_tests import NearestTests
from uv_gate.testrun import history
from uv_gate.verdict import cache, concurrent_writes, file_checks, full_check, steps
from uv_gate.verdict.steps import Step
from uv_gate.verdict.verdict import together
from uv_gate.verdict.work import Checked

_SHARE_OF_THE_SUITE = 1 / 5
_LEAST_SECONDS = 2
_MOST_SECONDS = 10


def seconds_for(ready: Checked) -> float:
    suites = sum(history.latest(project).seconds for project in ready.prepared)
    return min(max(suites * _SHARE_OF_THE_SUITE, _LEAST_SECONDS), _MOST_SECONDS)


def run(ready: Checked) -> Checked:
    change, seconds, watch = ready.change, seconds_for(ready), concurrent_writes.Watch(ready)
    fast = [
        step._replace(project=step.project.for_seconds(seconds))
        for step in file_checks.steps_for(ready)
        if cache.seconds_of(step.name, step.project) <= seconds or steps.recalled(step, change)
    ]
    with file_checks.beside_the_tests(ready, fast) as reading:
        tested = [steps.run(step, change) for step in _test_steps(ready, seconds)]
    read = reading.results()
    writes = watch.end()
    for result in (*tested, *read):
        steps.keep(result, writes)
    verdicts = [result.verdict for result in tested]
    verdicts += [result.verdict._replace(unverified=()) for result in read]
    verdict = together([ready.verdict, *verdicts, reading.of_the_change()])
    return ready._replace(verdict=verdict, is_quick=True)


def _test_steps(ready: Checked, seconds: float) -> list[Step]:
    """The projects share the time as their suites do."""
    whole = full_check.test_steps(ready)
    suites = {step.project.name: history.latest(step.project).seconds or 1 for step in whole}
    check = NearestTests(
        {name: seconds * own / sum(suites.values()) for name, own in suites.items()}
    )
    found = []
    for step in whole:
        failed_last = history.FAILING.read(ready.checkout.store, step.project.name)
        key = cache.key_of(ready.change, [step.project], failed_last or [])
        found.append(Step(check, step.project, key, cache.NEAREST_TESTS))
    return found
