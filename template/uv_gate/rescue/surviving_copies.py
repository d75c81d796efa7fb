"""What may hold work that has left its file: other files, commits and stashes."""

import itertools
import os
from collections import Counter
from collections.abc import Iterable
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

_MOST_COMMITS, _MOST_IGNORED, _MOST_STASHES, _MOST_SOURCES = 300, 5000, 20, 50


class Holders:
    """Git is asked only once some work is missing."""

    def __init__(
        self, repository: Repository, prompt: Snapshot, now: Snapshot, change: Change
    ) -> None:
        self._repository, self._prompt, self._now, self._change = repository, prompt, now, change
        self._tips = ["--branches", "--tags", *filter(None, [now.head])]

    def hold_whole(self, name: str, content: bytes) -> bool:
        """`name` is a blob, or the stamp of a file that has no content in the snapshot."""
        if name in self._names:
            return True
        with suppress(OSError):
            return bool(content) and content in map(files.read, self._by_size.get(len(content), ()))
        return False

    @cached_property
    def gained(self) -> Lines:
        """The lines that files and commits have gained since the prompt."""
        before, after = self._change.before, self._change.after
        pairs = [(_blob(before, path), _blob(after, path)) for path in self._change.paths]
        return self._gains([*pairs, *((edit.old, edit.new) for edit in self._commits)])

    def committed(self, path: str) -> list[bytes]:
        """The versions of a file that were committed since the prompt."""
        full = self._repository.prefix + path
        return self._repository.objects([edit.new for edit in self._commits if edit.path == full])

    def recent_versions(self, path: str) -> list[bytes]:
        """On any branch."""
        full, tips = self._repository.prefix + path, ["--remotes", *self._tips]
        commits = self._repository.answer("rev-list", f"-n{_MOST_SOURCES}", *tips, "--", full)
        return self._repository.objects([f"{commit}:{full}" for commit in commits.split()])

    def stash_of(self, blob: str) -> str:
        """The newest stash that holds this very file; empty if none does."""
        return self._stashed_blobs.get(blob, "")

    def new_stash_of(self, path: str) -> str:
        """The newest stash since the prompt that has a version of this file."""
        if not self._now.stashes_missing_from(self._prompt):
            return ""
        return self._newly_stashed.get(self._repository.prefix + path, "")

    def lines_of_others(self, path: str) -> Lines:
        """At the prompt, in the files that may have been moved or copied over this one."""
        before, entry = self._change.before, self._change.after.files.get(path)
        sources = [p for p, then in before.files.items() if then == entry and p != path]
        before.fetch(sources := [*sources, *self._removed])
        return lines.of(b"\n".join(map(before.read, sources)))

    def in_other_worktrees(self, path: str) -> list[bytes]:
        """They share the stashes, so one may have been popped there."""
        return [files.read(top / self._repository.prefix / path) for top in self._worktrees]

    @cached_property
    def stash_gains(self) -> dict[str, Lines]:
        """The lines that each stash adds, newest first."""
        return {
            stash: self._gains((edit.old, edit.new) for edit in each)
            for stash, each in self._stash_edits.items()
        }

    @cached_property
    def _stash_edits(self) -> dict[str, list[Edit]]:
        stashes = self._now.stashes[:_MOST_STASHES]
        found = edits.of_stashes(self._repository, stashes)
        return {stash: found[stash] for stash in stashes if stash in found}

    @cached_property
    def _stashed_blobs(self) -> dict[str, str]:
        oldest_first = reversed(self._stash_edits.items())
        return {edit.new: stash for stash, each in oldest_first for edit in each}

    @cached_property
    def _newly_stashed(self) -> dict[str, str]:
        new = [stash for stash in self._stash_edits if stash not in self._prompt.stashes]
        return {edit.path: stash for stash in new[::-1] for edit in self._stash_edits[stash]}

    @cached_property
    def _removed(self) -> list[str]:
        gone = [path for path in self._change.paths if path not in self._change.after.files]
        return gone[:_MOST_SOURCES]

    @cached_property
    def _worktrees(self) -> list[Path]:
        listing = self._repository.answer("worktree", "list", "--porcelain").split("\n")
        tops = [Path(line[9:]) for line in listing if line.startswith("worktree ")]
        return [top for top in tops if top != self._repository.top]

    @cached_property
    def _commits(self) -> list[Edit]:
        limits = [f"-n{_MOST_COMMITS}", f"--max-age={int(self._prompt.time)}"]
        if self._prompt.head:
            limits.append(f"^{self._prompt.head}")
        listing = self._repository.answer("rev-list", *self._tips, *limits, "--")
        return edits.of_commits(self._repository, listing.split())

    @cached_property
    def _names(self) -> set[str]:
        reachable = self._repository.answer(
            "rev-list", "--objects", f"-n{_MOST_COMMITS}", "--remotes", *self._tips, "--"
        )
        names = {line.partition(" ")[0] for line in reachable.split("\n")}
        names |= {entry.split()[-1] for entry in self._change.after.files.values() if " " in entry}
        return names | {stamps.of_file(status) for status in self._places.values()}

    @cached_property
    def _by_size(self) -> dict[int, list[Path]]:
        found: dict[int, list[Path]] = {}
        for file, status in self._places.items():
            found.setdefault(status.st_size, []).append(file)
        return found

    @cached_property
    def _places(self) -> dict[Path, os.stat_result]:
        """Where no tree shows what a move brought: big files, and whatever git ignores."""
        root = self._repository.root
        ignored = [p for p in self._repository.ignored_paths() if not paths.is_tool_output(p)]
        inside = (file for path in ignored for file in (root / path).rglob("*"))
        places = [root / path for path in (*self._change.paths, *ignored)]
        places += itertools.islice(inside, _MOST_IGNORED)
        return {file: status for file in places if (status := stamps.lstat(file))}

    def _gains(self, pairs: Iterable[tuple[str, str]]) -> Lines:
        contents = self._repository.objects([blob for pair in pairs for blob in pair])
        found = Counter[bytes]()
        for old, new in zip(contents[::2], contents[1::2], strict=True):
            found.update(lines.gained(old, new))
        return found


def _blob(tree: Tree, path: str) -> str:
    return tree.files[path].split()[-1] if tree.holds_content(path) else "0" * 40
