"""Run the checks on a change. Stop and `check` differ only in the `Work` that they hand in."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from uv_gate import proof, weakening
from uv_gate.base import newer_python, paths, process, stale_caches
from uv_gate.base.errors import BrokenConfigError, NotVerifiedError
from uv_gate.base.finding import CONFIG, Finding, Weight
from uv_gate.base.store import digest
from uv_gate.checks import (
    Check,
    conflicts,
    coverage,
    extra,
    formatting,
    imports,
    lint,
    lock,
    no_tests,
    plan_is_current,
    pre_commit,
    saved_errors,
    secrets,
    tests,
    types,
)
from uv_gate.envs import building, own_environment
from uv_gate.envs.prepared import PreparedProject
from uv_gate.envs.preparing import prepare
from uv_gate.git.change import Change, Tree
from uv_gate.project import settings
from uv_gate.project.checkout import Checkout, Project
from uv_gate.suite import runs
from uv_gate.verdict import last_green, not_tested, one_check, receipt, steadiness, unread
from uv_gate.verdict.verdict import Verdict, attempt, together
from uv_gate.weakening import syntax

SIDE_BY_SIDE: tuple[Check, ...] = (tests, types, lint, formatting, lock)
"""For each project. Their result rests on the tree alone, so a green one is reused."""
AFTER_GREEN_TESTS: tuple[Check, ...] = (no_tests, coverage)
"""For each project. They read the recorded pytest run."""
OF_THE_CHANGE: tuple[Check, ...] = (imports, saved_errors)
"""For each project. They read what the change did, and are named only where they are red."""
_ACCENT = (
    "this project's path is not ASCII, so on Windows a Python before 3.13 cannot import it outside "
    "the gate and pytest. Use 3.13 or newer (`uv python pin 3.13`), or move the project."
)
_WITHOUT_PACKAGES: tuple[Check, ...] = (lint, formatting, lock)
_OF_THE_FILES: tuple[Check, ...] = (types, lint, formatting)


class Work(NamedTuple):
    change: Change
    projects: Sequence[Project]
    tracked_before: secrets.Tracked | None = None
    """What git held before the work. With None, no new secret is looked for."""
    mend: Callable[[], object] | None = None
    """Rewrites files, once their environments are ready and before any check reads them."""
    weakened_since: Tree | None = None
    """Where weakening is judged from, if not from the start of the change."""
    is_branch: bool = False
    """Nobody waits for a turn to end, so proof may take longer."""


class Checked(NamedTuple):
    verdict: Verdict
    checkout: Checkout
    """As the checks saw it."""
    change: Change
    projects: Sequence[str] = ()
    """The names of those that were checked."""

    @property
    def prepared(self) -> list[PreparedProject]:
        return [prepare(self.checkout.project_at(name)) for name in self.projects]


class _Result(NamedTuple):
    verdict: Verdict
    key: str = ""
    """Under which it may be reused."""


_Sequel = Callable[[Checked], object]
_Results = dict[tuple[Check, Project], _Result]


def run(checkout: Checkout, work: Work) -> Checked:
    _go_on_in_a_python_that_reads(checkout, work.change)
    proved: dict[str, Verdict] = {}

    def prove(checked: Checked) -> Verdict:
        if (tree := checked.change.after.id) not in proved:
            proved[tree] = attempt(proof.NAME, "", partial(_proof, checked, work))
        return proved[tree]

    checked = run_checks(checkout, work, prove if len(work.projects) == 1 else None)
    checkout, change, verdict = checked.checkout, checked.change, checked.verdict
    if work.weakened_since:
        change = Change(work.weakened_since, change.after, change.since)
    parts = [verdict, _settings(checkout, verdict)]
    if checked.projects:
        stale = partial(plan_is_current.notices, checkout)
        parts.append(attempt(plan_is_current.NAME, "", lambda: [Verdict.of(stale())]))
    if checkout.settings.wants(weakening.NAME) and not verdict.is_cut_short:
        parts.append(attempt(weakening.NAME, "", partial(_weakening, checkout, change, verdict)))
    if verdict.is_green and tests.NAME in verdict.ran:
        parts.append(prove(checked))
    if (before := work.tracked_before) and checkout.settings.wants(secrets.NAME):
        find = partial(secrets.find, checkout.repository, before)
        parts.append(attempt(secrets.NAME, "", lambda: [Verdict.of(find())]))
    if verdict.is_green:
        parts.insert(0, attempt("receipt", "", partial(_for_the_receipt, checked, change)))
    return checked._replace(verdict=together(parts), change=change)


def _go_on_in_a_python_that_reads(checkout: Checkout, change: Change) -> None:
    with suppress(BrokenConfigError, NotVerifiedError):  # The checks tell that.
        for project in {checkout.owner(path) for path in syntax.unreadable(change)}:
            environment = prepare(project).environment
            newer_python.take_over(environment.python, environment.python_version)


def _for_the_receipt(checked: Checked, change: Change) -> Iterator[Verdict]:
    yield Verdict.of(receipt.passed(checked.prepared, change, checked.verdict))
    yield Verdict.of(unread.remarks(checked.checkout, checked.prepared, change))


def run_checks(checkout: Checkout, work: Work, once_tested: _Sequel | None = None) -> Checked:
    """Those whose findings can be debt. All that may write a file runs first.

    `once_tested` starts as soon as the tests are green, since the type checker may take longer.
    """
    if not work.projects:
        return Checked(Verdict(), checkout, work.change)
    process.end_tools_on_exit_signals()
    ready, preparing = _prepare(work.projects, work.change)
    parts = [preparing, not_tested.verdict(checkout, work.projects)]
    if refusal := checkout.repository.refusal:
        parts.append(Verdict.of([Finding.unverified("git", refusal)]))
    if ready and work.mend:
        # Whatever stops a tool here stops its checks too, and they say so.
        with suppress(BrokenConfigError, NotVerifiedError):
            work.mend()
    if ready:
        parts.append(_at_the_root(pre_commit, checkout, partial(one_check.run, change=work.change)))

    checkout, began = checkout.refreshed(), time.time()
    change = work.change.ending_at(checkout.tree)
    projects = [replace(project, checkout=checkout) for project in ready]
    stale_caches.drop_bytecode(checkout.store.bytecode, checkout.root)
    parts.append(attempt(conflicts.NAME, "", lambda: [_conflicts(checkout)]))
    results: _Results = {}
    for project in projects:  # In turn, since their tests may share a port or a database.
        results |= _check_project(project, change, once_tested)
    if projects:
        key = digest(_key(change, projects), extra.due(checkout, change))
        reusing = partial(one_check.run_or_reuse, change=change, key=key)
        results[extra, checkout.top] = _Result(_at_the_root(extra, checkout, reusing), key)
    is_steady = steadiness.has_held_still(checkout, projects, change, began)
    results = _after_what_the_tests_wrote(checkout, change, results, is_steady=is_steady)
    verdict = together([*parts, *(result.verdict for result in results.values())])
    names = [project.name for project in projects]
    last_green.note(checkout, names, is_green=verdict.is_green and is_steady)
    return Checked(verdict, checkout, change, names)


def _prepare(projects: Sequence[Project], change: Change) -> tuple[list[PreparedProject], Verdict]:
    """The projects whose environments are ready, and what there is to say of the others."""
    ready = []

    def prepare_one(project: Project) -> Iterator[Verdict]:
        one_check.announce("environment", project)
        prepared, notices = building.prepare_to_run(project, change.paths)
        ready.append(prepared)
        notices += [_ACCENT] if prepared.environment.misread_paths else []
        yield Verdict(notices=[Finding.notice("environment", text) for text in notices])
        if failure := prepared.environment.failure:
            is_touched = any(own_environment.is_made_from(project.home, p) for p in change.paths)
            is_red = is_touched and failure.may_be_projects_fault
            raise BrokenConfigError(str(failure)) if is_red else failure

    verdicts = [attempt("environment", each.name, partial(prepare_one, each)) for each in projects]
    return ready, together(verdicts)


def _at_the_root(
    check: Check, checkout: Checkout, judge: Callable[[Check, PreparedProject], Verdict]
) -> Verdict:
    """The root need not be among the projects that were prepared."""
    if not checkout.settings.wants(check.NAME):
        return Verdict()
    return attempt(check.NAME, "", lambda: [judge(check, prepare(checkout.top))])


def _check_project(
    project: PreparedProject, change: Change, once_tested: _Sequel | None
) -> _Results:
    key = _key(change, [project])
    checks = _WITHOUT_PACKAGES if project.environment.failure else SIDE_BY_SIDE

    def run_side_by_side(check: Check) -> Verdict:
        judge = partial(one_check.run_or_reuse, check, project, change, key)
        return attempt(check.NAME, project.name, lambda: [judge()])

    with ThreadPoolExecutor(len(SIDE_BY_SIDE)) as pool:
        running = {check: pool.submit(run_side_by_side, check) for check in checks}
        if once_tested and tests in running and running[tests].result().ran:
            ended = together(each.result() for each in running.values() if each.done())
            if ended.is_green:
                once_tested(Checked(ended, project.checkout, change, [project.name]))
        verdicts = {check: each.result() for check, each in running.items()}
    results: _Results = {(check, project): _Result(found, key) for check, found in verdicts.items()}
    faulted = {finding[1:3] for finding in verdicts.get(types, Verdict()).red}
    for check in () if project.checkout.options.is_baseline else OF_THE_CHANGE:
        found = one_check.run(check, project, change)
        red = [finding for finding in found.red if finding[1:3] not in faulted]
        results[check, project] = _Result(found._replace(red=red, ran=frozenset()))
    tested = verdicts.get(tests, Verdict())
    for check in AFTER_GREEN_TESTS if tested.ran and tested.is_green else ():
        results[check, project] = _Result(one_check.run(check, project, change))
    return results


def _key(change: Change, projects: list[PreparedProject]) -> str:
    packages = [project.environment.fingerprint for project in projects]
    return digest(change.after.id, packages, projects[0].settings)


def _after_what_the_tests_wrote(
    checkout: Checkout, change: Change, results: _Results, *, is_steady: bool
) -> _Results:
    """A result belongs to a tree only if that tree held still while the tools ran."""
    now = checkout.refreshed()
    written = Change(change.after, now.tree).paths
    renewed = dict(results)
    for (check, project), result in results.items():
        if result.key and is_steady and not written:
            one_check.keep_if_green(check, project, result.key, result.verdict)
        if check in _OF_THE_FILES and any(
            project.owns(path) and paths.is_checked_by_tools(path) for path in written
        ):
            again = one_check.run(
                check, prepare(now.project_at(project.name)), change.ending_at(now.tree)
            )
            renewed[check, project] = _Result(again)
    return renewed


def _conflicts(checkout: Checkout) -> Verdict:
    return Verdict(red=conflicts.in_template_files(checkout.root), ran=frozenset([conflicts.NAME]))


def _settings(checkout: Checkout, verdict: Verdict) -> Verdict:
    """A wrong setting is the user's to mend, so it blocks no agent. It may have named a check."""
    problems = checkout.settings.problems
    if checkout.options.is_stop:
        return Verdict.of([Finding.unverified("settings", p) for p in problems if verdict.ran])
    remedy = "Correct the setting."
    return Verdict(red=[Finding("settings", settings.PATH, 0, CONFIG, p, remedy) for p in problems])


def _weakening(checkout: Checkout, change: Change, checks: Verdict) -> Iterator[Verdict]:
    def judge(search: Iterator[Finding]) -> Iterator[Verdict]:
        for found in search:
            if found.weight is Weight.RED:
                yield Verdict(weakened=[found])
            elif found.weight is Weight.NOTICE and found.rule:
                yield Verdict(for_review=[found])
            else:
                yield Verdict.of([found])

    for search in weakening.searches(checkout.top, change, list(checks.red)):
        yield attempt(weakening.NAME, "", partial(judge, search))
    runs.record_reported(checkout, list(checks.red), change.after)


def _proof(checked: Checked, work: Work) -> Iterator[Verdict]:
    found = proof.find(checked.checkout, checked.change, checked.projects, is_branch=work.is_branch)
    verdict = Verdict.of(found)
    yield verdict._replace(red=(), weakened=verdict.red)
