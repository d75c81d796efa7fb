"""Whether Stop takes the quick look, or waits for the full check."""

from collections import defaultdict
from contextlib import suppress

from uv_gate.base.errors import BrokenConfigError, NotVerifiedError
from uv_gate.fence import policy
from uv_gate.project.settings import SelectTests
from uv_gate.testrun import history
from uv_gate.verdict import cache, file_checks, full_check, steps
from uv_gate.verdict.steps import Step
from uv_gate.verdict.work import Checked, Occasion

SECONDS_WORTH_THE_WAIT = 10
_ROOM_IN_THE_TIMEOUT = 0.9


def takes_the_quick_look(ready: Checked, occasion: Occasion) -> bool:
    settings = ready.checkout.settings
    if settings.select_tests is SelectTests.NEVER or settings.forbidden:
        return False
    is_always = settings.select_tests is SelectTests.ALWAYS
    limit = min(SECONDS_WORTH_THE_WAIT, settings.timeout * _ROOM_IN_THE_TIMEOUT)
    due = _steps(ready)
    # Asking the cache costs more than adding up, and most projects are quick either way.
    if not is_always and _seconds_of(due) <= limit:
        return False
    due = [step for step in due if not steps.recalled(step, ready.change)]
    if (seconds := _seconds_of(due)) > settings.timeout * _ROOM_IN_THE_TIMEOUT:
        return True
    if occasion.has_misled or not due:
        return False
    if is_always:
        return True
    if seconds <= SECONDS_WORTH_THE_WAIT or occasion.has_pushed or _uses_a_service(ready):
        return False
    return occasion.is_attended()


def seconds_for_all(ready: Checked) -> float:
    """Estimate what the full check will take."""
    return _seconds_of(_steps(ready))


def _steps(ready: Checked) -> list[Step]:
    found = [*full_check.test_steps(ready), *file_checks.steps_for(ready)]
    with suppress(BrokenConfigError, NotVerifiedError):  # The full check tells that.
        found += full_check.extra_steps(ready)
    return [step for step in found if ready.checkout.settings.wants(step.name)]


def _seconds_of(due: list[Step]) -> float:
    """The checks run side by side, and the extra checks after them."""
    by_check: dict[str, float] = defaultdict(float)
    for step in due:
        by_check[step.name] += cache.seconds_of(step.name, step.project)
    return by_check.pop("extra", 0) + max(by_check.values(), default=0)


def _uses_a_service(ready: Checked) -> bool:
    """The user's own run of the tests could then collide with one behind the turn."""
    was_seen = any(history.latest(project).servers for project in ready.prepared)
    return was_seen or bool(policy.services(ready.checkout))
