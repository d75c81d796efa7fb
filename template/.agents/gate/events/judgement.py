"""A Stop with a change: find the agent's own work, mend it, and run the checks."""

from contextlib import suppress

from gate.events.turn import Turn
from gate.verdict import Result, Verdict
from gate.workspace import history, paths
from gate.workspace.change import Change, Tree
from gate.workspace.git import GitError, Repository
from gate.workspace.projects import Checkout, Pace
from gate.workspace.snapshot import Snapshot


def judge(turn: Turn, repository: Repository, now: Snapshot, *, failed_first: bool) -> Result:
    checkout = Checkout(repository, turn.settings, turn.settings.timeout)
    has_committed = bool(turn.start and turn.start.head != now.head)
    checkout.pace = Pace(True, has_committed, failed_first, is_stop=True)
    verdict = Verdict(checkout, reuse=True)
    after = Tree.of_snapshot(repository, now)
    start, resumed = (_tree(repository, turn, moment) for moment in (turn.start, turn.resumed))
    own = _own_work(repository, turn, start, after, now)
    changed = Change(start, after).paths if start else []
    touched = {path for path in changed if not paths.matches(path, turn.settings.ignore)}
    by_others = touched - set(turn.scope) if turn.scope else set()
    if turn.scope:
        own = own.limited_to(turn.scope)
    projects = (
        checkout.affected(own, sorted(touched - by_others)) if start else checkout.projects(after)
    )
    # A person may have edited before an interrupted or finished turn was taken up again.
    taken_up = _tree(repository, turn, turn.reopened) or resumed
    fixable = set(own.paths) & set(Change(taken_up, after).paths if taken_up else own.paths)
    checked = verdict.run_checks(own, projects, fix=sorted(fixable) if turn.start else [])
    if not turn.start and now.head:
        # With the starting point lost, the last commit is the best that is known of it.
        committed = Tree.of_commit(repository, now.head, ignored_as_in=checked.after)
        checked = Change(committed, checked.after, now.time)
    verdict.judge_weakening(checked)
    return verdict.result()._replace(
        # What is red elsewhere may be the others' unfinished work.
        findings=[f for f in verdict.findings if not by_others or f.path in turn.scope],
        rewritten=Change(after, checked.after).paths,
        rechecked={path for _, path in turn.given_up if verdict.was_checked(path)},
        is_from_interrupted_turn=bool(resumed and not Change(resumed, after).paths),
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
    # The agent entered this checkout during the turn, so its history has to tell.
    older = history.older_commits(repository, turn.start._replace(head="", reflog_size=0), now.head)
    before = Tree.of_commit(repository, older[0], ignored_as_in=after) if older else after
    return Change(before, after, turn.start.time)
