"""Run one check on one project, set its debt aside, and reuse it while it is green."""

import sys
from collections.abc import Mapping
from typing import NamedTuple

from uv_gate.base.finding import FATAL, Finding, Weight
from uv_gate.base.slots import Slot
from uv_gate.checks import Check, extra, in_debt, no_tests, still_failing, tests, types
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git import watched
from uv_gate.git.change import Change
from uv_gate.project import circumstances
from uv_gate.project.checkout import Project
from uv_gate.suite import inputs, runs, selection
from uv_gate.verdict.verdict import Verdict, attempt


class _Green(NamedTuple):
    key: str
    findings: list[Finding]
    """Its debt, notices and remarks."""
    variables: Mapping[str, str]
    beyond_git: Mapping[str, str]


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
    if green and green.key == key and _may_reuse(check, project, change, green):
        return _sorted(check, project, change, green.findings)
    _GREEN.drop(store, project.name, check.NAME)  # What is red now must not be green from before.
    if check is tests and project.checkout.options.failed_first:
        again = run(still_failing, project, change)
        if not again.is_green:
            return again._replace(is_cut_short=bool(again.red))
    return run(check, project, change)


def keep_if_green(check: Check, project: Project, key: str, verdict: Verdict) -> None:
    if verdict.ran and verdict.is_green:
        findings = [*verdict.in_debt, *verdict.notices, *verdict.remarks]
        beyond = project.checkout.beyond_git if check in (types, extra) else {}
        green = _Green(key, findings, circumstances.variables(), beyond)
        _GREEN.write(project.checkout.store, green, project.name, check.NAME)


def announce(step: str, project: Project) -> None:
    """Recording debt is the first run, which installs the tools and can take minutes."""
    if not project.checkout.options.sets_debt_aside:
        sys.stdout.write(f"  {step} in {project.name} ...\n" if project.name else f"  {step} ...\n")


def _may_reuse(check: Check, project: PreparedProject, change: Change, green: _Green) -> bool:
    """Nobody sees what a type checker or an extra check reads, so all that it may must hold."""
    if not project.checkout.options.may_reuse:
        return False
    if check is tests:
        recorded = None if inputs.why_stale(project) else runs.recorded(project, change.after)
        return recorded is not None and (not recorded.is_selected or selection.is_allowed(project))
    if check not in (types, extra):
        return True
    taken = [circumstances.EVERY_VARIABLE] if check is extra else []
    has_other_files = watched.changed(project.root, green.beyond_git)
    return not has_other_files and not circumstances.other_variable(project, green.variables, taken)


def _sorted(check: Check, project: Project, change: Change, found: list[Finding]) -> Verdict:
    if check.NAME in project.checkout.debt.lacking:
        # It could not get through when the debt was recorded, so that is not the agent's doing.
        found = [f._replace(weight=Weight.UNVERIFIED) if f.rule == FATAL else f for f in found]
    verdict = Verdict.of(found)
    red, owed = in_debt.set_debt_aside(project.checkout, list(verdict.red), change)
    return verdict._replace(red=red, in_debt=owed, ran=frozenset([check.NAME]))
