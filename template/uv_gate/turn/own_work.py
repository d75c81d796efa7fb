"""Which part of what changed in a checkout is this turn's own work."""

from contextlib import suppress
from typing import NamedTuple

from uv_gate.base import paths
from uv_gate.checks import secrets
from uv_gate.git import history
from uv_gate.git.change import Change, Tree
from uv_gate.git.repository import GitError, Repository
from uv_gate.git.snapshot import Snapshot
from uv_gate.turn import autofix
from uv_gate.turn.attribution import Authors
from uv_gate.turn.state import Turn


class OwnWork(NamedTuple):
    change: Change
    """What autofix, patch coverage and weakening look at."""
    start: Tree | None
    """At the prompt. None where that snapshot is lost, or of another checkout."""
    changed: list[str]
    """Every path that differs since then, whoever wrote it."""
    due: list[str]
    """Those of them that may start the checks."""
    theirs: set[str]
    """What other conversations wrote."""
    is_part: bool
    """Others have changed files too, outside this subagent's scope."""
    unjudged: list[str]
    """What of the turn's work in git's history no check can look at."""


def find(repository: Repository, turn: Turn, now: Snapshot, wrote: Authors) -> OwnWork:
    after, start = Tree.of_snapshot(repository, now), tree_at(repository, turn, turn.start)
    change, merged = _since_the_prompt(repository, turn, start, after, now)
    unjudged = [f"weakening in {path} (merged)" for path in merged if paths.is_test_code(path)]
    if start and turn.start and not turn.scope and now.has_moved_since(turn.start):
        branches = history.branches_left(repository, turn.start.time)
        unjudged += (f"the commits on {branch}" for branch in branches)
        change = history.without_work_left_on(repository, branches, change) if branches else change
    changed = Change(start, after).paths if start else []
    touched = {path for path in changed if not paths.matches(path, turn.settings.ignore)}
    theirs = wrote.files_of_others(changed) if start else set()
    outside_scope = touched - set(turn.scope) if turn.scope else set()
    if turn.scope or theirs:
        change = change.limited_to(turn.scope or set(change.paths) - theirs)
    due = [path for path in changed if not turn.scope or path in turn.scope]
    return OwnWork(change, start, changed, due, theirs, bool(outside_scope), unjudged)


def tree_at(repository: Repository, turn: Turn, moment: Snapshot | None) -> Tree | None:
    """None for a snapshot that is lost, or of another checkout."""
    with suppress(GitError):
        if moment and turn.root == str(repository.root):
            return Tree.of_snapshot(repository, moment)
    return None


def fixable(
    repository: Repository, turn: Turn, own: Change, wrote: Authors
) -> dict[str, autofix.Edits]:
    """Not what is committed: mending that would leave the fault in the commit, and a dirty tree."""
    # A person may have edited before an interrupted or finished turn was taken up again.
    taken_up = tree_at(repository, turn, turn.reopened) or tree_at(repository, turn, turn.resumed)
    fresh = set(Change(taken_up, own.after).paths if taken_up else own.paths)
    code = [path for path in own.paths if paths.is_python(path) and path in fresh]
    committed = Tree.of_commit(repository, repository.head()).files if code else {}
    code = [path for path in code if own.after.files.get(path) != committed.get(path)]
    own.before.fetch(list(filter(wrote.has_edited, code)))
    return {path: wrote.edits_to(path, own.before) for path in code}


def tracked_before(repository: Repository, turn: Turn, now: Snapshot) -> secrets.Tracked | None:
    """None where git tracks what it did at the prompt."""
    if not turn.start or turn.scope:
        return None
    prompt = turn.start if turn.root == str(repository.root) else _without_git_position(turn.start)
    if now.tracks_as(prompt):
        return None
    older = {*history.older_commits(repository, prompt, now.head), prompt.head} - {""}
    return secrets.Tracked(older, prompt.added)


def _since_the_prompt(
    repository: Repository, turn: Turn, start: Tree | None, after: Tree, now: Snapshot
) -> tuple[Change, list[str]]:
    if not turn.start:
        return Change(after, after, now.time), []
    if start:
        change = Change(start, after, turn.start.time)
        return history.own_work(repository, turn.start, now.head, change)
    older = history.older_commits(repository, _without_git_position(turn.start), now.head)
    before = Tree.of_commit(repository, older[0], ignored_as_in=after) if older else after
    return Change(before, after, turn.start.time), []


def _without_git_position(prompt: Snapshot) -> Snapshot:
    """The agent entered this checkout during the turn, so its history has to tell."""
    return prompt._replace(head="", reflog_size=0, added=())
