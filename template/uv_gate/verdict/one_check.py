"""Run one check on one project, set its debt aside, and reuse it while it is green."""

import sys
from typing import NamedTuple

from uv_gate.base.finding import FATAL, Finding, Weight
from uv_gate.base.slots import Slot
from uv_gate.checks import Check, in_debt, no_tests, still_failing, tests
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change
from uv_gate.project.checkout import Project
from uv_gate.suite import runs, selection
from uv_gate.verdict.verdict import Verdict, attempt


class _Green(NamedTuple):
    key: str
    findings: list[Finding]
    """Its debt, notices and remarks."""


_GREEN = Slot("runs/green", _Green)


def run(check: Check, project: PreparedProject, change: Change) -> Verdict:
    if not project.settings.wants(check.NAME):
        return Verdict()
    if check is not no_tests:  # It goes by the name of the tests, which have been announced.
        announce(check.NAME, project)
    return attempt(
        check.NAME,
        project.name,
        lambda: [_sorted(check, project, change, check.run(project, change))],
    )


def run_or_reuse(check: Check, project: PreparedProject, change: Change, key: str) -> Verdict:
    """`key` names all that the result rests on."""
    if not project.settings.wants(check.NAME):
        return Verdict()
    store = project.checkout.store
    green = _GREEN.read(store, project.name, check.NAME)
    if green and green.key == key and _may_reuse(check, project, change):
        return _sorted(check, project, change, green.findings)
    _GREEN.drop(store, project.name, check.NAME)  # What is red now must not be green from before.
    if check is tests and project.checkout.options.failed_first:
        again = run(still_failing, project, change)
        if not again.is_green:
            return again._replace(is_cut_short=bool(again.red))
    return run(check, project, change)


def keep_if_green(check: Check, project: Project, key: str, verdict: Verdict) -> None:
    if verdict.ran and verdict.is_green:
        green = _Green(key, [*verdict.in_debt, *verdict.notices, *verdict.remarks])
        _GREEN.write(project.checkout.store, green, project.name, check.NAME)


def announce(step: str, project: Project) -> None:
    """Recording debt is the first run, which installs the tools and can take minutes."""
    if not project.checkout.options.sets_debt_aside:
        sys.stdout.write(f"  {step} in {project.name} ...\n" if project.name else f"  {step} ...\n")


def _may_reuse(check: Check, project: PreparedProject, change: Change) -> bool:
    if not project.checkout.options.may_reuse or check is not tests:
        return project.checkout.options.may_reuse
    recorded = runs.recorded(project, change.after)
    return recorded is not None and (not recorded.is_selected or selection.is_allowed(project))


def _sorted(check: Check, project: Project, change: Change, found: list[Finding]) -> Verdict:
    if check.NAME in project.checkout.debt.lacking:
        # It could not get through when the debt was recorded, so that is not the agent's doing.
        found = [f._replace(weight=Weight.UNVERIFIED) if f.rule == FATAL else f for f in found]
    verdict = Verdict.of(found)
    red, owed = in_debt.set_debt_aside(project.checkout, list(verdict.red), change)
    return verdict._replace(red=red, in_debt=owed, ran=frozenset([check.NAME]))
