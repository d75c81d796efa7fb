"""All that comes before the checks, and may write a file: installs, autofix and pre-commit."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from uv_gate.base import process, stale_caches
from uv_gate.base.errors import BrokenConfigError, NotVerifiedError
from uv_gate.base.finding import Finding
from uv_gate.checks import conflicts, pre_commit
from uv_gate.envs import building, own_environment
from uv_gate.envs.prepared import PreparedProject
from uv_gate.envs.preparing import prepare
from uv_gate.git.change import Change
from uv_gate.project.checkout import Checkout, Project, RunMode
from uv_gate.verdict import forbidden_tests, steps
from uv_gate.verdict.steps import Step
from uv_gate.verdict.verdict import Verdict, attempt, together
from uv_gate.verdict.work import Checked, Work

_PATH_IS_NOT_ASCII = (
    "this project's path is not ASCII, so on Windows a Python before 3.13 cannot import it outside "
    "the gate and pytest. Use 3.13 or newer (`uv python pin 3.13`), or move the project."
)


def get_ready(checkout: Checkout, work: Work) -> Checked:
    """The checkout and the change that this returns have the files as they are afterwards."""
    if not work.projects:
        return Checked(Verdict(), checkout, work.change)
    process.end_tools_on_exit_signals()
    ready, preparing = _environments(work.projects, work.change)
    parts = [preparing, forbidden_tests.verdict(checkout, work.projects)]
    if refusal := checkout.repository.refusal:
        parts.append(Verdict.of([Finding.unverified("git", refusal)]))
    if ready and work.mend:
        # Whatever stops a tool here stops its checks too, and they say so.
        with suppress(BrokenConfigError, NotVerifiedError):
            work.mend()
    # The hooks may rewrite files, so they ran with the quick look, and not behind the turn.
    if ready and checkout.settings.pre_commit and checkout.mode is not RunMode.BACKGROUND:
        parts.append(attempt(pre_commit.NAME, "", partial(_pre_commit, checkout, work.change)))
    checkout = checkout.refreshed()
    stale_caches.drop_bytecode(checkout.store.bytecode, checkout.root)
    parts.append(attempt(conflicts.NAME, "", partial(_conflicts, checkout)))
    projects = [replace(project, checkout=checkout) for project in ready]
    return Checked(together(parts), checkout, work.change.ending_at(checkout.tree), projects)


def _environments(
    projects: Sequence[Project], change: Change
) -> tuple[list[PreparedProject], Verdict]:
    """Return the projects whose environments are ready, and what there is to say of the others."""
    ready = []

    def prepare_one(project: Project) -> Iterator[Verdict]:
        steps.announce("environment", project)
        prepared, notices = building.prepare_to_run(project, change.paths)
        ready.append(prepared)
        if prepared.environment.misread_paths:
            notices.append(_PATH_IS_NOT_ASCII)
        yield Verdict(notices=[Finding.notice("environment", text) for text in notices])
        if failure := prepared.environment.failure:
            is_touched = any(own_environment.is_made_from(project.home, p) for p in change.paths)
            if is_touched and failure.may_be_projects_fault:
                raise BrokenConfigError(str(failure))
            raise failure

    verdicts = [attempt("environment", each.name, partial(prepare_one, each)) for each in projects]
    return ready, together(verdicts)


def _pre_commit(checkout: Checkout, change: Change) -> Iterator[Verdict]:
    """The root need not be among the projects that were prepared."""
    yield steps.run(Step(pre_commit, prepare(checkout.top)), change).verdict


def _conflicts(checkout: Checkout) -> Iterator[Verdict]:
    yield Verdict(red=conflicts.in_template_files(checkout.root), ran=frozenset([conflicts.NAME]))
    # Whether to commit a file is the user's choice, so no agent is sent back for that.
    if not checkout.repository.is_absent and not checkout.mode.has_no_change:
        ignored = conflicts.ignored_files(checkout.root)
        if checkout.mode.is_of_a_turn:
            ignored = [Finding.notice(f.check, f"{f.message}. {f.remedy}") for f in ignored]
        yield Verdict.of(ignored)
