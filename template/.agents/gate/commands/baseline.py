"""`baseline`: rewrite the debt file from today's findings."""

import json
import posixpath
import sys
from collections import Counter
from functools import cache

from gate import report
from gate.checks import Finding, coverage, extra, in_debt, lacking, no_tests, runs, tests, types
from gate.commands.check import check_everything
from gate.verdict import Verdict
from gate.workspace import debt, settings
from gate.workspace.git import Repository
from gate.workspace.projects import Checkout, RunOptions
from gate.workspace.root import HOME


def run() -> int:
    return int(not record(Checkout(Repository.open(HOME), settings.load(HOME), seconds=None)))


def record(checkout: Checkout) -> bool:
    """Whether every check ran, and every test."""
    if checkout.settings.problems:
        print(*checkout.settings.problems, "No debt was recorded.", sep="\n")
        return False
    # Where one of these cannot run, the others still get their debt, and need not block for it.
    may_lack = {tests.NAME, *[types.NAME] * (not (HOME / debt.PATH).exists())}
    checkout.debt, checkout.run_options = (
        debt.Debt(),
        RunOptions(is_baseline=True, shows_progress=True),
    )
    print("Recording today's findings. The first run installs the tools, and can take minutes.")
    # Cached, so that a step of several parts is announced once.
    verdict = Verdict(checkout, reuse=False, announce=cache(sys.stdout.write))
    change = check_everything(verdict)
    for project in checkout.projects(change.after):
        if any(f.check == tests.NAME and project.owns(f.path) for f in verdict.findings):
            verdict.add(no_tests, project, change)  # Otherwise it has run, after green tests.
    found = [finding for finding in verdict.findings if finding.check != coverage.NAME]
    findings = list(filter(in_debt.can_be_debt, found))
    lacks = {
        f: lack for f in found if f.check == tests.NAME and (lack := lacking.in_message(f.message))
    }
    unrun = [
        finding
        for project in checkout.projects(change.after)
        for finding in lacking.as_unverified(
            project, (f for f in lacks if project.owns(posixpath.join(f.path, "_")))
        )
    ]
    obstacles = [f for f in found if not in_debt.can_be_debt(f) and f not in lacks]
    reasons = [*verdict.unverified, *((f.check, f"{f.message} {f.remedy}") for f in unrun)]
    for text in filter(None, [report.listing(obstacles), report.unverified(reasons[:2000])]):
        print(report.clip(text, 6000))
    unverified = {check for check, _ in verdict.unverified}
    if stopped := {finding.check for finding in obstacles} | (unverified - may_lack):
        skipped = json.dumps([*checkout.settings.skip, *sorted(stopped)])
        can_skip = stopped <= {*settings.CHOICES["skip"]} - {tests.NAME}
        print(
            "No debt was recorded, because a check could not finish and may hide other findings. "
            f"Fix that{f', or put skip = {skipped} into {settings.PATH}' * can_skip}, "
            "and run this again."
        )
        return False
    floor: dict[str, list[int]] = {}
    if checkout.settings.wants(coverage.NAME):
        for project in checkout.projects(change.after):
            lines = coverage.source_lines(project, runs.recorded(project, change.after))
            floor |= {folder: list(tally) for folder, tally in coverage.by_directory(lines).items()}
    entries = ((f.path, in_debt.kind(f), in_debt.mark(HOME, f)) for f in findings)
    missing = sorted({lack.name for lack in lacks.values()} | unverified)
    checkout.debt = debt.Debt.of(HOME, entries, floor)._replace(lacking=missing)
    checkout.debt.save(HOME)
    in_debt.forget_paid(checkout)
    _describe(checkout, findings)
    return not missing


def _describe(checkout: Checkout, findings: list[Finding]) -> None:
    if failing := [finding for finding in findings if finding.check in (tests.NAME, extra.NAME)]:
        print(
            f"{report.listing(failing, 1500, remedies=False)}\n"
            "Warning: these already fail, so they never block, and catch no bug until they pass."
        )
    counts = Counter(finding.check for finding in findings)
    recorded = [f"{count} in {check}" for check, count in sorted(counts.items())] or ["none"]
    floor = ", and the coverage floor" * bool(checkout.debt.coverage)
    print(f"{debt.PATH}: findings recorded: {', '.join(recorded)}{floor}")
