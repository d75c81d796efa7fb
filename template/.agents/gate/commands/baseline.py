"""`baseline`: rewrite the debt file from today's findings."""

import sys
from collections import Counter
from functools import cache

from gate import report
from gate.checks import coverage, in_debt, runs, tests
from gate.commands.check import survey
from gate.verdict import Verdict
from gate.workspace import debt, settings
from gate.workspace.git import Repository
from gate.workspace.projects import Checkout
from gate.workspace.root import HOME


def run() -> int:
    checkout = Checkout(Repository.open(HOME), settings.load(HOME), seconds=None)
    if checkout.settings.problems:
        print(*checkout.settings.problems, "No debt was recorded.", sep="\n")
        return 1
    checkout.debt = debt.Debt({}, {}, {})
    print("Recording today's findings. The first run installs the tools, and can take minutes.")
    # Cached, so that a step of several parts is announced once.
    verdict = Verdict(checkout, reuse=False, announce=cache(sys.stdout.write))
    change = survey(verdict)
    findings = [finding for finding in verdict.findings if finding.check != coverage.NAME]
    obstacles = [finding for finding in findings if not in_debt.can_be_debt(finding)]
    if obstacles or verdict.unverified:
        print(
            *filter(None, [report.listing(obstacles), report.unverified(verdict.unverified)]),
            sep="\n",
        )
        print(
            "No debt was recorded, because a check could not finish and may hide other findings. "
            f"Fix that, or add the check to `skip` in {settings.PATH}, and run this again."
        )
        return 1
    floor: dict[str, list[int]] = {}
    for project in (
        checkout.projects(change.after) if checkout.settings.wants(coverage.NAME) else ()
    ):
        lines = coverage.source_lines(project, runs.recorded(project, change.after))
        floor |= {folder: list(tally) for folder, tally in coverage.by_directory(lines).items()}
    debt.Debt.of(HOME, ((f.path, in_debt.kind(f)) for f in findings), floor).save(HOME)
    if failing := [finding for finding in findings if finding.check == tests.NAME]:
        print(
            f"{report.listing(failing, 1500, remedies=False)}\n"
            "Warning: as debt, these guard nothing. If a package is missing, add it with "
            "`uv add --dev`. If pytest cannot run your tests, as with Django's own runner, put "
            f"their command in `extra_checks` in {settings.PATH}. Then run `baseline` again."
        )
    counts = Counter(finding.check for finding in findings)
    recorded = [f"{count} {check}" for check, count in sorted(counts.items())] or ["no findings"]
    print(f"{debt.PATH}: recorded {', '.join(recorded)}{', and the coverage floor' * bool(floor)}")
    return 0
