"""`check`: every check, always, with today's settings and no file rewritten."""

import os
import sys

from gate import report
from gate.checks import Finding, in_debt, last_green, secrets
from gate.verdict import Verdict
from gate.workspace import settings
from gate.workspace.change import Change
from gate.workspace.git import Repository
from gate.workspace.projects import Checkout, RunOptions
from gate.workspace.root import HOME


def run(base: str | None = None, changed: bool = False) -> int:
    checkout = Checkout(Repository.open(HOME), settings.load(HOME), seconds=None)
    commit = ""
    if base is not None:
        # From the fork point, so that what the base has gained since is not held against us.
        commit = checkout.repository.answer("merge-base", "--end-of-options", base, "HEAD")
        if not commit:
            print(
                f"--base {base!r} names no commit that shares history with HEAD. Fetch it first; "
                "in GitHub Actions, check out with `fetch-depth: 0`.",
                file=sys.stderr,
            )
            return 2
    checkout.run_options = RunOptions(may_select=changed, shows_progress=True)
    verdict = Verdict(checkout, reuse=changed)
    change, projects = last_green.work_since(checkout, checkout.tree()) if changed else (None, [])
    change = verdict.run_checks(change, projects) if change else check_everything(verdict, commit)
    verdict.judge_weakening(change)
    head = checkout.repository.answer("rev-parse", "--verify", "--quiet", "HEAD")
    if head and checkout.settings.wants(secrets.NAME):
        verdict.findings += secrets.newly_tracked(checkout.repository, [commit or head])
    for problem in checkout.settings.problems:
        remedy = "Correct the setting."
        verdict.findings.append(Finding("settings", settings.PATH, 0, "config", problem, remedy))
    _print(verdict)
    return int(bool(verdict.findings or verdict.unverified))


def check_everything(verdict: Verdict, commit: str = "") -> Change:
    """Check every project, and the change since `commit` or HEAD."""
    checkout = verdict.checkout
    now = checkout.tree()
    return verdict.run_checks(checkout.uncommitted(now, commit), checkout.projects(now))


def _print(verdict: Verdict) -> None:
    if verdict.findings:
        print(report.listing(verdict.findings))
    if for_review := verdict.weakened + verdict.for_review:
        print(f"For review, without effect on the exit code:\n{report.listing(for_review)}")
    for notice in verdict.notices:
        print(notice)
    if verdict.unverified:
        print(report.unverified(verdict.unverified))
    if os.environ.get("GITHUB_ACTIONS") == "true":
        prefix = verdict.checkout.repository.prefix
        for level, findings in (("error", verdict.findings), ("warning", for_review)):
            for finding in findings:
                # Only these lines may reach the runner as commands.
                print(_annotation(level, finding, prefix), file=sys.__stdout__)
    red = {finding.check for finding in verdict.findings}
    unknown = {check for check, _ in verdict.unverified}
    if verdict.in_debt:
        print(f"Debt: {len(verdict.in_debt)} recorded finding(s) set aside.")
    is_whole = not unknown and all(map(in_debt.can_be_debt, verdict.findings))
    if is_whole and (paid := in_debt.paid(verdict.checkout, verdict.in_debt, verdict.ran)):
        print(f"Debt paid: {paid} finding(s). Drop them with: uv run .agents/gate.py baseline")
    groups = {"RED": red, "NOT VERIFIED": unknown, "green": verdict.ran - red - unknown}
    summary = "; ".join(f"{k}: {', '.join(sorted(names))}" for k, names in groups.items() if names)
    print(f"Gate {summary or 'green: nothing new to check'}")


def _annotation(level: str, finding: Finding, prefix: str) -> str:
    def escaped(text: str, special: str) -> str:
        return "".join(f"%{ord(c):02X}" if c in special else c for c in report.printable(text))

    properties = {"file": finding.path and prefix + finding.path, "line": finding.line}
    properties["title"] = f"{finding.check} {finding.rule}"
    listed = ",".join(f"{k}=" + escaped(str(v), "%\r\n:,") for k, v in properties.items() if v)
    return f"::{level} {listed}::" + escaped(f"{finding.message}\n{finding.remedy}", "%\r\n")
