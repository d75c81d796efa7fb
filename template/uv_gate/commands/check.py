"""`check`: every check, always, with today's settings and no file rewritten."""

import os
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from uv_gate.base import report, run_lock
from uv_gate.base.finding import Severity
from uv_gate.checks import known_debt, secrets
from uv_gate.clients import attendance
from uv_gate.commands import annotations
from uv_gate.git.repository import Repository
from uv_gate.project.checkout import Checkout, RunMode
from uv_gate.verdict import last_green, owed, receipt, runner
from uv_gate.verdict.verdict import Verdict
from uv_gate.verdict.work import Checked, Occasion, Work

_NOTHING_NEW = (
    "Gate green: no file that a check is known to read has changed since the last green run. "
    "After a change in a server or outside the repository, leave out `--changed`."
)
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
        annotations.annotate(verdict, Repository.open(root).prefix)
    paid = 0
    if not verdict.unverified and all(map(known_debt.can_be_debt, verdict.red)):
        paid = known_debt.paid(Checkout.open(root), verdict.in_debt, verdict.ran)
    show(verdict, paid=paid)
    annotations.add_to_the_summary([_last_line(verdict), *receipt.in_full(verdict)])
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
    from uv_gate.turn import background, deferred_check

    earlier = deferred_check.take_up(checked.checkout.store)
    deferred = deferred_check.defer(checked, earlier, turn=None)
    background.start(checked.checkout.root, deferred, turn=None, event=None)


def judge(root: Path, base: str | None, mode: RunMode) -> Checked | None:
    """Return None, after saying so, if the base cannot be found."""
    checkout = Checkout.open(root, mode)
    changed = mode is RunMode.CHECK_CHANGED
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
    # A server may have changed since any earlier run, and here no hook has seen the commands.
    checkout = replace(checkout, base=commit, reuses_since=time.time() if changed else 0)
    change, projects = last_green.work_since(checkout) if changed else (None, checkout.projects)
    tracked = secrets.Tracked([commit]) if commit else None
    work = Work(
        change or checkout.uncommitted(commit), projects, tracked, is_branch=base is not None
    )
    if changed and not checkout.store.is_in_temp:  # No hook would find a result there.
        work = work._replace(occasion=Occasion(partial(attendance.of_claude_code, None)))
    return runner.run(checkout, work)


def show(verdict: Verdict, *, paid: int = 0, is_quick: bool = False) -> None:
    if verdict.red:
        print(report.listing(verdict.red))
    if for_review := [*verdict.weakened, *verdict.for_review]:
        print("Review these changes to the checks. They do not affect the exit code:")
        print(report.listing(for_review))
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
        return receipt.line(verdict, is_quick=is_quick) or _NOTHING_NEW

    red = {finding.check for finding in verdict.red}
    unknown = {finding.check for finding in verdict.unverified}
    groups = {"RED": red, "NOT VERIFIED": unknown}
    summary = "; ".join(f"{k}: {', '.join(sorted(names))}" for k, names in groups.items() if names)
    return f"Gate {summary}"
