"""A Stop with a change: find the agent's own work, mend it, and run the checks."""

import time
from contextlib import ExitStack, suppress

from gate.checks import Finding, autofix, dependencies, secrets
from gate.clients.payload import Event
from gate.events import authors, losses, shared_checkout
from gate.events.authors import Authors
from gate.events.turn import Turn
from gate.verdict import Result, Verdict
from gate.workspace import history, paths, settings, waiting
from gate.workspace.change import Change, Tree
from gate.workspace.discarded import note_ending
from gate.workspace.git import GitError, Repository
from gate.workspace.projects import Checkout, Project, RunOptions
from gate.workspace.snapshot import Snapshot


def judge(
    event: Event, turn: Turn, repository: Repository, now: Snapshot, *, failed_first: bool
) -> Result:
    checkout = Checkout(repository, turn.settings, turn.settings.timeout)
    has_committed = bool(turn.start and turn.start.head != now.head)
    checkout.run_options = RunOptions(True, has_committed, failed_first, is_stop=True)
    verdict, incidents = Verdict(checkout, reuse=True), list[str]()
    after = Tree.of_snapshot(repository, now)
    start, resumed = (_tree(repository, turn, moment) for moment in (turn.start, turn.resumed))
    with verdict.reporting_errors("discarded", checkout.top):
        incidents += losses.rescue(turn, now if start else None)

    own = _own_work(repository, turn, start, after, now)
    changed = Change(start, after).paths if start else []
    touched = {path for path in changed if not paths.matches(path, turn.settings.ignore)}
    wrote = Authors(event.conversation, repository.root, (turn.start or now).time, event.subagent)
    theirs = wrote.files_of_others(changed) if start else set()
    outside_scope = touched - set(turn.scope) if turn.scope else set()
    if turn.scope or theirs:
        own = own.limited_to(turn.scope or set(own.paths) - theirs)
    due = sorted(touched - outside_scope)
    projects = checkout.affected(own, due) if start else checkout.projects(after)
    # A person may have edited before an interrupted or finished turn was taken up again.
    taken_up = _tree(repository, turn, turn.reopened) or resumed
    fixable = _fixable(repository, now, own, taken_up, wrote) if turn.start else {}

    with ExitStack() as stack:
        projects = _after_waiting(stack, verdict, projects)
        checked = verdict.run_checks(own, projects, fix=fixable)
        if not turn.start and now.head:
            # With the starting point lost, the last commit is the best that is known of it.
            committed = Tree.of_commit(repository, now.head, ignored_as_in=checked.after)
            checked = Change(committed, checked.after, now.time)
        verdict.judge_weakening(checked)
        # What is red elsewhere may be the parent's unfinished work.
        red = [f for f in verdict.findings if not outside_scope or f.path in turn.scope]
        of_others = shared_checkout.unused_code_of_others(red, checked, wrote)
        if red and start and theirs:
            earlier = Tree.of_commit(repository, now.head).with_files_of(start, changed)
            of_others += shared_checkout.of_other_conversations(checkout, red, own, theirs, earlier)

    # An install may write what git ignores, such as a module with the version.
    rewritten = Change(after, checked.after).paths
    rewritten = rewritten and sorted(repository.visible_files().intersection(rewritten))
    for path in rewritten:
        if path in fixable and fixable[path].is_as_edited:
            authors.note_edit(event, repository.root / path, set())
    own_red = [finding for finding in red if finding not in of_others]
    if turn.start and not turn.scope:
        if turn.settings.wants(secrets.NAME):
            with verdict.reporting_errors(secrets.NAME, checkout.top):
                tracked, in_history = _secrets(repository, turn, turn.start, now)
                own_red, incidents = own_red + tracked, incidents + in_history
        if turn.settings.wants(dependencies.NAME):
            with verdict.reporting_errors(dependencies.NAME, checkout.top):
                lines = [(step.line, step.dialect) for step in wrote.commands if step.line]
                lists = filter(dependencies.is_a_list, own.paths)
                typed = {word for path in lists for word in wrote.imports(path)}
                incidents += dependencies.notices(checkout, own, lines, typed)
        if verdict.ran or own_red:
            edited = list(filter(wrote.has_edited, checked.paths)) if wrote.ran_nothing else []
            agents = checked.limited_to(edited) if edited else checked
            note_ending(repository, turn.start, agents, is_red=bool(own_red))
    result = verdict.result()
    return result._replace(
        findings=own_red,
        of_others=[finding for finding in red if finding in of_others],
        incidents=incidents,
        notices=[*result.notices, *settings.problems_of_the_variable()],
        rewritten=rewritten,
        rechecked={path for _, path in turn.reported_red if verdict.was_checked(path)},
        is_from_interrupted_turn=bool(resumed and not Change(resumed, after).paths),
        has_checked=bool(verdict.ran),
    )


def _tree(repository: Repository, turn: Turn, moment: Snapshot | None) -> Tree | None:
    """None for a snapshot that is lost, or of another checkout."""
    with suppress(GitError):
        if moment and turn.root == str(repository.root):
            return Tree.of_snapshot(repository, moment)
    return None


def _own_work(
    repository: Repository, turn: Turn, start: Tree | None, after: Tree, now: Snapshot
) -> Change:
    """What autofix, patch coverage and weakening look at."""
    if not turn.start:
        return Change(after, after, now.time)
    if start:
        change = Change(start, after, turn.start.time)
        return history.own_work(repository, turn.start, now.head, change)
    older = history.older_commits(repository, _without_git_position(turn.start), now.head)
    before = Tree.of_commit(repository, older[0], ignored_as_in=after) if older else after
    return Change(before, after, turn.start.time)


def _without_git_position(prompt: Snapshot) -> Snapshot:
    """The agent entered this checkout during the turn, so its history has to tell."""
    return prompt._replace(head="", reflog_size=0, added=())


def _fixable(
    repository: Repository, now: Snapshot, own: Change, taken_up: Tree | None, wrote: Authors
) -> dict[str, autofix.Edits]:
    """Not what is committed: mending that would leave the fault in the commit, and a dirty tree."""
    fresh = set(Change(taken_up, own.after).paths if taken_up else own.paths)
    code = [path for path in own.paths if paths.is_python(path) and path in fresh]
    committed = Tree.of_commit(repository, now.head).files if code else {}
    code = [path for path in code if own.after.files.get(path) != committed.get(path)]
    own.before.fetch(list(filter(wrote.has_edited, code)))
    return {path: wrote.edits_to(path, own.before) for path in code}


def _after_waiting(stack: ExitStack, verdict: Verdict, projects: list[Project]) -> list[Project]:
    """The projects to check, once no other run is under way. None, if that takes too long."""
    checkout = verdict.checkout
    if projects:
        with verdict.reporting_errors("checks", checkout.top):
            stack.enter_context(waiting.exclusive_run(checkout.root, checkout.settings.timeout))
            checkout.deadline = time.monotonic() + checkout.settings.timeout
            return projects
    return []


def _secrets(
    repository: Repository, turn: Turn, prompt: Snapshot, now: Snapshot
) -> tuple[list[Finding], list[str]]:
    prompt = prompt if turn.root == str(repository.root) else _without_git_position(prompt)
    if now.tracks_as(prompt):
        return [], []
    older = {*history.older_commits(repository, prompt, now.head), prompt.head} - {""}
    red = secrets.newly_tracked(repository, older, prompt.added)
    has_committed = now.head and now.head not in older
    return red, secrets.left_in_history(repository, older, red) if has_committed else []
