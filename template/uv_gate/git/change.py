"""The files of a commit or a snapshot, and the difference in content between two such trees."""

import posixpath
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

from uv_gate.base import paths
from uv_gate.base.store import digest
from uv_gate.git import line_diff
from uv_gate.git.repository import GitError, Repository
from uv_gate.git.snapshot import Snapshot

Place = tuple[str, int]
"""A path, and the number of a line in it."""


class Tree:
    """The files below the root at one moment. Their content is read from git on demand."""

    def __init__(self, repository: Repository, files: dict[str, str]) -> None:
        self.repository = repository
        self.files = files
        """Each path has its mode and git object, or else the stamp of a file that is not stored."""
        self._contents: dict[str, bytes] = {}

    @classmethod
    def of_snapshot(cls, repository: Repository, snapshot: Snapshot) -> "Tree":
        return cls(repository, repository.listing(snapshot.tree) | snapshot.stamps)

    @classmethod
    def of_commit(
        cls, repository: Repository, commit: str, ignored_as_in: "Tree | None" = None
    ) -> "Tree":
        """Return a commit's files.

        No commit holds what git ignores. Take those files over from `ignored_as_in`, so that they
        do not look new when the two trees are compared.
        """
        files = dict(repository.listing(repository.tree_of(commit)))
        if ignored_as_in:
            ignored = ignored_as_in.files.keys() - repository.visible_files()
            files |= {path: ignored_as_in.files[path] for path in ignored}
        return cls(repository, files)

    def with_files_of(self, other: "Tree", taken: Collection[str]) -> "Tree":
        """Return this tree, but with the `taken` paths as the other has them, or lacks them."""
        own = {path: entry for path, entry in self.files.items() if path not in taken}
        others = {path: other.files[path] for path in taken if path in other.files}
        return self.with_entries(own | others)

    def with_entries(self, files: dict[str, str]) -> "Tree":
        """Return another tree of the same repository."""
        return Tree(self.repository, files)

    @cached_property
    def id(self) -> str:
        return digest(self.files)

    def read(self, path: str) -> bytes:
        """Return a file's content, or b"" if it is absent, big or not a regular file."""
        if path not in self._contents:
            self.fetch([path])
        return self._contents[path]

    def holds_content(self, path: str) -> bool:
        return self.files.get(path, "").startswith(("100644 ", "100755 "))

    def lines(self, path: str) -> list[str]:
        content = self.read(path).removeprefix(BOM_UTF8)
        return [line.decode(errors="replace") for line in content.splitlines()]

    def fetch(self, wanted: list[str]) -> None:
        """Read many files with one git process, ahead of calls to `read`."""
        new = [path for path in wanted if path not in self._contents]
        blobs = {path: self.files[path].split()[-1] for path in new if self.holds_content(path)}
        contents = self.repository.existing_objects(list(blobs.values()))
        # Another thread may read meanwhile, so a path is entered only with its content.
        self._contents |= dict.fromkeys(set(new).difference(blobs), b"")
        for path, blob in blobs.items():
            if blob not in contents:
                raise GitError(f"the earlier content of {path} is lost. Review it yourself.")
            self._contents[path] = contents[blob]


class _Line(NamedTuple):
    path: str
    number: int
    text: str


class _LineChanges(NamedTuple):
    written: dict[str, set[int]]
    earlier_places: dict[str, dict[int, Place]]


class Change:
    def __init__(self, before: Tree, after: Tree, since: float | None = None) -> None:
        self.before = before
        self.after = after
        self.since = since
        """This is when the turn began, and None outside a turn."""

    @property
    def sides(self) -> tuple[Tree, Tree]:
        return self.before, self.after

    def ending_at(self, after: Tree) -> "Change":
        """Return the change up to another tree. One with no earlier tree still has none."""
        before = after if self.before is self.after else self.before
        return Change(before, after, self.since)

    def limited_to(self, own: Collection[str]) -> "Change":
        """Return the change to these paths alone, as if the others had always been as now."""
        return Change(self.after.with_files_of(self.before, own), self.after, self.since)

    @cached_property
    def paths(self) -> list[str]:
        """The added, edited and deleted files, without a new lock, which any `uv run` writes."""
        differing = {path for path, _ in self.before.files.items() ^ self.after.files.items()}
        return sorted(
            path
            for path in differing
            if path in self.before.files or posixpath.basename(path) != "uv.lock"
        )

    @property
    def new_lines(self) -> dict[str, set[int]]:
        """The lines of code that this change wrote in each Python file. A moved line is not new."""
        return self._line_changes.written

    def earlier_place(self, path: str, line: int) -> Place | None:
        """Return where a line of a Python file stood before the change, or None for a new line."""
        places = self._line_changes.earlier_places
        return places[path].get(line) if path in places else (path, line)

    @cached_property
    def _line_changes(self) -> _LineChanges:
        """Compare all changed Python files as one text, so that a line may move between them."""
        changed = list(filter(paths.is_python, self.paths))
        old = _lines_of(self.before, changed)
        new = _lines_of(self.after, changed)
        removed, added = line_diff.compare(
            self.after.repository, [line.text for line in old], [line.text for line in new]
        )
        kept_places = []
        vacated_places: dict[str, list[Place]] = defaultdict(list)
        for index, (path, number, text) in reversed(list(enumerate(old))):
            if index in removed:
                vacated_places[text].append((path, number))
            else:
                kept_places.append((path, number))

        changes = _LineChanges({}, {path: {} for path in changed})
        for index, (path, number, text) in enumerate(new):
            if index not in added:
                changes.earlier_places[path][number] = kept_places.pop()
            elif vacated_places[text]:
                changes.earlier_places[path][number] = vacated_places[text].pop()
            elif text and not text.startswith("#"):
                changes.written.setdefault(path, set()).add(number)
        return changes


def _lines_of(tree: Tree, wanted: list[str]) -> list[_Line]:
    tree.fetch(wanted)
    return [
        _Line(path, number, text.strip())
        for path in wanted
        for number, text in enumerate(tree.lines(path), 1)
    ]
