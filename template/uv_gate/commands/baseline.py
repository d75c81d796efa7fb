"""`baseline`: rewrite the debt file from today's findings."""

import json
from collections import Counter
from pathlib import Path

from uv_gate.base import report
from uv_gate.base.finding import Finding
from uv_gate.checks import coverage, extra, in_debt, no_tests, tests, types
from uv_gate.project import debt, settings
from uv_gate.project.checkout import Checkout, RunOptions
from uv_gate.suite import lacking, runs
from uv_gate.tools.providing import prepare
from uv_gate.verdict import one_check, runner
from uv_gate.verdict.runner import Work
from uv_gate.verdict.verdict import Verdict, together


def run(root: Path) -> int:
    return int(not record(root))


def record(root: Path) -> bool:
    """Whether every check ran, and every test."""
    options = RunOptions(is_baseline=True, sets_debt_aside=False, shows_progress=True)
    checkout = Checkout.open(root, options)
    if checkout.settings.problems:
        print(*checkout.settings.problems, "No debt was recorded.", sep="\n")
        return False
    print("Recording today's findings. The first run installs the tools, and can take minutes.")
    checkout, verdict = _check_everything(checkout)
    found = [finding for finding in verdict.red if finding.check != coverage.NAME]
    lacks = {
        f: lack for f in found if f.check == tests.NAME and (lack := lacking.in_message(f.message))
    }
    obstacles = [f for f in found if not in_debt.can_be_debt(f) and f not in lacks]
    _tell_what_did_not_run(checkout, verdict, obstacles, list(lacks))
    unverified = {finding.check for finding in verdict.unverified}
    # Where one of these cannot run, the others still get their debt, and need not block for it.
    may_lack = {tests.NAME} if (root / debt.PATH).exists() else {tests.NAME, types.NAME}
    if stopped := {finding.check for finding in obstacles} | (unverified - may_lack):
        _tell_why_no_debt(checkout, stopped)
        return False
    missing = sorted({lack.name for lack in lacks.values()} | unverified)
    _save(checkout, list(filter(in_debt.can_be_debt, found)), missing)
    return not missing


def _check_everything(checkout: Checkout) -> tuple[Checkout, Verdict]:
    checked = runner.run_checks(checkout, Work(checkout.uncommitted(), checkout.projects))
    parts = [checked.verdict]
    for project in map(checked.checkout.project_at, checked.projects):
        # After green tests, that check has run already.
        if any(f.check == tests.NAME and project.owns(f.path) for f in checked.verdict.red):
            parts.append(one_check.run(no_tests, prepare(project), checked.change))
    return checked.checkout, together(parts)


def _tell_what_did_not_run(
    checkout: Checkout, verdict: Verdict, obstacles: list[Finding], unrun: list[Finding]
) -> None:
    reasons = list(verdict.unverified)
    for project in {checkout.project_at(finding.path) for finding in unrun}:
        own = [finding for finding in unrun if checkout.project_at(finding.path) is project]
        reasons += lacking.as_unverified(prepare(project), own)
    for text in filter(None, [report.listing(obstacles), report.unverified(reasons[:2000])]):
        print(report.clip(text, 6000))


def _tell_why_no_debt(checkout: Checkout, stopped: set[str]) -> None:
    remedy = "Fix that"
    if stopped <= {*settings.CHOICES["skip"]} - {tests.NAME}:
        skipped = json.dumps([*checkout.settings.skip, *sorted(stopped)])
        remedy += f", or put skip = {skipped} into {settings.PATH}"
    print(
        "No debt was recorded, because a check could not finish and may hide other findings. "
        f"{remedy}, and run this again."
    )


def _save(checkout: Checkout, findings: list[Finding], missing: list[str]) -> None:
    root, floor = checkout.root, dict[str, list[int]]()
    for project in checkout.projects if checkout.settings.wants(coverage.NAME) else ():
        lines = coverage.source_lines(project, runs.recorded(project, checkout.tree))
        floor |= {folder: list(tally) for folder, tally in coverage.by_directory(lines).items()}
    entries = ((f.path, in_debt.kind(f), in_debt.mark(root, f)) for f in findings)
    debt.Debt.of(root, entries, floor)._replace(lacking=missing).save(root)
    in_debt.forget_paid(checkout)
    if failing := [finding for finding in findings if finding.check in (tests.NAME, extra.NAME)]:
        print(
            f"{report.listing(failing, 1500, remedies=False)}\n"
            "Warning: these already fail, so they never block, and catch no bug until they pass."
        )
    counts = Counter(finding.check for finding in findings)
    recorded = [f"{count} in {check}" for check, count in sorted(counts.items())] or ["none"]
    if floor:
        recorded.append("and the coverage floor")
    print(f"{debt.PATH}: findings recorded: {', '.join(recorded)}")
