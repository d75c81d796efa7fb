"""Look in other files, commits and stashes for work that has left its file."""

import itertools
import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from uv_gate.base import files, paths
from uv_gate.git import edits, stamps
from uv_gate.git.change import Change, Tree
from uv_gate.git.edits import Edit
from uv_gate.git.repository import Repository
from uv_gate.git.snapshot import Snapshot
from uv_gate.rescue import lines
from uv_gate.rescue.lines import Lines
from uv_gate.rescue.work import Work

_MOST_COMMITS = 300
_MOST_IGNORED_FILES = 5000
_MOST_STASHES = 20
_MOST_SOURCES = 50
_NO_BLOB = "0" * 40


class SurvivingCopies:
    """Each list is made on first use, so git is asked only once some work is missing."""

    def __init__(
        self, repository: Repository, prompt: Snapshot, now: Snapshot, change: Change
    ) -> None:
        self._repository = repository
        self._prompt = prompt
        self._now = now
        self._change = change
        self._tips = ["--branches", "--tags"]
        if now.head:
            self._tips.append(now.head)

    def has_whole_file(self, work: Work) -> bool:
        """Return whether a commit or another file, even an ignored one, has this very content."""
        if work.content_id in self._content_ids:
            return True
        of_same_size = self._files_by_size.get(len(work.content), ())
        with suppress(OSError):
            return bool(work.content) and work.content in map(files.read, of_same_size)
        return False

    @cached_property
    def gained_lines(self) -> Lines:
        """Return the lines that files and commits have gained since the prompt."""
        change = self._change
        pairs = [(_blob(change.before, path), _blob(change.after, path)) for path in change.paths]
        pairs += [(edit.old, edit.new) for edit in self._committed_edits]
        return self._lines_gained_in(pairs)

    def committed_versions(self, path: str) -> list[bytes]:
        """Return the versions of a file that were committed since the prompt."""
        git_path = self._repository.prefix + path
        blobs = [edit.new for edit in self._committed_edits if edit.path == git_path]
        return self._repository.objects(blobs)

    def recent_versions(self, path: str) -> list[bytes]:
        """Return the latest committed versions of a file, from any branch."""
        git_path = self._repository.prefix + path
        commits = self._repository.answer(
            "rev-list", f"-n{_MOST_SOURCES}", "--remotes", *self._tips, "--", git_path
        )
        return self._repository.objects([f"{commit}:{git_path}" for commit in commits.split()])

    def stash_with_blob(self, blob: str) -> str:
        """Return the newest stash that holds this very file, or "" if none does."""
        return self._stashed_blobs.get(blob, "")

    def new_stash_of(self, path: str) -> str:
        """Return the newest stash since the prompt that has a version of this file, or ""."""
        if not self._now.stashes_missing_from(self._prompt):
            return ""
        return self._newly_stashed.get(self._repository.prefix + path, "")

    def lines_of_possible_sources(self, path: str) -> Lines:
        """Return the earlier lines of the files that may have been moved or copied over `path`."""
        before = self._change.before
        entry_now = self._change.after.files.get(path)
        sources = [
            other for other, entry in before.files.items() if entry == entry_now and other != path
        ]
        sources += self._removed_paths
        before.fetch(sources)
        return lines.of(b"\n".join(map(before.read, sources)))

    def in_other_worktrees(self, path: str) -> list[bytes]:
        """Return the file as each other worktree has it, since a stash may be popped in any."""
        return [files.read(top / self._repository.prefix / path) for top in self._worktrees]

    @cached_property
    def lines_by_stash(self) -> dict[str, Lines]:
        """Return the lines that each stash adds. The newest stash comes first."""
        return {
            stash: self._lines_gained_in([(edit.old, edit.new) for edit in stash_edits])
            for stash, stash_edits in self._stash_edits.items()
        }

    @cached_property
    def _stash_edits(self) -> dict[str, list[Edit]]:
        stashes = self._now.stashes[:_MOST_STASHES]
        found = edits.of_stashes(self._repository, stashes)
        return {stash: found[stash] for stash in stashes if stash in found}

    @cached_property
    def _stashed_blobs(self) -> dict[str, str]:
        oldest_first = reversed(self._stash_edits.items())
        return {edit.new: stash for stash, stash_edits in oldest_first for edit in stash_edits}

    @cached_property
    def _newly_stashed(self) -> dict[str, str]:
        new = [stash for stash in self._stash_edits if stash not in self._prompt.stashes]
        return {edit.path: stash for stash in reversed(new) for edit in self._stash_edits[stash]}

    @cached_property
    def _removed_paths(self) -> list[str]:
        gone = [path for path in self._change.paths if path not in self._change.after.files]
        return gone[:_MOST_SOURCES]

    @cached_property
    def _worktrees(self) -> list[Path]:
        listing = self._repository.answer("worktree", "list", "--porcelain").split("\n")
        tops = [
            Path(line.removeprefix("worktree ")) for line in listing if line.startswith("worktree ")
        ]
        return [top for top in tops if top != self._repository.top]

    @cached_property
    def _committed_edits(self) -> list[Edit]:
        """Return the edits of the commits that were made since the prompt."""
        limits = [f"-n{_MOST_COMMITS}", f"--max-age={int(self._prompt.time)}"]
        if self._prompt.head:
            limits.append(f"^{self._prompt.head}")
        listing = self._repository.answer("rev-list", *self._tips, *limits, "--")
        return edits.of_commits(self._repository, listing.split())

    @cached_property
    def _content_ids(self) -> set[str]:
        """Return the hashes of the blobs in recent commits and in files, and the files' stamps."""
        reachable = self._repository.answer(
            "rev-list", "--objects", f"-n{_MOST_COMMITS}", "--remotes", *self._tips, "--"
        )
        ids = {line.partition(" ")[0] for line in reachable.split("\n")}
        ids |= {entry.split()[-1] for entry in self._change.after.files.values() if " " in entry}
        return ids | {stamps.of_file(status) for status in self._files_on_disk.values()}

    @cached_property
    def _files_by_size(self) -> dict[int, list[Path]]:
        found: dict[int, list[Path]] = {}
        for file, status in self._files_on_disk.items():
            found.setdefault(status.st_size, []).append(file)
        return found

    @cached_property
    def _files_on_disk(self) -> dict[Path, os.stat_result]:
        """Return the changed and the ignored files. No tree has a big or ignored one's content."""
        root = self._repository.root
        ignored = [
            path for path in self._repository.ignored_paths() if not paths.is_tool_output(path)
        ]
        inside = (file for path in ignored for file in (root / path).rglob("*"))
        places = [root / path for path in (*self._change.paths, *ignored)]
        places += itertools.islice(inside, _MOST_IGNORED_FILES)
        return {file: status for file in places if (status := stamps.lstat(file))}

    def _lines_gained_in(self, pairs: list[tuple[str, str]]) -> Lines:
        """Add up the lines that each new blob has and its old blob lacks."""
        blobs = list({blob for pair in pairs for blob in pair})
        contents = dict(zip(blobs, self._repository.objects(blobs), strict=True))
        gained = Lines()
        for old, new in pairs:
            gained.update(lines.gained(contents[old], contents[new]))
        return gained


def _blob(tree: Tree, path: str) -> str:
    return tree.files[path].split()[-1] if tree.holds_content(path) else _NO_BLOB
