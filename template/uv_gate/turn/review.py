"""A Stop with a change: find the agent's own work, have it mended and checked, and sort the red."""

import time
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

from uv_gate.base import files, paths, run_lock
from uv_gate.base.finding import Finding, Weight
from uv_gate.checks import secrets
from uv_gate.clients import FOLDERS
from uv_gate.clients.payload import Event
from uv_gate.git.change import Change, Tree
from uv_gate.git.repository import Repository
from uv_gate.git.snapshot import Snapshot
from uv_gate.project import plan as plan_file
from uv_gate.project import settings
from uv_gate.project.checkout import Checkout, Project, RunOptions
from uv_gate.project.settings import Autofix, Settings
from uv_gate.proof import claims
from uv_gate.rescue.work import note_ending
from uv_gate.suite import runs
from uv_gate.turn import (
    authors,
    autofix,
    dependencies,
    lost_work,
    own_work,
    places,
    shared_checkout,
)
from uv_gate.turn.authors import Authors
from uv_gate.turn.own_work import OwnWork
from uv_gate.turn.state import Turn
from uv_gate.verdict import not_tested, paying, runner, scope, unread
from uv_gate.verdict.runner import Checked, Work
from uv_gate.verdict.verdict import Verdict, attempt, together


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


def review_turn(
    event: Event,
    turn: Turn,
    repository: Repository,
    now: Snapshot,
    deadline: float,
    *,
    failed_first: bool,
) -> Review:
    wrote = Authors(event.conversation, repository.root, (turn.start or now).time, event.subagent)
    own = own_work.find(repository, turn, now, wrote)
    lost = _notices(lost_work.NAME, partial(lost_work.rescue, turn, repository, now))
    fixable = own_work.fixable(repository, turn, own.change, wrote) if turn.start else {}
    steps = places.steps_of(turn)
    has_committed = bool(turn.start and turn.start.head != now.head) or places.has_pushed(steps)
    options = RunOptions(True, has_committed, failed_first, is_stop=True)
    checkout = Checkout(repository, _with_a_first_plan(turn.settings, repository.root), options)
    checkout = not_tested.heeding(checkout, event.last_message)
    with ExitStack() as stack:
        projects = _due(checkout, turn, own, steps, now) if own.start else checkout.projects
        waiting = _take_turns(stack, checkout, deadline) if projects else Verdict()
        names = [project.name for project in projects] if waiting.is_green else []
        checkout = checkout.for_seconds(deadline - time.monotonic())
        checked = _check(checkout, turn, now, own, names, fixable)
        red, of_others = _by_author(checked, turn, own, wrote)
        ending = (
            Verdict() if turn.scope else _notices("receipt", partial(_at_the_end, checked, own))
        )
    rewritten = _rewritten(event, checked, own, fixable)
    added = _new_dependencies(checked.checkout, turn, own, wrote)
    remarks = claims.heeding(event.last_message, checked.verdict.remarks)
    verdict = together([waiting, checked.verdict._replace(red=red, remarks=remarks), ending])
    if turn.start and not turn.scope and (verdict.ran or red):
        _note_ending(repository, turn.start, checked.change, wrote, is_red=bool(red))
    resumed = own_work.tree_at(repository, turn, turn.resumed)
    return Review(
        _with_what_else_to_tell(verdict, together([lost, added])),
        of_others,
        incidents=[*lost.notices, *added.notices],
        rewritten=rewritten,
        rechecked={path for _, path in turn.reported_red if _was_checked(checked, path)},
        is_from_interrupted_turn=bool(resumed and not Change(resumed, own.change.after).paths),
    )


def _due(
    checkout: Checkout, turn: Turn, own: OwnWork, steps: places.Steps, now: Snapshot
) -> list[Project]:
    edited = {files.relative(file, checkout.root) for file in places.edited(steps)}
    edited = {path for path in edited - {*checkout.tree.files, *own.changed} if not turn.scope}
    hidden = [path for path in edited if _is_ignored_work(checkout, path)]
    unseen = [*places.beyond_git(turn, checkout.root, now), *edited]
    found = scope.affected(checkout, own.change, [*own.due, *hidden], unseen)
    # What a selection may have missed must not reach a commit unseen.
    return [
        project
        for project in checkout.projects
        if project in found or (checkout.options.has_committed and runs.is_latest_in_part(project))
    ]


def _is_ignored_work(checkout: Checkout, path: str) -> bool:
    """Of the files that an edit tool wrote and the snapshot lacks. A client keeps notes too."""
    is_elsewhere = path.startswith(("../", *checkout.worktrees)) or Path(path).is_absolute()
    is_clients = path.startswith(FOLDERS) or paths.is_tool_output(path)
    return not is_elsewhere and not is_clients and (checkout.root / path).exists()


def _at_the_end(checked: Checked, own: OwnWork) -> list[Finding]:
    """What only a Stop does, and only one that lets the turn end green."""
    if not checked.verdict.is_green or checked.verdict.weakened:
        return []
    found = [Finding.remark("receipt", Weight.NOT_CHECKED, each) for each in own.unjudged]
    if checked.projects:
        found += unread.offers(checked.checkout, checked.prepared, checked.change)
        found += paying.shrink_the_debt(checked)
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
    checkout: Checkout,
    turn: Turn,
    now: Snapshot,
    own: OwnWork,
    projects: list[str],
    fixable: dict[str, autofix.Edits],
) -> Checked:
    repository, committed = checkout.repository, None
    if not turn.start and now.head:
        # With the starting point lost, the last commit is the best that is known of it.
        committed = Tree.of_commit(repository, now.head, ignored_as_in=own.change.after)
    may_mend = fixable and turn.settings.autofix is not Autofix.OFF
    work = Work(
        own.change,
        list(map(checkout.project_at, projects)),
        own_work.tracked_before(repository, turn, now),
        mend=partial(autofix.run, checkout, fixable) if may_mend else None,
        weakened_since=committed,
    )
    return runner.run(checkout, work)


def _by_author(
    checked: Checked, turn: Turn, own: OwnWork, wrote: Authors
) -> tuple[list[Finding], list[Finding]]:
    """What is red through this agent, and what through others."""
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
            authors.note_edit(event, repository.root / path, set())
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
    repository: Repository, prompt: Snapshot, change: Change, wrote: Authors, *, is_red: bool
) -> None:
    edited = list(filter(wrote.has_edited, change.paths)) if wrote.ran_nothing else []
    agents = change.limited_to(edited) if edited else change
    note_ending(repository, prompt, agents, is_red=is_red)


def _with_what_else_to_tell(verdict: Verdict, incidents: Verdict) -> Verdict:
    wrong = [Finding.notice("settings", text) for text in settings.problems_of_the_variable()]
    return together([verdict, incidents._replace(notices=wrong)])


def _was_checked(checked: Checked, path: str) -> bool:
    """Whether a finding at this file or folder would have shown."""
    if checked.verdict.unverified or not checked.projects:
        return False
    return not path or checked.checkout.project_at(path).name in checked.projects
