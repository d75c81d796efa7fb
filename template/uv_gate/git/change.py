"""The difference in content between two trees."""

import posixpath
import re
from collections.abc import Collection
from functools import cached_property

from uv_gate.base import paths
from uv_gate.base.store import digest
from uv_gate.git.repository import GitError, Repository
from uv_gate.git.snapshot import Snapshot


class Tree:
    def __init__(self, repository: Repository, files: dict[str, str]) -> None:
        self._repository = repository
        self._contents: dict[str, bytes] = {}
        self.files = files
        """For each path, its mode and git object, or its stamp."""

    @classmethod
    def of_snapshot(cls, repository: Repository, snapshot: Snapshot) -> "Tree":
        return cls(repository, repository.listing(snapshot.tree) | snapshot.stamps)

    @classmethod
    def of_commit(
        cls, repository: Repository, commit: str, ignored_as_in: "Tree | None" = None
    ) -> "Tree":
        """What git ignores is in no commit. Taken over from a work tree, it makes no difference."""
        files = dict(repository.listing(repository.tree_of(commit)))
        if ignored_as_in:
            ignored = ignored_as_in.files.keys() - repository.visible_files()
            files |= {path: ignored_as_in.files[path] for path in ignored}
        return cls(repository, files)

    def with_files_of(self, other: "Tree", taken: Collection[str]) -> "Tree":
        """This tree, but with these paths as the other has them, or lacks them."""
        files = {path: entry for path, entry in self.files.items() if path not in taken}
        return Tree(
            self._repository, files | {p: other.files[p] for p in taken if p in other.files}
        )

    def with_entries(self, files: dict[str, str]) -> "Tree":
        """Another tree of the same repository."""
        return Tree(self._repository, files)

    @cached_property
    def id(self) -> str:
        return digest(self.files)

    def read(self, path: str) -> bytes:
        """The file's content; empty for one that is absent, big or not a regular file."""
        if path not in self._contents:
            self.fetch([path])
        return self._contents[path]

    def holds_content(self, path: str) -> bool:
        return self.files.get(path, "").startswith(("100644 ", "100755 "))

    def lines(self, path: str) -> list[str]:
        content = self.read(path).removeprefix(b"\xef\xbb\xbf")
        return [line.decode(errors="replace") for line in content.splitlines()]

    def numbered_lines(self, wanted: list[str]) -> list[tuple[str, int, str]]:
        self.fetch(wanted)
        return [(p, n, line.strip()) for p in wanted for n, line in enumerate(self.lines(p), 1)]

    def diff(self, old: list[str], new: list[str]) -> tuple[set[int], set[int]]:
        """The indexes of the lines removed and added. git does it, since difflib is quadratic."""
        if not old or not new:
            return set(range(len(old))), set(range(len(new)))
        run, numbers = self._repository.run, {text: n for n, text in enumerate({*old, *new})}
        texts = ("".join(f"{numbers[line]}\n" for line in side).encode() for side in (old, new))
        blobs = [run("hash-object", "-w", "--stdin", stdin=text).decode().strip() for text in texts]
        plain = ("--no-ext-diff", "--no-textconv", "--no-color", "--text", "--diff-algorithm=myers")
        changed: dict[str, set[int]] = {"-": set(), "+": set()}
        at = {"-": 0, "+": 0}
        for line in run("diff", *plain, "-U0", *blobs).decode().splitlines():
            if hunk := re.match(r"@@ -(\d+)\S* \+(\d+)", line):
                at = {"-": int(hunk[1]) - 1, "+": int(hunk[2]) - 1}
            elif line[1:].isdigit():
                for sign in "-+" if line[0] == " " else line[0]:
                    if line[0] == sign:
                        changed[sign].add(at[sign])
                    at[sign] += 1
        return changed["-"], changed["+"]

    def fetch(self, wanted: list[str]) -> None:
        """Read many files with one git process, ahead of calls to `read`."""
        new = [path for path in dict.fromkeys(wanted) if path not in self._contents]
        stored = list(filter(self.holds_content, new))
        # Another thread may read meanwhile, so a path is entered only with its content.
        self._contents |= dict.fromkeys(set(new).difference(stored), b"")
        if not stored:
            return
        request = "".join(self.files[path].split()[-1] + "\n" for path in stored)
        output = self._repository.run("cat-file", "--batch", stdin=request.encode())
        position = 0
        for path in stored:
            start = output.index(b"\n", position) + 1
            size = output[position:start].split()[-1]
            if size == b"missing":
                raise GitError(f"the earlier content of {path} is lost. Review it yourself.")
            self._contents[path] = output[start : start + int(size)]
            position = start + int(size) + 1


class Change:
    def __init__(self, before: Tree, after: Tree, since: float | None = None) -> None:
        self.before, self.after = before, after
        self.since = since
        """When the turn began; None outside a turn."""

    @property
    def sides(self) -> tuple[Tree, Tree]:
        return self.before, self.after

    def ending_at(self, after: Tree) -> "Change":
        """With no earlier tree to compare with, there is still none."""
        return Change(after if self.before is self.after else self.before, after, self.since)

    def limited_to(self, own: Collection[str]) -> "Change":
        """With every other path counted as it is now from the start."""
        return Change(self.after.with_files_of(self.before, own), self.after, self.since)

    @cached_property
    def paths(self) -> list[str]:
        """Files added, edited or deleted. A new lock is none: any `uv run` writes one."""
        differing = {path for path, _ in self.before.files.items() ^ self.after.files.items()}
        return sorted(
            path
            for path in differing
            if path in self.before.files or posixpath.basename(path) != "uv.lock"
        )

    @property
    def new_lines(self) -> dict[str, set[int]]:
        """For each Python file, the lines written in this change. Moved lines are not new."""
        return self._lines[0]

    def earlier_place(self, path: str, line: int) -> tuple[str, int] | None:
        """Where a line of a Python file stood before the change, if it did."""
        places = self._lines[1]
        return places[path].get(line) if path in places else (path, line)

    @cached_property
    def _lines(self) -> tuple[dict[str, set[int]], dict[str, dict[int, tuple[str, int]]]]:
        changed = [path for path in self.paths if paths.is_python(path)]
        old, new = (tree.numbered_lines(changed) for tree in (self.before, self.after))
        removed, added = self.after.diff(*([text for *_, text in side] for side in (old, new)))
        places: dict[str, dict[int, tuple[str, int]]] = {path: {} for path in changed}
        kept = (line for index, line in enumerate(old) if index not in removed)
        gone: dict[str, list[tuple[str, int, str]]] = {}
        for index in sorted(removed, reverse=True):
            gone.setdefault(old[index][2], []).append(old[index])
        written: dict[str, set[int]] = {}
        for index, (path, number, text) in enumerate(new):
            if index not in added or gone.get(text):
                places[path][number] = (gone[text].pop() if index in added else next(kept))[:2]
            elif text and not text.startswith("#"):
                written.setdefault(path, set()).add(number)
        return written, places
