"""`check`: every check, always, with today's settings and no file rewritten."""

import os
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from uv_gate.base import report, run_lock
from uv_gate.base.finding import Finding, Severity
from uv_gate.checks import known_debt, secrets
from uv_gate.clients import attendance
from uv_gate.git.repository import Repository
from uv_gate.project.checkout import Checkout, RunMode
from uv_gate.verdict import last_green, owed, receipt, runner
from uv_gate.verdict.verdict import Verdict
from uv_gate.verdict.work import Checked, Occasion, Work

_ONLY_IN_FULL = (Severity.UNPROVEN, Severity.NOT_CHECKED, Severity.LOGGED)


def run(root: Path, base: str | None = None, changed: bool = False) -> int:
    mode = RunMode.CHECK_CHANGED if changed else _after_joining(root)
    with run_lock.exclusive_run(root, None, say=print):
        checked = judge(root, base, mode)
    if checked is None:
        return 2
    verdict = checked.verdict
    if checked.is_quick:
        _start_the_full_check(checked)
        show(verdict, is_quick=True)
        return int(not verdict.is_green)
    if os.environ.get("GITHUB_ACTIONS") == "true":
        _annotate(verdict, Repository.open(root).prefix)
    is_whole = not verdict.unverified and all(map(known_debt.can_be_debt, verdict.red))
    paid = known_debt.paid(Checkout.open(root), verdict.in_debt, verdict.ran) if is_whole else 0
    show(verdict, paid)
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(summary, "a", encoding="utf-8") as page:
            lines = [_last_line(verdict), *receipt.in_full(verdict)]
            page.writelines(["\n", *(f"    {' '.join(line.split())}\n" for line in lines)])
    return int(not verdict.is_green)


def _after_joining(root: Path) -> RunMode:
    """Wait for a full check that runs behind a turn on these very files, to take its results."""
    checkout = Checkout.open(root)
    running = owed.read(checkout.store)
    if not running or not owed.is_running(checkout.store, running) or run_lock.is_held_here():
        return RunMode.CHECK
    if running.files != checkout.snapshot.id:
        return RunMode.CHECK
    print("The full check of the last turn is running on these files. Waiting for its result.")
    while (now := owed.read(checkout.store)) == running and owed.is_running(checkout.store, now):
        time.sleep(0.05)
    return RunMode.JOINED if not now or now.has_result else RunMode.CHECK


def _start_the_full_check(checked: Checked) -> None:
    from uv_gate.turn import background, owed_work

    earlier = owed_work.take_up(checked.checkout.store)
    put_off = owed_work.put_off(checked, earlier, None, is_users=False)
    background.start(checked.checkout.root, put_off, None, None)


def judge(root: Path, base: str | None, mode: RunMode) -> Checked | None:
    """None for a base that cannot be found, which it says."""
    checkout, changed = Checkout.open(root, mode), mode is RunMode.CHECK_CHANGED
    commit = checkout.repository.head()
    if base is not None:
        # From the fork point, so that what the base has gained since is not held against us.
        commit = checkout.repository.answer("merge-base", "--end-of-options", base, "HEAD")
        if not commit:
            print(
                f"--base {base!r} names no commit that shares history with HEAD. Fetch it first; "
                "in GitHub Actions, check out with `fetch-depth: 0`.",
                file=sys.stderr,
            )
            return None
    checkout = replace(checkout, base=commit)
    change, projects = last_green.work_since(checkout) if changed else (None, checkout.projects)
    tracked = secrets.Tracked([commit]) if commit else None
    work = Work(
        change or checkout.uncommitted(commit), projects, tracked, is_branch=base is not None
    )
    if changed and not checkout.store.is_in_temp:  # No hook would find a result there.
        work = work._replace(occasion=Occasion(partial(attendance.of_claude_code, None)))
    return runner.run(checkout, work)


def show(verdict: Verdict, paid: int = 0, *, is_quick: bool = False) -> None:
    if verdict.red:
        print(report.listing(verdict.red))
    if for_review := [*verdict.weakened, *verdict.for_review]:
        print(f"For review, without effect on the exit code:\n{report.listing(for_review)}")
    for notice in verdict.notices:
        print(notice.message)
    if verdict.unverified:
        print(report.unverified(verdict.unverified))
    if verdict.in_debt:
        print(f"Debt: {len(verdict.in_debt)} recorded finding(s) set aside.")
    if paid:
        print(f"Debt paid: {paid} finding(s). Drop them with: uv run .agents/gate.py baseline")
    last = _last_line(verdict, is_quick=is_quick)
    listed = [each for each in verdict.remarks if each.severity in _ONLY_IN_FULL]
    if not all(each.message in last for each in listed):
        print(*receipt.in_full(verdict), sep="\n")
    print(last)


def _last_line(verdict: Verdict, *, is_quick: bool = False) -> str:
    if verdict.is_green:
        return receipt.line(verdict, is_quick=is_quick) or "Gate green: nothing new to check"
    red = {finding.check for finding in verdict.red}
    unknown = {finding.check for finding in verdict.unverified}
    groups = {"RED": red, "NOT VERIFIED": unknown}
    summary = "; ".join(f"{k}: {', '.join(sorted(names))}" for k, names in groups.items() if names)
    return f"Gate {summary}"


def _annotate(verdict: Verdict, prefix: str) -> None:
    for_review = [*verdict.weakened, *verdict.for_review]
    for level, findings in (("error", verdict.red), ("warning", for_review)):
        for finding in findings:
            # Only these lines may reach the runner as commands.
            print(_annotation(level, finding, prefix), file=sys.__stdout__)


def _annotation(level: str, finding: Finding, prefix: str) -> str:
    def escaped(text: str, special: str) -> str:
        return "".join(f"%{ord(c):02X}" if c in special else c for c in report.printable(text))

    properties = {"file": finding.path and prefix + finding.path, "line": finding.line}
    properties["title"] = f"{finding.check} {finding.rule}"
    listed = ",".join(f"{k}=" + escaped(str(v), "%\r\n:,") for k, v in properties.items() if v)
    return f"::{level} {listed}::" + escaped(f"{finding.message}\n{finding.remedy}", "%\r\n")
