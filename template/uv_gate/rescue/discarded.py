"""Find the uncommitted work that a turn threw away or left in a stash, by whatever route."""

import os
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple, Protocol

from uv_gate.git import history, stamps
from uv_gate.git.change import Change, Tree
from uv_gate.git.repository import Repository
from uv_gate.git.snapshot import Snapshot
from uv_gate.rescue import lines
from uv_gate.rescue.lines import Lines
from uv_gate.rescue.surviving_copies import Holders
from uv_gate.rescue.work import Work, in_changed_files, in_dropped_stashes


class Witness(Protocol):
    """What the hooks saw of the turn."""

    def an_edit_tool_left_it_so(self, path: str) -> bool: ...

    def has_reset(self, path: str, *, is_tracked: bool, was_stashed: bool) -> bool: ...


class Found(NamedTuple):
    lost: list[Work]
    stashed: dict[str, str]
    """For each path whose work only a stash holds, that stash."""
    pruned: list[str]
    """The dropped stashes that git has deleted for good."""


class _Fate(Enum):
    RESET = auto()
    """A git command threw the work away, whatever was written afterwards."""
    REMOVED = auto()
    """The file is deleted or back at a committed version, or almost nothing replaced the work."""
    EDITED = auto()
    """It was edited further, or an edit tool took it out, which the client showed the user."""


def find(repository: Repository, prompt: Snapshot, now: Snapshot, witness: Witness) -> Found:
    change = Change(Tree.of_snapshot(repository, prompt), Tree.of_snapshot(repository, now))
    at_risk = in_changed_files(repository, prompt, change)
    dropped = in_dropped_stashes(repository, prompt, now)
    at_risk += [work for each in dropped.values() for work in each]
    change.after.fetch([each.path for each in at_risk])
    search = _Search(repository, prompt, now, change, witness)
    for each in at_risk:
        search.look_for(each)
    pruned = [stash for stash in prompt.stashes_missing_from(now) if stash not in dropped]
    return Found(search.lost, search.stashed, pruned)


class _Search:
    def __init__(
        self,
        repository: Repository,
        prompt: Snapshot,
        now: Snapshot,
        change: Change,
        witness: Witness,
    ) -> None:
        self._repository, self._prompt, self._now = repository, prompt, now
        self._before, self._after, self._witness = change.before, change.after, witness
        self._holders = Holders(repository, prompt, now, change)
        self.lost: list[Work] = []
        self.stashed: dict[str, str] = {}

    def look_for(self, work: Work) -> None:
        missing = lines.missing(work.committed, work.content, self._after.read(work.path))
        fate = self._fate(work, missing)
        is_stashed = missing and self._holders.new_stash_of(work.path)
        if not (is_stashed or self._is_loss(work, fate, missing)):
            return
        name = work.entry.split()[-1]
        if self._holders.hold_whole(name, work.content) or self._is_accounted_for(work):
            return
        if missing and not (missing := self._held_nowhere(work, missing)):
            return
        stash, missing = self._in_stashes(work, missing)
        if stash and not work.stash:
            self.stashed[work.path] = stash
        if (missing or not stash) and self._is_loss(work, fate, missing):
            self.lost.append(work)

    def _fate(self, work: Work, missing: Lines) -> _Fate:
        path, was_stashed = work.path, bool(work.stash)
        is_unpopped = was_stashed and self._after.files.get(path) == self._before.files.get(path)
        if is_unpopped or self._witness.has_reset(
            path, is_tracked=work.is_tracked, was_stashed=was_stashed
        ):
            return _Fate.RESET
        if self._witness.an_edit_tool_left_it_so(path):
            return _Fate.EDITED
        is_removed = self._is_gone_or_committed(path) or self._is_overwritten(work, missing)
        return _Fate.REMOVED if is_removed else _Fate.EDITED

    def _is_gone_or_committed(self, path: str) -> bool:
        later = self._after.files.get(path, "")
        is_committed = " blob " in later and any(later == each.get(path) for each in self._commits)
        return is_committed or not os.path.lexists(self._repository.root / path)

    def _is_overwritten(self, work: Work, missing: Lines) -> bool:
        """With almost nothing, or with another file's text."""
        if not self._has_lines_to_follow(work):
            status = stamps.lstat(self._repository.root / work.path)
            size = work.entry.partition("@")[0]
            then = int(size) if size.isdigit() else lines.size(work.added)
            return bool(status and lines.is_almost_nothing(status.st_size, then))
        if lines.size(missing) <= lines.size(work.added) / 2:
            return False
        later = self._after.read(work.path)
        if not lines.took_their_place(missing, work.committed, work.content, later):
            return True
        own = lines.not_from(later, self._holders.lines_of_others(work.path))
        return not lines.took_their_place(missing, work.committed, work.content, own)

    def _has_lines_to_follow(self, work: Work) -> bool:
        """Not in a big file, a link, a mode or a deletion, nor in what has left the snapshot."""
        is_unseen = (self._repository.root / work.path).is_file()
        return bool(work.added) and (self._after.holds_content(work.path) or not is_unseen)

    def _is_loss(self, work: Work, fate: _Fate, missing: Lines) -> bool:
        """Whether the user must hear that these lines are missing."""
        if fate is _Fate.EDITED:
            return False
        if not self._has_lines_to_follow(work):
            return fate is _Fate.REMOVED or self._is_undone(work)
        return bool(missing) and (fate is _Fate.RESET or not self._lives_on_edited(work, missing))

    def _is_undone(self, work: Work) -> bool:
        taken_out = lines.gained(work.content, work.committed)
        is_back = taken_out & lines.gained(work.content, self._after.read(work.path))
        return bool(is_back) or self._is_gone_or_committed(work.path)

    def _lives_on_edited(self, work: Work, missing: Lines) -> bool:
        """In a commit, or in another file."""
        if versions := self._holders.committed(work.path):
            texts = (missing, work.committed, work.content)
            return any(lines.took_their_place(*texts, later) for later in versions)
        return lines.size(work.added & self._holders.gained) > lines.size(work.added) / 2

    def _is_accounted_for(self, work: Work) -> bool:
        """With no lines to look for, any commit of the file has to do."""
        return not work.added and not work.stash and bool(self._holders.committed(work.path))

    def _held_nowhere(self, work: Work, missing: Lines) -> Lines:
        missing = lines.without(missing, self._holders.gained)
        versions = self._holders.in_other_worktrees(work.path) if work.stash else []
        if markers := lines.conflict_markers(work.content):
            # git wrote that conflict from sides that it still has, but a person may have gone on.
            missing = lines.without(missing, markers)
            versions += self._holders.recent_versions(work.path)
        for later in (*versions, *self._holders.committed(work.path)):
            missing &= lines.missing(work.committed, work.content, later)
        return missing

    def _in_stashes(self, work: Work, missing: Lines) -> tuple[str, Lines]:
        """The stash with most of these lines, and those that no stash has."""
        if stash := self._holders.stash_of(work.entry.split()[-1]):
            return stash, Lines()
        if not missing:
            return "" if work.stash else self._holders.new_stash_of(work.path), missing
        best, fewest = "", missing
        for stash, gained in self._holders.stash_gains.items():
            if lines.size(rest := lines.without(missing, gained)) < lines.size(fewest):
                best, fewest = stash, rest
        # An older stash may share a few common lines by chance.
        is_related = lines.size(fewest) < lines.size(missing) / 2
        return (best, fewest) if is_related or best not in self._prompt.stashes else ("", missing)

    @cached_property
    def _commits(self) -> list[dict[str, str]]:
        repository, prompt, head = self._repository, self._prompt, self._now.head
        older = history.older_commits(repository, prompt, head) if head != prompt.head else []
        return [Tree.of_commit(repository, commit).files for commit in (prompt.head, *older)]
