"""Which part of what changed in a checkout is this turn's own work."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path

from uv_gate.base import files, paths
from uv_gate.checks import secrets
from uv_gate.clients import FOLDERS
from uv_gate.git import history
from uv_gate.git.change import Change, Tree
from uv_gate.git.repository import GitError, Repository
from uv_gate.git.snapshot import Snapshot
from uv_gate.project.checkout import Checkout, Project
from uv_gate.testrun import inputs
from uv_gate.turn import autofix, places
from uv_gate.turn.attribution import Authors
from uv_gate.turn.state import Turn
from uv_gate.verdict import scope


class OwnWork:
    """The turn's work, from its start until the snapshot `now`."""

    def __init__(self, repository: Repository, turn: Turn, now: Snapshot, subagent: str) -> None:
        self.repository, self.turn, self.now = repository, turn, now
        self.authors = Authors(
            turn.conversation, repository.root, (turn.start or now).time, subagent
        )
        self.start = self.tree_at(turn.start)
        """The files were like this at the prompt, if that snapshot is of this checkout."""
        self.changed_by_anyone: list[str] = []
        self.files_of_others: set[str] = set()
        """Other conversations wrote these."""
        self.unjudged: list[str] = []
        """No check can look at these parts of the turn's work in git's history."""

        end = Tree.of_snapshot(repository, now)
        if self.start:
            self.changed_by_anyone = Change(self.start, end).paths
            self.files_of_others = self.authors.files_of_others(self.changed_by_anyone)
        change = self._since_the_prompt(end)
        if turn.scope:
            change = change.limited_to(turn.scope)
        elif self.files_of_others:
            change = change.limited_to(set(change.paths) - self.files_of_others)
        self.change = change
        """Autofix, patch coverage and weakening look at this."""

    @cached_property
    def steps(self) -> places.Steps:
        return places.steps_of(self.turn)

    @cached_property
    def beyond_git(self) -> dict[str, str]:
        return places.beyond_git(self.turn, self.repository.root, self.now)

    @property
    def is_beside_other_changes(self) -> bool:
        """Tell whether this is a subagent's work, beside which others have changed files too."""
        if not self.turn.scope:
            return False
        outside = set(self.changed_by_anyone) - set(self.turn.scope)
        return not all(paths.matches(path, self.turn.settings.ignore) for path in outside)

    @property
    def is_from_interrupted_turn(self) -> bool:
        resumed = self.tree_at(self.turn.resumed)
        return resumed is not None and not Change(resumed, self.change.after).paths

    def tree_at(self, moment: Snapshot | None) -> Tree | None:
        """Return None for a snapshot that is lost, or that is of another checkout."""
        if moment and self._began_here:
            with suppress(GitError):
                return Tree.of_snapshot(self.repository, moment)
        return None

    def affected_projects(self, checkout: Checkout) -> list[Project]:
        if not self.start:
            return checkout.projects
        if self.turn.scope:
            in_scope = [path for path in self.changed_by_anyone if path in self.turn.scope]
            return scope.affected(checkout, self.change, in_scope)
        edited = {files.relative(file, checkout.root) for file in places.edited(self.steps)}
        edited_unseen = edited - {*checkout.tree.files, *self.changed_by_anyone}
        ignored_work = [path for path in edited_unseen if _is_ignored_work(checkout, path)]
        unseen = [*self.beyond_git, *edited_unseen]
        changed = [*self.changed_by_anyone, *ignored_work]
        affected = scope.affected(checkout, self.change, changed, unseen)
        if self.authors.ran_no_command:
            return affected  # Then a person or a server wrote the data, and a guess must not block.
        return [
            project
            for project in checkout.projects
            if project in affected or inputs.may_read_unseen(project, unseen)
        ]

    def fixable_files(self) -> dict[str, autofix.Edits]:
        """Return the files that autofix may rewrite.

        A committed file is not among them, since the commit would keep the fault.
        """
        change, repository = self.change, self.repository
        code = [path for path in change.paths if paths.is_python(path)]
        # A person may have edited before an interrupted or finished turn was taken up again.
        if taken_up := self.tree_at(self.turn.reopened) or self.tree_at(self.turn.resumed):
            fresh = set(Change(taken_up, change.after).paths)
            code = [path for path in code if path in fresh]
        if not code:
            return {}
        committed = Tree.of_commit(repository, repository.head()).files
        code = [path for path in code if change.after.files.get(path) != committed.get(path)]
        change.before.fetch([path for path in code if self.authors.has_edited(path)])
        return {path: self.authors.edits_to(path, change.before) for path in code}

    def tracked_before(self) -> secrets.Tracked | None:
        """Return what git held before the turn, or None if it tracks nothing new."""
        if not self.turn.start or self.turn.scope:
            return None
        prompt = self.turn.start if self._began_here else _without_git_position(self.turn.start)
        if self.now.tracks_as(prompt):
            return None
        older = history.older_commits(self.repository, prompt, self.now.head)
        return secrets.Tracked({*older, prompt.head} - {""}, prompt.added)

    @property
    def _began_here(self) -> bool:
        return self.turn.root == str(self.repository.root)

    def _since_the_prompt(self, end: Tree) -> Change:
        """Leave out what a pull, a merge or a switch of branches has brought or taken away."""
        repository, prompt = self.repository, self.turn.start
        if not prompt:
            return Change(end, end, self.now.time)
        if not self.start:
            older = history.older_commits(repository, _without_git_position(prompt), self.now.head)
            before = Tree.of_commit(repository, older[0], ignored_as_in=end) if older else end
            return Change(before, end, prompt.time)

        whole = Change(self.start, end, prompt.time)
        change, merged = history.own_work(repository, prompt, self.now.head, whole)
        self.unjudged += [
            f"weakening in {path} (merged)" for path in merged if paths.is_test_code(path)
        ]
        if self.turn.scope or not self.now.has_moved_since(prompt):
            return change
        branches = history.branches_left(repository, prompt.time)
        if not branches:
            return change
        self.unjudged += [f"the commits on {branch}" for branch in branches]
        return history.without_work_left_on(repository, branches, change)


def _is_ignored_work(checkout: Checkout, path: str) -> bool:
    """Tell whether a file that an edit tool wrote, and that git ignores, belongs to the project.

    The clients keep notes of their own in such files.
    """
    if path.startswith(("../", *checkout.worktrees, *FOLDERS)) or Path(path).is_absolute():
        return False
    return not paths.is_tool_output(path) and (checkout.root / path).exists()


def _without_git_position(prompt: Snapshot) -> Snapshot:
    """The agent entered this checkout during the turn, so its history has to tell."""
    return prompt._replace(head="", reflog_size=0, added=())
