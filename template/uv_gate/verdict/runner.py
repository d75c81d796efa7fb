"""Judge a change. Stop and `check` differ only in the `Work` that they hand in."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from uv_gate import mutation, weakening
from uv_gate.base import newer_python, paths
from uv_gate.base.errors import BrokenConfigError, NotVerifiedError
from uv_gate.base.finding import CONFIG, Finding, Severity
from uv_gate.base.store import digest
from uv_gate.checks import plan_is_current, secrets
from uv_gate.envs.preparing import prepare
from uv_gate.fence import blind_spots
from uv_gate.git.change import Change
from uv_gate.project import settings
from uv_gate.project.checkout import Checkout, RunMode
from uv_gate.source import syntax
from uv_gate.testrun import history
from uv_gate.verdict import (
    cache,
    full_check,
    preparing,
    quick_look,
    receipt,
    schedule,
    unchecked_files,
)
from uv_gate.verdict.verdict import Verdict, attempt, findings_of, together
from uv_gate.verdict.work import Checked, Work
from uv_gate.weakening import protected, reported_findings

# Where nobody waits for a turn to end, proof may take this many times `proof_seconds`.
_PROOF_BEHIND_A_TURN = 10
_PROOF_OF_A_BRANCH = 40


def run(checkout: Checkout, work: Work) -> Checked:
    _switch_to_a_newer_python_if_needed(checkout, work.change)
    checked = ready = preparing.get_ready(checkout, work)
    checkout, change = ready.checkout, ready.change
    _switch_to_a_newer_python_if_needed(
        checkout, change
    )  # The formatter may have written newer syntax.
    if work.weakened_since:
        change = Change(work.weakened_since, change.after, change.since)
    if ready.prepared and work.occasion and schedule.takes_the_quick_look(ready, work.occasion):
        checked = quick_look.run(ready)
    elif ready.prepared:
        prove = partial(_proof, ready._replace(change=change), work)
        checked = full_check.run(ready, partial(attempt, mutation.NAME, "", prove))
    checked = checked._replace(change=change)
    parts = [checked.verdict, _wrong_settings(checkout, checked.verdict)]
    if checked.prepared:
        parts.append(findings_of(plan_is_current.NAME, partial(plan_is_current.notices, checkout)))
    if checkout.settings.wants(weakening.NAME):
        parts.append(attempt(weakening.NAME, "", partial(_weakening, checked)))
    parts.append(attempt(weakening.NAME, "", partial(_protected, checkout, change)))
    if (before := work.tracked_before) and checkout.settings.wants(secrets.NAME):
        parts.append(
            findings_of(secrets.NAME, partial(secrets.newly_tracked, checkout.repository, before))
        )
    if checked.verdict.is_green:
        parts.insert(0, findings_of("receipt", partial(receipt.passed, checked)))
    if checked.verdict.is_green and not checked.is_quick:
        unchecked = partial(unchecked_files.remarks, checked)
        parts.insert(1, findings_of("receipt", unchecked))
    parts.append(Verdict.of(blind_spots.take(checkout.store)))
    return checked._replace(verdict=together(parts))


def run_checks(checkout: Checkout, work: Work) -> Checked:
    """Run only the checks whose findings can be debt."""
    ready = preparing.get_ready(checkout, work)
    return full_check.run(ready) if ready.prepared else ready


def _switch_to_a_newer_python_if_needed(checkout: Checkout, change: Change) -> None:
    with suppress(BrokenConfigError, NotVerifiedError):  # The checks tell that.
        for project in {checkout.owner(path) for path in syntax.unreadable(change)}:
            environment = prepare(project).environment
            newer_python.take_over(environment.python, environment.python_version)


def _wrong_settings(checkout: Checkout, verdict: Verdict) -> Verdict:
    """A wrong setting is the user's to mend, so it blocks no agent. It may have named a check."""
    problems = checkout.settings.problems
    if checkout.mode.is_of_a_turn:
        return Verdict.of([Finding.unverified("settings", p) for p in problems if verdict.ran])
    remedy = "Correct the setting."
    return Verdict(red=[Finding("settings", settings.PATH, 0, CONFIG, p, remedy) for p in problems])


def _proof(ready: Checked, work: Work) -> Iterator[Verdict]:
    checkout, change = ready.checkout, ready.change
    seconds = checkout.settings.proof_seconds
    if work.is_branch:
        seconds *= _PROOF_OF_A_BRANCH
    elif checkout.mode is RunMode.BACKGROUND:
        seconds *= _PROOF_BEHIND_A_TURN
    if not seconds:
        return
    # The user may have edited a page between the last green run and their prompt.
    before = {path: change.before.files.get(path) for path in filter(paths.is_python, change.paths)}
    key = cache.key_of(change, ready.prepared, before, seconds)
    if (found := cache.recall(mutation.NAME, checkout.top, change, key)) is None:
        found = mutation.prove(ready.prepared, change, seconds)
        cache.keep(mutation.NAME, checkout.top, key, found, 0)
    verdict = Verdict.of(found)
    yield verdict._replace(red=(), weakened=verdict.red)


def _weakening(checked: Checked) -> Iterator[Verdict]:
    checkout, change, red = checked.checkout, checked.change, list(checked.verdict.red)
    if checked.is_quick:
        checkout = checkout.for_seconds(2 * quick_look.seconds_for(checked))
    key = _key_of_weakening(checked)
    if (found := cache.recall(weakening.NAME, checkout.top, change, key)) is None:
        found = _search(checkout, change, red)
        is_whole = all(finding.severity is not Severity.UNVERIFIED for finding in found)
        cache.keep(weakening.NAME, checkout.top, key if is_whole else "", found, 0)
    reported_findings.record(checkout, red, change.after)
    for finding in found:
        if finding.severity is Severity.RED and finding.rule != CONFIG:
            yield Verdict(weakened=[finding])
        elif finding.severity is Severity.NOTICE and finding.rule:
            yield Verdict(for_review=[finding])
        elif not checked.is_quick:
            yield Verdict.of([finding])


def _protected(checkout: Checkout, change: Change) -> Iterator[Verdict]:
    """The user has named these files, so `skip` does not switch this off."""
    yield Verdict(weakened=list(protected.changed_files(checkout, change)))


def _search(checkout: Checkout, change: Change, red: list[Finding]) -> list[Finding]:
    """What one search found before it failed still counts, and so do the other searches."""
    found: list[Finding] = []

    def gather(search: Iterator[Finding]) -> list[Verdict]:
        found.extend(search)
        return []

    for search in weakening.searches(checkout.top, change, red):
        trouble = attempt(weakening.NAME, "", partial(gather, search))
        found += [*trouble.red, *trouble.unverified]
    return found


def _key_of_weakening(checked: Checked) -> str:
    """A finding of weakening also rests on what was red during the turn."""
    checkout, change = checked.checkout, checked.change
    packages = [project.environment.fingerprint for project in checked.prepared]
    failed = (history.failed_since(p, change.since) for p in checked.prepared if change.since)
    red = [finding.key for finding in checked.verdict.red]
    meantime = sorted(set().union(*failed)), reported_findings.during(checkout.top, change)
    trees = change.before.id, change.after.id
    return digest(trees, packages, checkout.settings, checked.is_quick, red, meantime)
