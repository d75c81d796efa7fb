"""The content of the work tree at one moment, as a git tree in the gate's store."""

import contextlib
import os
import posixpath
import re
import stat
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from uv_gate import clients
from uv_gate.base import paths
from uv_gate.base.roots import main_checkout
from uv_gate.base.slots import Slot
from uv_gate.base.store import DAY, digest
from uv_gate.git import stamps
from uv_gate.git.ignored import MOST, is_made_by_a_tool
from uv_gate.git.repository import GitError, Repository, git, join, split
from uv_gate.git.stamps import lstat

_STATUS = ["status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"]
_STATUS += ["--untracked-files=all", "--ignore-submodules=none"]
_EXACT_CASE = ("-c", "core.ignorecase=false")
"""Python tells `Totals.py` from `totals.py`, also where the file system does not."""
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1, "!": 1}
# Seen even where git ignores them or their folder, since they steer the gate or the agent.
_STEERING = (".agents/gate*", ".agents/plan.toml", ".agents/gate/*.*", *clients.FILES)


class Snapshot(NamedTuple):
    tree: str
    stamps: dict[str, str]
    """Big files, secrets and submodules, which stay out of the tree."""
    head: str
    time: float
    reflog_size: int
    """It differs once HEAD has moved. Where git keeps no such file, it is the index's time."""
    added: Sequence[str] = ()
    """Paths that git tracks and HEAD lacks."""
    originals: str = ""
    """Its key in `ORIGINALS`."""
    ignored: Sequence[str] = ()
    """Paths that git ignores and that may hold data. A folder ends in a slash."""
    stashes: Sequence[str] = ()
    """Newest first."""
    watched: Mapping[str, str] = {}
    """At a prompt, the stamps of the files beyond it that a check may read."""

    @property
    def id(self) -> str:
        return digest(self.tree, self.stamps)

    def tracks_as(self, other: "Snapshot") -> bool:
        return (self.head, [*self.added]) == (other.head, [*other.added])

    def has_moved_since(self, earlier: "Snapshot") -> bool:
        return self.reflog_size != earlier.reflog_size

    def stashes_missing_from(self, other: "Snapshot") -> list[str]:
        return [stash for stash in self.stashes if stash not in other.stashes]

    def lives_on_in(self, later: "Snapshot") -> bool:
        """The files are the same, and no stash is gone."""
        return self.id == later.id and not self.stashes_missing_from(later)


class _Entry(NamedTuple):
    kind: str
    path: str
    is_added: bool


class _Written(NamedTuple):
    """The latest tree, and the state of the files that it was written from."""

    key: str = ""
    tree: str = ""
    originals: str = ""
    copied: Sequence[str] = ()
    stamped: Sequence[str] = ()


class _Unseen(NamedTuple):
    key: str
    marked: list[str]
    links: list[str]


_WRITTEN, _UNSEEN = Slot("snapshot/written", _Written), Slot("snapshot/unseen", _Unseen)
ORIGINALS = Slot("turns/originals", dict[str, tuple[str, int]])
"""For each uncommitted file, the blob of its exact bytes, and its mode."""


def take(repository: Repository) -> Snapshot:
    """Costs one `git status` while nothing changes, since only what that lists is looked at."""
    now, root = time.time(), repository.root
    head, listed, added, ignored = _list(repository)
    unwatched, links = _unseen_by_status(repository)
    found = {path: lstat(root / path) for path in sorted({*listed, *unwatched})}
    links += [path for path, status in found.items() if status and stat.S_ISLNK(status.st_mode)]
    # Where a link has replaced a folder, the files that git misses can still be opened through it.
    replaced = tuple(f"{link}/" for link in links)
    found = {path: None if path.startswith(replaced) else s for path, s in found.items()}
    marks = {path: _stamp(root / path, status) for path, status in found.items() if status}
    # With the day in the key, no remembered tree is old enough to have been pruned.
    written = _written(repository, found, marks, (head, now // DAY))
    marks |= {path: stamp for stamp, path in (each.split(" ", 1) for each in written.stamped)}
    marks |= _behind_links(root, links, ignored)
    known = {path: mark for path, mark in marks.items() if mark}
    reflog, index = lstat(repository.reflog), lstat(repository.index)
    moves = reflog.st_size if reflog else index.st_mtime_ns if index else 0
    data = sorted(path for path in ignored if not is_made_by_a_tool(path))[:MOST]
    stashes = repository.stashes()
    return Snapshot(written.tree, known, head, now, moves, added, written.originals, data, stashes)


def _written(
    repository: Repository,
    found: dict[str, os.stat_result | None],
    marks: dict[str, str | None],
    moment: object,
) -> _Written:
    stats = {path: s and (s.st_size, s.st_mtime_ns, s.st_ctime_ns) for path, s in found.items()}
    key, earlier = digest(moment, stats), _WRITTEN.read(repository.store) or _Written()
    if earlier.key == key:
        return earlier
    plain = {p: s for p, s in found.items() if s and not (marks[p] or stat.S_ISDIR(s.st_mode))}
    over = stamps.over_the_budget(plain, set(earlier.copied), set(earlier.stamped))
    kept = {path: status for path, status in plain.items() if path not in over}
    written = _Written(
        key,
        _write_tree(repository, [*kept], [path for path in found if path not in kept]),
        _keep_originals(repository, kept),
        copied=[stamps.version(path, status) for path, status in kept.items()],
        stamped=[stamps.version(path, plain[path]) for path in over],
    )
    _WRITTEN.write(repository.store, written)
    return written


def _behind_links(root: Path, links: list[str], ignored: set[str]) -> dict[str, str | None]:
    return {
        link + stamps.BEHIND_LINK: stamps.behind_link(
            root / link, root, only_python=link in ignored
        )
        for link in {*links, *(path for path in ignored if os.path.islink(root / path))}
    }


def _list(repository: Repository) -> tuple[str, set[str], list[str], set[str]]:
    """HEAD's commit, the paths that may differ from it, those added, and ignored paths."""
    scope = ("--", repository.prefix) if repository.prefix else ()
    head, entries = _parse(repository.run(*_EXACT_CASE, *_STATUS, "--ignored=matching", *scope))
    listed, added, ignored = set[str](), [], set[str]()
    for kind, full_path, is_added in entries:
        if kind == "!" and repository.prefix.startswith(full_path):
            repository.use_an_empty_one()  # The repository around us ignores this whole project.
            return _list(repository)
        path = full_path.removeprefix(repository.prefix)
        if kind in "?!" and paths.is_tool_output(path):
            continue
        if is_added:
            added.append(path)
        if kind != "!" or _matters_though_ignored(path):
            listed.add(path.rstrip("/"))
        elif path.startswith((".agents/", *clients.FOLDERS)):
            steering = (file for glob in _STEERING for file in repository.root.glob(glob))
            listed.update(file.relative_to(repository.root).as_posix() for file in steering)
        else:
            ignored.add(path)
    return head, listed, added, ignored


def _parse(output: bytes) -> tuple[str, list[_Entry]]:
    head, entries = "", []
    for record in split(output):
        if record[0] != "#":
            path = record.split(" ", _FIELDS_BEFORE_PATH[record[0]])[-1]
            entries.append(_Entry(record[0], path, record[0] == "1" and "A" in record[2:4]))
        elif record.startswith("# branch.oid ") and "(initial)" not in record:
            head = record.split()[-1]
    return head, entries


def _unseen_by_status(repository: Repository) -> tuple[list[str], list[str]]:
    """Files marked skip-worktree or assume-unchanged, and links. Read when the index changes."""
    status = lstat(repository.index)
    index = digest(status and [status.st_size, status.st_mtime_ns, status.st_ino])
    if (known := _UNSEEN.read(repository.store)) and known.key == index:
        return known.marked, known.links
    listing = repository.run("ls-files", "-z", "-v", "--stage", "--", repository.prefix or ".")
    is_sparse = (repository.index.with_name("info") / "sparse-checkout").exists()
    marked, links = [], []
    for tag, mode, name in re.findall(
        rb"\0([Ss]|h|H(?= 12)) (\d+) [^\t]*\t([^\0]*)", b"\0" + listing
    ):
        path = os.fsdecode(name).removeprefix(repository.prefix)
        if mode == b"120000":
            links.append(path)
        if tag != b"H" and (not is_sparse or os.path.lexists(repository.root / path)):
            marked.append(path)
    _UNSEEN.write(repository.store, _Unseen(index, marked, links))
    return marked, links


def _matters_though_ignored(path: str) -> bool:
    name = posixpath.basename(path)
    return paths.is_python(name) or name in {*paths.TOOL_CONFIGS, *clients.OVERRIDES, ".env"}


def _stamp(path: Path, status: os.stat_result) -> str | None:
    """A mark of the path's state, for one whose content is not to be stored."""
    if stat.S_ISDIR(status.st_mode):
        return _nested_stamp(path) if (path / ".git").exists() and not main_checkout(path) else None
    return None if stamps.is_copyable(path, status) else stamps.of_file(status)


def _nested_stamp(folder: Path) -> str:
    try:
        head, entries = _parse(git(folder, *_STATUS))
    except GitError:
        return "unreadable"
    marks = [
        (path, _stamp(folder / path, status) or stamps.of_file(status))
        if (status := lstat(folder / path))
        else path
        for _, path, _ in entries
        if not paths.is_tool_output(path)
    ]
    return digest(head, marks)


def _keep_originals(repository: Repository, kept: dict[str, os.stat_result]) -> str:
    """A tree holds a file as git would commit it: filtered, and perhaps with other line ends."""
    modes = {path: status.st_mode for path, status in kept.items() if stat.S_ISREG(status.st_mode)}
    if not modes:
        return ""
    quoted = (re.sub(r'["\\]', r"\\\g<0>", repository.prefix + path) for path in modes)
    names = os.fsencode("".join('"' + name.replace("\n", "\\n") + '"\n' for name in quoted))
    try:
        blobs = repository.run("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=names)
    except GitError:
        return ""  # A file went away meanwhile.
    originals = dict(
        zip(modes, zip(blobs.decode().split(), modes.values(), strict=True), strict=True)
    )
    key = digest(originals)
    ORIGINALS.write(repository.store, originals, key)
    return key


def _write_tree(repository: Repository, kept: list[str], dropped: list[str]) -> str:
    """Start from a copy of git's own index, so only the listed files are read."""
    with repository.store.scratch() as scratch:
        index = scratch / "index"
        with contextlib.suppress(FileNotFoundError):
            index.write_bytes(repository.index.read_bytes())
        # A merge may have left conflicts beside the root, and git writes no tree over those.
        beside = split(repository.run("ls-files", "-z", "--unmerged")) if repository.prefix else []
        # Dropping first makes git read each kept file, whatever the index says of its time.
        gone = [repository.prefix + path for path in dropped + kept]
        gone += [entry.split("\t", 1)[1] for entry in beside]
        added = [repository.prefix + path for path in kept]
        for flags, names in (
            (["--force-remove"], gone),
            (["--add", "--remove", "--replace"], added),
        ):
            if names:
                repository.run(
                    *_EXACT_CASE,
                    "update-index",
                    *flags,
                    "-z",
                    "--stdin",
                    stdin=join(names),
                    index=index,
                )
        top = repository.run("write-tree", index=index).decode().strip()
    return repository.tree_of(top) if repository.prefix else top
