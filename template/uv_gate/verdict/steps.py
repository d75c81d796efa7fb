"""One check on one project: run it or reuse its result, and set its debt aside."""

import sys
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from uv_gate.base.finding import FATAL, Finding, Severity
from uv_gate.checks import Check, known_debt, no_tests
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change
from uv_gate.project.checkout import Project, RunMode
from uv_gate.verdict import cache
from uv_gate.verdict.concurrent_writes import Writes
from uv_gate.verdict.verdict import Verdict, attempt


class Step(NamedTuple):
    check: Check
    project: PreparedProject
    key: str = ""
    """The key names all that the result rests on. With none, the result is never reused."""
    cached_as: str = ""
    """If it is set, the result is cached under this name, and not under the check's."""

    @property
    def name(self) -> str:
        return self.cached_as or self.check.NAME


class Result(NamedTuple):
    step: Step
    verdict: Verdict
    found: Sequence[Finding] | None = None
    """These findings still include the debt. It is None unless the check ran just now."""
    seconds: float = 0


def run(step: Step, change: Change) -> Result:
    check, project = step.check, step.project
    if not project.settings.wants(check.NAME):
        return Result(step, Verdict())
    found: list[Finding] = []
    began, reused = time.monotonic(), None

    def judge() -> Iterator[Verdict]:
        nonlocal reused
        if not (reused := recalled(step, change)):
            if check is not no_tests:  # It goes by the name of the tests, which were announced.
                announce(check.NAME, project)
            found.extend(check.run(project, change))
        yield reused or _verdict_of(check, project, change, found)

    verdict = attempt(check.NAME, project.name, judge)
    return Result(step, verdict, None if reused else found, time.monotonic() - began)


def recalled(step: Step, change: Change) -> Verdict | None:
    """A red result stands only for a `check` that has just waited for it."""
    found = cache.recall(step.name, step.project, change, step.key) if step.key else None
    if found is None:
        return None
    verdict = _verdict_of(step.check, step.project, change, found)
    return verdict if verdict.is_green or step.project.checkout.mode is RunMode.JOINED else None


def keep(result: Result, writes: Writes) -> None:
    step, verdict = result.step, result.verdict
    if step.key and result.found is not None:
        key = step.key if verdict.ran and not writes.paths else ""
        seconds = 0 if verdict.unverified else result.seconds
        cache.keep(step.name, step.project, key, result.found, seconds, writes)


def announce(step: str, project: Project) -> None:
    """Recording debt is the first run, which installs the tools and can take minutes."""
    if project.checkout.mode.records_debt:
        sys.stdout.write(f"  {step} in {project.name} ...\n" if project.name else f"  {step} ...\n")


def _verdict_of(check: Check, project: Project, change: Change, found: list[Finding]) -> Verdict:
    if check.NAME in project.checkout.debt.lacking:
        # It could not get through when the debt was recorded, so that is not the agent's doing.
        found = [f._replace(severity=Severity.UNVERIFIED) if f.rule == FATAL else f for f in found]
    verdict = Verdict.of(found)
    red, owed = known_debt.set_debt_aside(project.checkout, list(verdict.red), change)
    return verdict._replace(red=red, in_debt=owed, ran=frozenset([check.NAME]))
