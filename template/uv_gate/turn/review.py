"""A Stop with a change: find the agent's own work, have it mended and checked, and sort the red."""

import time
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

from uv_gate.base import files, paths, run_lock
from uv_gate.base.finding import Finding, Severity
from uv_gate.base.roots import find_root
from uv_gate.base.store import Store
from uv_gate.checks import secrets
from uv_gate.clients import FOLDERS
from uv_gate.clients.payload import Event
from uv_gate.git.change import Change, Tree
from uv_gate.git.repository import Repository
from uv_gate.git.snapshot import Snapshot
from uv_gate.project import plan as plan_file
from uv_gate.project import settings
from uv_gate.project.checkout import Checkout, Project, RunMode
from uv_gate.project.settings import Autofix, Settings
from uv_gate.rescue.work import note_ending
from uv_gate.turn import (
    attribution,
    autofix,
    dependencies,
    lost_work,
    owed_work,
    own_work,
    pausing,
    places,
    shared_checkout,
)
from uv_gate.turn import state as turns
from uv_gate.turn.attribution import Authors
from uv_gate.turn.owed_work import PutOff
from uv_gate.turn.own_work import OwnWork
from uv_gate.turn.state import Turn
from uv_gate.verdict import forbidden_tests, owed, prune_debt, runner, scope
from uv_gate.verdict.owed import Owed
from uv_gate.verdict.verdict import Verdict, attempt, together
from uv_gate.verdict.work import Checked, Occasion, Work


class Review(NamedTuple):
    """All that deciding and wording need, as plain data."""

    verdict: Verdict = Verdict()
    """Its red is the agent's own."""
    of_others: Sequence[Finding] = ()
    """What is red through a person's or another conversation's work. It is told, with no block."""
    incidents: Sequence[Finding] = ()
    """Notices of what this turn did, such as discarding the user's work."""
    rewritten: Sequence[str] = ()
    """The files that autofix or pre-commit changed."""
    rechecked: Collection[str] = ()
    """Of the paths that were left red in earlier turns, those that the checks looked at again."""
    is_from_interrupted_turn: bool = False
    is_quick: bool = False
    """It rests on a quick look, and the full check is to follow."""


def review_turn(
    event: Event, turn: Turn, repository: Repository, now: Snapshot, deadline: float
) -> tuple[Review, PutOff | None]:
    """Also returns the full check that is to run once the turn ends, if one was put off."""
    wrote = Authors(event.conversation, repository.root, (turn.start or now).time, event.subagent)
    own = own_work.find(repository, turn, now, wrote)
    lost = _notices(lost_work.NAME, partial(lost_work.rescue, turn, repository, now))
    fixable = own_work.fixable(repository, turn, own.change, wrote) if turn.start else {}
    steps = places.steps_of(turn)
    checkout = _checkout_for(event, turn, repository, (turn.start or now).head)
    projects = _due(checkout, turn, own, steps, now) if own.start else checkout.projects
    has_pushed = places.has_pushed(steps)
    earlier = _owed_check(
        event, checkout.store, has_worked=bool(projects or own.changed or has_pushed)
    )
    names = sorted(
        {project.name for project in projects}.union(earlier.projects if earlier else ())
    )
    work = Work(
        owed_work.together_with(earlier, own.change, turn),
        [],
        own_work.tracked_before(repository, turn, now),
        occasion=_occasion(event, turn, repository.root, now, earlier, has_pushed=has_pushed),
    )
    with ExitStack() as stack:
        waiting = _take_turns(stack, checkout, deadline) if names else Verdict()
        checkout = checkout.for_seconds(deadline - time.monotonic())
        work = work._replace(projects=[checkout.project_at(n) for n in names if waiting.is_green])
        checked = _check(checkout, turn, now, work, fixable)
        checked = checked._replace(verdict=owed_work.without_the_heard(earlier, checked.verdict))
        is_users = bool(earlier and not own.changed and earlier.files != now.id)
        red, of_others = _by_author(checked, turn, own, wrote, is_users=is_users)
        ending = (
            Verdict() if turn.scope else _notices("receipt", partial(_at_the_end, checked, own))
        )
    rewritten = _rewritten(event, checked, own, fixable)
    added = _new_dependencies(checked.checkout, turn, own, wrote)
    verdict = together([waiting, checked.verdict._replace(red=red), ending])
    if verdict.ran or red:
        _note_ending(
            turn, own.change.ending_at(checked.change.after), checked, wrote, is_red=bool(red)
        )
    resumed = own_work.tree_at(repository, turn, turn.resumed)
    review = Review(
        _with_what_else_to_tell(verdict, together([lost, added])),
        of_others,
        incidents=[*lost.notices, *added.notices],
        rewritten=rewritten,
        rechecked=_rechecked(checked, turn),
        is_from_interrupted_turn=bool(resumed and not Change(resumed, own.change.after).paths),
        is_quick=checked.is_quick,
    )
    is_put_off = checked.is_quick and not event.subagent
    return review, owed_work.put_off(checked, earlier, turn, is_users) if is_put_off else None


def after_the_turn(checked: Checked, turn: Turn | None, *, is_users: bool) -> Review:
    """For the full check that ran behind this turn, or behind a `check --changed`."""
    if not turn:
        return Review(checked.verdict)
    repository, now = checked.checkout.repository, checked.checkout.snapshot
    wrote = Authors(turn.conversation, repository.root, (turn.start or now).time, "")
    own = own_work.find(repository, turn, now, wrote)
    red, of_others = _by_author(checked, turn, own, wrote, is_users=is_users)
    ending = _notices("receipt", partial(_at_the_end, checked, own))
    verdict = together([checked.verdict._replace(red=red), ending])
    return Review(verdict, of_others, rechecked=_rechecked(checked, turn))


def _checkout_for(event: Event, turn: Turn, repository: Repository, base: str) -> Checkout:
    at_prompt = _with_a_first_plan(turn.settings, repository.root)
    checkout = Checkout(repository, at_prompt, RunMode.STOP, base=base)
    if turn.forbids_tests or pausing.NO_TESTS in pausing.words_in(event.last_message):
        return forbidden_tests.heeding(checkout)
    return checkout


def _owed_check(event: Event, store: Store, *, has_worked: bool) -> Owed | None:
    """A turn that did nothing to the files leaves a check that is under way alone."""
    is_due = not event.subagent and (has_worked or owed.is_due(store))
    return owed_work.take_up(store) if is_due else None


def _occasion(
    event: Event, turn: Turn, root: Path, now: Snapshot, earlier: Owed | None, *, has_pushed: bool
) -> Occasion | None:
    """A late result is told only in the checkout that the conversation is in.

    The parent's Stop judges whatever a subagent wrote in the parent's checkout.
    """
    is_told_later = bool(turn.scope) if event.subagent else root == find_root(event.cwd, event.home)
    if not is_told_later or Store.open(root).is_forgetful:
        return None
    has_misled = turn.files_at_block == now.id or bool(earlier and earlier.lost >= 2)
    return Occasion(partial(event.client.is_attended, event), has_pushed, has_misled)


def _due(
    checkout: Checkout, turn: Turn, own: OwnWork, steps: places.Steps, now: Snapshot
) -> list[Project]:
    edited = {files.relative(file, checkout.root) for file in places.edited(steps)}
    edited = {path for path in edited - {*checkout.tree.files, *own.changed} if not turn.scope}
    hidden = [path for path in edited if _is_ignored_work(checkout, path)]
    unseen = [*places.beyond_git(turn, checkout.root, now), *edited]
    return scope.affected(checkout, own.change, [*own.due, *hidden], unseen)


def _is_ignored_work(checkout: Checkout, path: str) -> bool:
    """Of the files that an edit tool wrote and the snapshot lacks. A client keeps notes too."""
    is_elsewhere = path.startswith(("../", *checkout.worktrees)) or Path(path).is_absolute()
    is_clients = path.startswith(FOLDERS) or paths.is_tool_output(path)
    return not is_elsewhere and not is_clients and (checkout.root / path).exists()


def _at_the_end(checked: Checked, own: OwnWork) -> list[Finding]:
    """What only a turn's full check does, and only one that ends green."""
    if not checked.verdict.is_green or checked.verdict.weakened or checked.is_quick:
        return []
    checkout = checked.checkout
    found = [Finding.remark("receipt", Severity.NOT_CHECKED, each) for each in own.unjudged]
    if not checked.prepared:
        return found
    if checkout.mode is RunMode.STOP:
        found += prune_debt.shrink_the_debt(checked)
    elif not turns.under_way(checkout.root):  # That turn would be taken for the file's author.
        paid = prune_debt.shrink_the_debt(checked)
        found += [Finding.notice(each.check, each.message) for each in paid]
    return found


def _with_a_first_plan(at_prompt: Settings, root: Path) -> Settings:
    """A turn that ran `adopt` where no plan could be followed is judged by the new one."""
    if at_prompt.plan is None or plan_file.parse(at_prompt.plan).problem:
        today = settings.load(root)
        if Checkout(Repository.open(root), at_prompt).top.obstacle:
            return at_prompt._replace(plan=today.plan)
    return at_prompt


def _notices(name: str, find: Callable[[], list[Finding]]) -> Verdict:
    return attempt(name, "", lambda: [Verdict.of(find())])


def _take_turns(stack: ExitStack, checkout: Checkout, deadline: float) -> Verdict:
    """Wait until no other run is under way. It is not green if that takes too long."""

    def wait() -> list[Verdict]:
        seconds = max(1, round(deadline - time.monotonic()))
        stack.enter_context(run_lock.exclusive_run(checkout.root, seconds))
        return []

    return attempt("checks", "", wait)


def _check(
    checkout: Checkout, turn: Turn, now: Snapshot, work: Work, fixable: dict[str, autofix.Edits]
) -> Checked:
    if not turn.start and now.head:
        # With the starting point lost, the last commit is the best that is known of it.
        committed = Tree.of_commit(checkout.repository, now.head, ignored_as_in=work.change.after)
        work = work._replace(weakened_since=committed)
    if fixable and turn.settings.autofix is not Autofix.OFF:
        work = work._replace(mend=partial(autofix.run, checkout, fixable))
    return runner.run(checkout, work)


def _by_author(
    checked: Checked, turn: Turn, own: OwnWork, wrote: Authors, *, is_users: bool
) -> tuple[list[Finding], list[Finding]]:
    """What is red through this agent, and what through others.

    `is_users` holds where only a person has written since the agent's last work.
    """
    if is_users:
        return [], list(checked.verdict.red)
    checkout = checked.checkout
    # What is red elsewhere may be the parent's unfinished work.
    red = [f for f in checked.verdict.red if not own.is_part or f.path in turn.scope]
    of_others = shared_checkout.unused_code_of_others(red, checked.change, wrote)
    if own.start:
        of_others += shared_checkout.unfinished_notebooks(red, checked.change, checkout)
    in_files = [finding for finding in red if finding.check != secrets.NAME]
    if in_files and own.start and own.theirs:
        committed = Tree.of_commit(checkout.repository, checkout.repository.head())
        earlier = committed.with_files_of(own.start, own.changed)
        of_others += shared_checkout.of_other_conversations(
            checkout, in_files, own.change, own.theirs, earlier
        )
    theirs = set(of_others)
    return [f for f in red if f not in theirs], [f for f in red if f in theirs]


def _rewritten(
    event: Event, checked: Checked, own: OwnWork, fixable: dict[str, autofix.Edits]
) -> list[str]:
    """An install may write what git ignores, such as a module with the version."""
    repository = checked.checkout.repository
    written = Change(own.change.after, checked.change.after).paths
    visible = sorted(repository.visible_files().intersection(written)) if written else []
    for path in visible:
        if path in fixable and fixable[path].is_as_edited:
            attribution.note_edit(event, repository.root / path, set())
    return visible


def _new_dependencies(checkout: Checkout, turn: Turn, own: OwnWork, wrote: Authors) -> Verdict:
    if not turn.start or turn.scope or not turn.settings.wants(dependencies.NAME):
        return Verdict()
    added = [addition for step in wrote.commands for addition in step.additions]
    lists = filter(dependencies.is_a_list, own.change.paths)
    typed = {word for path in lists for word in wrote.imports(path)}
    find = partial(dependencies.notices, checkout, own.change, added, typed)
    return _notices(dependencies.NAME, find)


def _note_ending(
    turn: Turn, change: Change, checked: Checked, wrote: Authors, *, is_red: bool
) -> None:
    if turn.start and not turn.scope:
        edited = list(filter(wrote.has_edited, change.paths)) if wrote.ran_nothing else []
        agents = change.limited_to(edited) if edited else change
        note_ending(checked.checkout.repository, turn.start, agents, is_red=is_red)


def _with_what_else_to_tell(verdict: Verdict, incidents: Verdict) -> Verdict:
    wrong = [Finding.notice("settings", text) for text in settings.problems_of_the_variable()]
    return together([verdict, incidents._replace(notices=wrong)])


def _rechecked(checked: Checked, turn: Turn) -> set[str]:
    """Of the files and folders that were left red, those whose findings would have shown."""
    if checked.verdict.unverified or not checked.prepared or checked.is_quick:
        return set()
    left_red = {path for _, path in turn.reported_red}
    return {p for p in left_red if not p or checked.checkout.project_at(p).name in checked.projects}
