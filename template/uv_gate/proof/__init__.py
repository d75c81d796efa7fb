"""After a green run: is the change's own work finished, run by a test, and really checked by it?"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

from uv_gate.base.errors import BrokenConfigError, NotVerifiedError, TimedOutError
from uv_gate.base.finding import Finding
from uv_gate.base.store import digest
from uv_gate.envs.prepared import PreparedProject
from uv_gate.envs.preparing import prepare
from uv_gate.git.change import Change
from uv_gate.project.checkout import Checkout
from uv_gate.proof import earlier_source, findings, memory, planted_bugs, source, unfinished
from uv_gate.proof.findings import NAME
from uv_gate.proof.green_run import GreenRun

__all__ = ["NAME", "find"]

TIMES_FOR_A_BRANCH = 40
_SECONDS_TO_REMOVE_A_FILE = 0.00005


def find(
    checkout: Checkout, change: Change, names: Sequence[str], *, is_branch: bool = False
) -> list[Finding]:
    """`names` are the projects that are green. A red finding is to cost one block, and no more."""
    seconds = checkout.settings.proof_seconds * (TIMES_FOR_A_BRANCH if is_branch else 1)
    if not seconds:
        return []
    end = time.monotonic() + seconds - len(change.after.files) * _SECONDS_TO_REMOVE_A_FILE
    change = memory.whole_work(checkout, change)
    projects = [prepare(checkout.project_at(name)) for name in names]
    changed = [path for project in projects for path in source.changed_files(project, change)]
    if not changed:
        memory.end_work(checkout)
        return []
    packages = [project.environment.fingerprint for project in projects]
    key = digest(change.after.id, memory.code_before(change), packages, checkout.settings, seconds)
    if (found := memory.recall(checkout, key)) is None:
        hurried = replace(checkout, deadline=min(end, checkout.deadline or end))
        projects = [replace(project, checkout=hurried) for project in projects]
        found = _as_far_as_it_gets(_prove(projects, change, changed, seconds))
    memory.keep(checkout, change, key, found)
    return found


def _as_far_as_it_gets(search: Iterator[Finding]) -> list[Finding]:
    """Proof claims nothing where it cannot run, and it never fails a run that is green."""
    found: list[Finding] = []
    try:
        found.extend(search)
    except TimedOutError:
        found.append(findings.logged("the time ran out. To give it more, raise `proof_seconds`."))
    except (BrokenConfigError, NotVerifiedError, OSError, RecursionError) as error:
        found.append(findings.logged(f"it could not run: {error}"))
    return found


def _prove(
    projects: list[PreparedProject], change: Change, changed: list[str], seconds: float
) -> Iterator[Finding]:
    checkout, edits = projects[0].checkout, {}
    change.before.fetch(changed)
    change.after.fetch(changed)
    for path in changed:
        _need_time(checkout)
        edits[path] = source.edit_of(path, change)
    due = []
    for function in (function for edit in edits.values() for function in edit.functions):
        _need_time(checkout)
        if first := next(unfinished.find(function, change), None):
            yield findings.unproven(function.path, *first)
        if source.needs_a_test(function, change):
            due.append(function)
    if not due and not any(edit.changes_old_code for edit in edits.values()):
        return
    suites = [suite for project in projects if (suite := GreenRun(project, change)).passing]
    yield from earlier_source.find(change, edits, suites)
    _need_time(checkout)
    if due and suites:
        yield from planted_bugs.find(change, due, suites, patience=seconds / 5)


def _need_time(checkout: Checkout) -> None:
    if time.monotonic() > (checkout.deadline or 0):
        raise TimedOutError
