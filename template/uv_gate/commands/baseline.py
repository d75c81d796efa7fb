"""`baseline`: rewrite the debt file from today's findings."""

import json
from collections import Counter
from contextlib import suppress
from pathlib import Path

from uv_gate.base import report
from uv_gate.base.errors import BrokenConfigError
from uv_gate.base.finding import Finding, Lack
from uv_gate.checks import conflicts, coverage, extra, known_debt, no_tests, tests
from uv_gate.envs.preparing import prepare
from uv_gate.fence import advice
from uv_gate.project import debt, settings
from uv_gate.project.checkout import Checkout, RunMode
from uv_gate.testrun import failure_causes, history
from uv_gate.verdict import runner, steps
from uv_gate.verdict.steps import Step
from uv_gate.verdict.verdict import Verdict, together
from uv_gate.verdict.work import Checked, Work


def run(root: Path) -> int:
    checkout = Checkout.open(root, RunMode.BASELINE)
    if checkout.settings.problems:
        print(*checkout.settings.problems, "No debt was recorded.", sep="\n")
        return 1
    print("Recording today's findings. The first run installs the tools, and can take minutes.")
    return int(not record(check_everything(checkout)))


def check_everything(checkout: Checkout) -> Checked:
    checked = runner.run_checks(checkout, Work(checkout.uncommitted(), checkout.projects))
    parts = [checked.verdict]
    for project in checked.prepared:
        # After green tests, that check has run already.
        red = [f for f in checked.verdict.red if f.check == tests.NAME and project.owns(f.path)]
        if red and not advice.tests_by_target(red):
            parts.append(steps.run(Step(no_tests, project), checked.change).verdict)
    return checked._replace(verdict=together(parts))


def record(checked: Checked) -> bool:
    """Record the debt of the checks that ran, and tell whether all checks and all tests did."""
    checkout, verdict = checked.checkout, checked.verdict
    stopped, lacks = _tell_what_did_not_run(checked)
    if stopped and not (verdict.ran - stopped - {conflicts.NAME}):
        print("No debt was recorded, because no check could finish. Fix that, and run this again.")
        return False
    if skippable := sorted(stopped & {*settings.CHOICES["skip"]} - {tests.NAME}):
        skipped = json.dumps([*checkout.settings.skip, *skippable])
        print(f"Fix that, or put skip = {skipped} into {settings.PATH}, and run this again.")
    _save(checkout, verdict, stopped, sorted(stopped | lacks))
    return not stopped and not lacks


def compare(checked: Checked) -> bool:
    """Leave the debt as it is, and say what lies beyond it. Tell whether every check ran."""
    stopped, lacks = _tell_what_did_not_run(checked)
    found = list(filter(known_debt.can_be_debt, checked.verdict.red))
    if fenced_off := list(advice.tests_by_target(checked.verdict.red)):
        # Recording what the tests reached for keeps the fence up at Stop too.
        debt.Debt.load(checked.checkout.root)._replace(lacking=fenced_off).save(
            checked.checkout.root
        )
    beyond, _ = known_debt.set_debt_aside(Checkout.open(checked.checkout.root), found)
    if beyond:
        print(report.listing(beyond, 1500, remedies=False))
        print(
            "Warning: these findings are not in the debt file, so they will block the agent. To "
            "accept them as they are, run: uv run .agents/gate.py baseline"
        )
    return not stopped and not lacks


def _tell_what_did_not_run(checked: Checked) -> tuple[set[str], set[str]]:
    """Return the checks that could not finish, and what some tests lack."""
    checkout, verdict = checked.checkout, checked.verdict
    found = [finding for finding in verdict.red if finding.check != coverage.NAME]
    lacks = {finding: finding.cause for finding in found if finding.cause}
    obstacles = [f for f in found if not known_debt.can_be_debt(f) and f not in lacks]
    reasons = list(verdict.unverified)
    for project in {checkout.project_at(finding.path) for finding in lacks}:
        own = [finding for finding in lacks if checkout.project_at(finding.path) is project]
        reasons += failure_causes.as_unverified(prepare(project), own)
    if obstacles:
        print(report.clip(report.listing(obstacles), 6000))
    if reasons:
        print(report.clip(report.unverified(reasons[:2000]), 6000))
    stopped = {finding.check for finding in (*obstacles, *verdict.unverified)}
    # `wrong_versions` later excuses these tests alone, and no others that fail in those packages.
    suspects = {finding.key for finding, cause in lacks.items() if cause.lack is Lack.VERSION}
    return stopped, suspects | {lack.name for lack in lacks.values()}


def _save(checkout: Checkout, verdict: Verdict, stopped: set[str], missing: list[str]) -> None:
    root, floor = checkout.root, _coverage_floor(checkout)
    findings = list(filter(known_debt.can_be_debt, verdict.red))
    entries = Counter(
        (f.path, known_debt.kind(f), known_debt.fingerprint(root, f)) for f in findings
    )
    if stopped:
        # What was not looked at again is still owed.
        with suppress(BrokenConfigError):
            earlier = debt.Debt.load(root)
            finished = set() if "environment" in stopped else verdict.ran - stopped
            entries |= Counter(
                (path, kind, fingerprint)
                for path, kind, fingerprint in earlier.entries()
                if kind.partition(" ")[0] not in finished
            )
            floor = dict(earlier.coverage) | floor
    debt.Debt.of(root, entries.elements(), floor)._replace(lacking=missing).save(root)
    _describe(findings, has_floor=bool(floor))


def _coverage_floor(checkout: Checkout) -> dict[str, list[int]]:
    floor: dict[str, list[int]] = {}
    if checkout.settings.wants(coverage.NAME):
        for project in checkout.projects:
            lines = coverage.source_lines(project, history.recorded(project, checkout.tree))
            floor |= {folder: list(tally) for folder, tally in coverage.by_directory(lines).items()}
    return floor


def _describe(findings: list[Finding], *, has_floor: bool) -> None:
    if failing := [finding for finding in findings if finding.check in (tests.NAME, extra.NAME)]:
        print(
            f"{report.listing(failing, 1500, remedies=False)}\n"
            "Warning: these already fail, so they never block, and catch no bug until they pass."
        )
    counts = Counter(finding.check for finding in findings)
    recorded = [f"{count} in {check}" for check, count in sorted(counts.items())] or ["none"]
    if has_floor:
        recorded.append("and the coverage floor")
    print(f"{debt.PATH}: findings recorded: {', '.join(recorded)}")
