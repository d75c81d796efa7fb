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
from uv_gate.rescue.surviving_copies import SurvivingCopies
from uv_gate.rescue.work import Work, in_changed_files, in_dropped_stashes


class Witness(Protocol):
    """A witness tells what the hooks saw of the turn."""

    def an_edit_tool_left_it_so(self, path: str) -> bool: ...

    def lines_of_edit_tools(self, path: str) -> set[int] | None: ...

    def has_reset(self, path: str, *, is_tracked: bool, was_stashed: bool) -> bool: ...


class Found(NamedTuple):
    lost: list[Work]
    stashed: dict[str, str]
    """This maps each path whose work is now only in a stash to that stash."""
    pruned: list[str]
    """These stashes were dropped, and git has deleted them for good."""


class _Fate(Enum):
    RESET = auto()
    """A git command threw the work away, whatever was written afterwards."""
    REMOVED = auto()
    """The file is deleted or back at a committed version, or almost nothing replaced the work."""
    EDITED = auto()
    """The work was edited further, or an edit tool took it out in the user's sight."""


def find_discarded(
    repository: Repository, prompt: Snapshot, now: Snapshot, witness: Witness
) -> Found:
    """Find what became of the work that was uncommitted at `prompt`."""
    change = Change(Tree.of_snapshot(repository, prompt), Tree.of_snapshot(repository, now))
    at_risk = in_changed_files(repository, prompt, change)
    dropped = in_dropped_stashes(repository, prompt, now)
    at_risk += [work for in_stash in dropped.values() for work in in_stash]
    change.after.fetch([work.path for work in at_risk])
    search = _Search(repository, prompt, now, change, witness)
    for work in at_risk:
        search.look_for(work)
    pruned = [stash for stash in prompt.stashes_missing_from(now) if stash not in dropped]
    return Found(search.lost, search.stashed, pruned)


class _Search:
    """A search sorts the work that it looks for into `lost` and `stashed`, unless that is safe."""

    def __init__(
        self,
        repository: Repository,
        prompt: Snapshot,
        now: Snapshot,
        change: Change,
        witness: Witness,
    ) -> None:
        self._repository = repository
        self._prompt = prompt
        self._now = now
        self._before = change.before
        self._after = change.after
        self._witness = witness
        self._copies = SurvivingCopies(repository, prompt, now, change)
        self.lost: list[Work] = []
        self.stashed: dict[str, str] = {}

    def look_for(self, work: Work) -> None:
        missing = lines.missing(work.committed, work.content, self._after.read(work.path))
        fate = self._fate(work, missing)
        may_be_stashed = bool(missing) and bool(self._copies.new_stash_of(work.path))
        if not may_be_stashed and not self._is_loss(work, fate, missing):
            return
        if self._copies.has_whole_file(work) or self._is_committed_without_lines(work):
            return
        if missing:
            missing = self._in_no_file_or_commit(work, missing)
            if not missing:
                return
        stash, missing = self._in_stashes(work, missing)
        if stash and not work.stash:
            self.stashed[work.path] = stash
        is_all_stashed = bool(stash) and not missing
        if not is_all_stashed and self._is_loss(work, fate, missing):
            self.lost.append(work)

    def _fate(self, work: Work, missing: Lines) -> _Fate:
        path = work.path
        was_stashed = bool(work.stash)
        is_file_unchanged = self._after.files.get(path) == self._before.files.get(path)
        if was_stashed and is_file_unchanged:
            return _Fate.RESET  # The stash was dropped without being applied.
        if self._witness.has_reset(path, is_tracked=work.is_tracked, was_stashed=was_stashed):
            return _Fate.RESET
        if self._witness.an_edit_tool_left_it_so(path):
            is_removed = self._is_removed_beside_the_edits(work, missing)
        else:
            is_removed = self._is_gone_or_committed(path) or self._is_overwritten(work, missing)
        return _Fate.REMOVED if is_removed else _Fate.EDITED

    def _is_removed_beside_the_edits(self, work: Work, missing: Lines) -> bool:
        """Return whether something else, such as a script, took out what no edit has touched."""
        touched = self._witness.lines_of_edit_tools(work.path)
        if touched is None:
            return False
        missing = lines.without(missing, lines.with_checksums(work.content, touched))
        if lines.size(missing) <= lines.size(work.added) / 2:
            return False
        later = self._after.read(work.path)
        unedited = lines.text_without(later, lines.with_checksums(later, touched))
        # Any other new line may be what a command, or an edit within a line, has made of the work.
        return not lines.gained(work.committed, unedited) & lines.gained(work.content, unedited)

    def _is_gone_or_committed(self, path: str) -> bool:
        entry = self._after.files.get(path, "")
        is_committed = " blob " in entry and any(
            entry == commit.get(path) for commit in self._files_of_earlier_commits
        )
        return is_committed or not os.path.lexists(self._repository.root / path)

    def _is_overwritten(self, work: Work, missing: Lines) -> bool:
        """Return whether almost nothing, or another file's text, took the place of the work."""
        if not self._has_lines_to_follow(work):
            status = stamps.lstat(self._repository.root / work.path)
            stamped_size, _, _ = work.entry.partition("@")
            work_size = int(stamped_size) if stamped_size.isdigit() else lines.size(work.added)
            return status is not None and lines.is_almost_nothing(status.st_size, work_size)
        if lines.size(missing) <= lines.size(work.added) / 2:
            return False
        later = self._after.read(work.path)
        if not lines.were_replaced(missing, work.committed, work.content, later):
            return True
        own_text = lines.text_without(later, self._copies.lines_of_possible_sources(work.path))
        return not lines.were_replaced(missing, work.committed, work.content, own_text)

    def _has_lines_to_follow(self, work: Work) -> bool:
        """Return whether the work can be looked for line by line.

        A big file, a link, a new mode and a mere deletion add no lines. Nor can the lines be
        followed in a file that still exists, but whose content the snapshot no longer copies.
        """
        exists = (self._repository.root / work.path).is_file()
        return bool(work.added) and (self._after.holds_content(work.path) or not exists)

    def _is_loss(self, work: Work, fate: _Fate, missing: Lines) -> bool:
        """Return whether the user must hear that these lines are missing."""
        if fate is _Fate.EDITED:
            return False
        if not self._has_lines_to_follow(work):
            return fate is _Fate.REMOVED or self._is_undone(work)
        return bool(missing) and (fate is _Fate.RESET or not self._lives_on_edited(work, missing))

    def _is_undone(self, work: Work) -> bool:
        """Return whether lines that the work deleted are back, or the whole file is reset."""
        deleted = lines.gained(work.content, work.committed)
        back_again = deleted & lines.gained(work.content, self._after.read(work.path))
        return bool(back_again) or self._is_gone_or_committed(work.path)

    def _lives_on_edited(self, work: Work, missing: Lines) -> bool:
        """Return whether the work was edited and committed, or most of it is in another file."""
        if versions := self._copies.committed_versions(work.path):
            return any(
                lines.were_replaced(missing, work.committed, work.content, later)
                for later in versions
            )
        return lines.size(work.added & self._copies.gained_lines) > lines.size(work.added) / 2

    def _is_committed_without_lines(self, work: Work) -> bool:
        """With no lines to look for, any new commit of the file counts as holding the work."""
        return (
            not work.added and not work.stash and bool(self._copies.committed_versions(work.path))
        )

    def _in_no_file_or_commit(self, work: Work, missing: Lines) -> Lines:
        """Return those of the missing lines that no other file or commit holds."""
        missing = lines.without(missing, self._copies.gained_lines)
        versions = self._copies.in_other_worktrees(work.path) if work.stash else []
        if markers := lines.conflict_markers(work.content):
            # git wrote that conflict from sides that it still has, but a person may have gone on.
            missing = lines.without(missing, markers)
            versions += self._copies.recent_versions(work.path)
        for later in (*versions, *self._copies.committed_versions(work.path)):
            missing &= lines.missing(work.committed, work.content, later)
        return missing

    def _in_stashes(self, work: Work, missing: Lines) -> tuple[str, Lines]:
        """Return the stash that holds most of these lines, or "", and the lines that it lacks."""
        if stash := self._copies.stash_with_blob(work.content_id):
            return stash, Lines()
        if not missing:
            stash = "" if work.stash else self._copies.new_stash_of(work.path)
            return stash, missing
        best_stash = ""
        best_lacks = missing
        for stash, stashed_lines in self._copies.lines_by_stash.items():
            lacks = lines.without(missing, stashed_lines)
            if lines.size(lacks) < lines.size(best_lacks):
                best_stash = stash
                best_lacks = lacks
        # An older stash may share a few common lines by chance.
        holds_most = lines.size(best_lacks) < lines.size(missing) / 2
        if holds_most or best_stash not in self._prompt.stashes:
            return best_stash, best_lacks
        return "", missing

    @cached_property
    def _files_of_earlier_commits(self) -> list[dict[str, str]]:
        """Return the entries of HEAD at the prompt, and of older commits that HEAD has moved to."""
        commits = [self._prompt.head]
        if self._now.head != self._prompt.head:
            commits += history.older_commits(self._repository, self._prompt, self._now.head)
        return [Tree.of_commit(self._repository, commit).files for commit in commits]
