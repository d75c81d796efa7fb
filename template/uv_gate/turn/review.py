"""Review a turn that changed files: have its own work mended and checked, and sort the red."""

import time
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

from uv_gate.base import run_lock
from uv_gate.base.finding import Finding, Severity
from uv_gate.base.roots import find_root
from uv_gate.clients.payload import Event
from uv_gate.git.change import Change, Tree
from uv_gate.git.repository import Repository
from uv_gate.git.snapshot import Snapshot
from uv_gate.project import plan, settings
from uv_gate.project.checkout import Checkout, RunMode
from uv_gate.project.settings import Autofix
from uv_gate.rescue.work import remember_red_files
from uv_gate.turn import (
    attribution,
    autofix,
    blame,
    deferred_check,
    dependencies,
    lost_work,
    pausing,
    places,
    unchecked_changes,
)
from uv_gate.turn import state as turns
from uv_gate.turn.deferred_check import DeferredCheck
from uv_gate.turn.own_work import OwnWork
from uv_gate.turn.state import Turn
from uv_gate.verdict import forbidden_tests, owed, prune_debt, runner
from uv_gate.verdict.owed import Owed
from uv_gate.verdict.verdict import Verdict, attempt, findings_of, together
from uv_gate.verdict.work import Checked, Occasion, Work


class Review(NamedTuple):
    """This is all that deciding and wording need, as plain data."""

    verdict: Verdict = Verdict()
    """Its red findings are the agent's own."""
    of_others: Sequence[Finding] = ()
    """These are red through a person's or another conversation's work, so they do not block."""
    incidents: Sequence[Finding] = ()
    """These notices tell what this turn did, such as discarding the user's work."""
    rewritten: Sequence[str] = ()
    """Autofix or pre-commit changed these files."""
    rechecked: Collection[str] = ()
    """These paths were left red in earlier turns, and the checks have looked at them again."""
    is_from_interrupted_turn: bool = False
    is_quick: bool = False
    """The review rests on a quick look, and the full check is to follow."""


def review_turn(
    event: Event, turn: Turn, repository: Repository, now: Snapshot, deadline: float
) -> tuple[Review, DeferredCheck | None]:
    """Return the review, and after a quick look the full check that is to run behind the turn."""
    own = OwnWork(repository, turn, now, event.subagent)
    losses = findings_of(lost_work.NAME, partial(lost_work.rescue, turn, repository, now))
    checkout = _checkout_for(event, own)
    projects = own.affected_projects(checkout)
    has_worked = bool(projects or own.changed_by_anyone or places.has_pushed(own.steps))
    earlier = _take_up_the_owed_check(event, checkout, has_worked=has_worked)
    names = {project.name for project in projects}.union(earlier.projects if earlier else ())
    is_users_work = bool(earlier and earlier.files != now.id and not own.changed_by_anyone)
    fixable = own.fixable_files()

    with ExitStack() as stack:
        waiting = _wait_for_other_runs(stack, checkout, deadline) if names else Verdict()
        checkout = checkout.for_seconds(deadline - time.monotonic())
        work = Work(
            change=deferred_check.with_owed_work(own.change, earlier, turn),
            projects=[checkout.project_at(name) for name in sorted(names) if waiting.is_green],
            tracked_before=own.tracked_before(),
            mend=_autofix(checkout, fixable),
            weakened_since=_last_commit_if_the_start_is_lost(own),
            occasion=_occasion(event, own, earlier),
        )
        checked = runner.run(checkout, work)
        checked = checked._replace(verdict=deferred_check.without_known(checked.verdict, earlier))
        review = of_checked(checked, own, is_users_work=is_users_work)

    incidents = together([losses, _new_dependencies(checked.checkout, own)])
    unchecked = findings_of(
        "receipt", partial(unchecked_changes.remarks, checked.checkout, own, names)
    )
    wrong_mode = [Finding.notice("settings", text) for text in settings.problems_of_the_variable()]
    review = review._replace(
        verdict=together(
            [waiting, review.verdict, unchecked, incidents._replace(notices=wrong_mode)]
        ),
        incidents=incidents.notices,
        rewritten=_note_rewritten_files(event, checked, own, fixable),
        is_from_interrupted_turn=own.is_from_interrupted_turn,
    )
    _note_the_agents_files(review.verdict, checked, own)
    if checked.is_quick and not event.subagent:
        return review, deferred_check.defer(checked, earlier, turn, is_users_work=is_users_work)
    return review, None


def of_checked(checked: Checked, own: OwnWork, *, is_users_work: bool) -> Review:
    """Sort the red by who caused it, and end a green run.

    `is_users_work` says that only a person has written since the agent's last work.
    """
    own_red: list[Finding] = []
    if is_users_work:
        of_others = list(checked.verdict.red)
    else:
        own_red, of_others = blame.split_by_author(checked, own)
    ending = findings_of("receipt", partial(_end_a_green_run, checked, own))
    return Review(
        together([checked.verdict._replace(red=own_red), ending]),
        of_others,
        rechecked=_rechecked(checked, own.turn),
        is_quick=checked.is_quick,
    )


def _checkout_for(event: Event, own: OwnWork) -> Checkout:
    turn, repository = own.turn, own.repository
    at_prompt = turn.settings
    has_no_plan = at_prompt.plan is None or plan.parse(at_prompt.plan).problem
    if has_no_plan and Checkout(repository, at_prompt).top.obstacle:
        # The turn may have run `adopt`, and is then judged by the plan that it wrote.
        at_prompt = at_prompt._replace(plan=settings.load(repository.root).plan)
    base, since = (turn.start or own.now).head, own.authors.end_of_unseen_changes()
    checkout = Checkout(repository, at_prompt, RunMode.STOP, base=base, reuses_since=since)
    if turn.forbids_tests or pausing.NO_TESTS in pausing.words_in(event.last_message):
        return forbidden_tests.switch_off_checks(checkout)
    return checkout


def _take_up_the_owed_check(event: Event, checkout: Checkout, *, has_worked: bool) -> Owed | None:
    """A turn that did nothing to the files leaves a check that is under way alone."""
    if not event.subagent and (has_worked or owed.is_due(checkout.store)):
        return deferred_check.take_up(checkout.store)
    return None


def _wait_for_other_runs(stack: ExitStack, checkout: Checkout, deadline: float) -> Verdict:
    """Take the run lock. The verdict is "not verified" if that takes too long."""

    def wait() -> list[Verdict]:
        seconds = max(1, round(deadline - time.monotonic()))
        stack.enter_context(run_lock.exclusive_run(checkout.root, seconds))
        return []

    return attempt("checks", "", wait)


def _autofix(checkout: Checkout, fixable: dict[str, autofix.Edits]) -> Callable[[], object] | None:
    if fixable and checkout.settings.autofix is not Autofix.OFF:
        return partial(autofix.run, checkout, fixable)
    return None


def _last_commit_if_the_start_is_lost(own: OwnWork) -> Tree | None:
    if own.turn.start or not own.now.head:
        return None
    return Tree.of_commit(own.repository, own.now.head, ignored_as_in=own.change.after)


def _occasion(event: Event, own: OwnWork, earlier: Owed | None) -> Occasion | None:
    """Return None where nobody would hear the result of a full check behind the turn.

    Such a result is told only in the checkout that the conversation is in. What a subagent wrote
    in its parent's checkout is judged again at the parent's Stop.
    """
    if event.subagent:
        is_heard_later = bool(own.turn.scope)
    else:
        is_heard_later = own.repository.root == find_root(event.cwd, event.home)
    if not is_heard_later or own.repository.store.is_forgetful:
        return None
    was_lost_twice = bool(earlier and earlier.lost >= 2)
    return Occasion(
        is_attended=partial(event.client.is_attended, event),
        has_pushed=places.has_pushed(own.steps),
        has_misled=own.turn.files_at_block == own.now.id or was_lost_twice,
    )


def _end_a_green_run(checked: Checked, own: OwnWork) -> list[Finding]:
    """Name the work that no check saw, and take what was mended out of the debt file."""
    verdict, checkout = checked.verdict, checked.checkout
    if not verdict.is_green or verdict.weakened or checked.is_quick or own.turn.scope:
        return []
    remarks = [Finding.remark("receipt", Severity.NOT_CHECKED, each) for each in own.unjudged]
    if not checked.prepared:
        return remarks
    if checkout.mode is RunMode.STOP:
        return remarks + prune_debt.prune(checked)
    if turns.under_way(checkout.root):
        return remarks  # That turn would be taken for the one that changed the debt file.
    paid = prune_debt.prune(checked)
    return remarks + [Finding.notice(each.check, each.message) for each in paid]


def _note_rewritten_files(
    event: Event, checked: Checked, own: OwnWork, fixable: dict[str, autofix.Edits]
) -> list[str]:
    """Return the files that the gate rewrote. Those of the edit tool still count as its work."""
    written = Change(own.change.after, checked.change.after).paths
    if not written:
        return []
    # An install may write a file that git ignores, such as a module with the version.
    visible = sorted(own.repository.visible_files().intersection(written))
    for path in visible:
        if path in fixable and fixable[path].is_as_edited:
            attribution.note_rewrite(event, own.repository.root / path)
    return visible


def _new_dependencies(checkout: Checkout, own: OwnWork) -> Verdict:
    if own.turn.scope or not checkout.settings.wants(dependencies.NAME):
        return Verdict()
    notices = partial(dependencies.notices, checkout, own.change, own.authors)
    return findings_of(dependencies.NAME, notices)


def _note_the_agents_files(verdict: Verdict, checked: Checked, own: OwnWork) -> None:
    """A later turn may throw these files away, which is no loss if they were left red."""
    turn, authors = own.turn, own.authors
    if not turn.start or turn.scope or not (verdict.ran or verdict.red):
        return
    change = own.change.ending_at(checked.change.after)
    edited = [path for path in change.paths if authors.has_edited(path)]
    if edited and authors.ran_no_command:
        change = change.limited_to(edited)
    remember_red_files(own.repository, turn.start, change, is_red=bool(verdict.red))


def _rechecked(checked: Checked, turn: Turn) -> set[str]:
    """Return the files and folders that were left red, and whose findings would have shown."""
    if checked.verdict.unverified or not checked.prepared or checked.is_quick:
        return set()
    return {
        path
        for _, path in turn.reported_red
        if not path or checked.checkout.project_at(path).name in checked.projects
    }
