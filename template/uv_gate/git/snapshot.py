"""The content of the work tree at one moment, as a git tree in the gate's store."""

import contextlib
import os
import stat
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from uv_gate.base.roots import main_checkout
from uv_gate.base.slots import Slot
from uv_gate.base.store import DAY, digest
from uv_gate.git import stamps, status
from uv_gate.git.ignored import MOST, is_in_a_scratch_folder, is_watched
from uv_gate.git.repository import GitError, Repository, join, split
from uv_gate.git.stamps import lstat

_Stats = dict[str, os.stat_result]


class Snapshot(NamedTuple):
    tree: str
    stamps: dict[str, str]
    """Big files, secrets and submodules stay out of the tree, and have a stamp here."""
    head: str
    time: float
    reflog_size: int
    """It differs once HEAD has moved. Where git keeps no such file, it is the index's time."""
    added: Sequence[str] = ()
    """git tracks these paths, and HEAD lacks them."""
    originals: str = ""
    """This is the snapshot's key in `ORIGINALS`."""
    ignored: Sequence[str] = ()
    """git ignores these paths, and they may hold data. A folder ends in a slash."""
    output: Sequence[str] = ()
    """git ignores these paths too, and their names say that they hold output or scratch files."""
    stashes: Sequence[str] = ()
    """The newest stash comes first."""
    watched: Mapping[str, str] = {}
    """A prompt's snapshot also has the stamps of the files beyond git that a check may read."""

    @property
    def id(self) -> str:
        return digest(self.tree, self.stamps)

    def tracks_as(self, other: "Snapshot") -> bool:
        """Tell whether git tracked the same paths at both moments."""
        return self.head == other.head and list(self.added) == list(other.added)

    def has_moved_since(self, earlier: "Snapshot") -> bool:
        """Tell whether HEAD has moved, even if it came back."""
        return self.reflog_size != earlier.reflog_size

    def stashes_missing_from(self, other: "Snapshot") -> list[str]:
        return [stash for stash in self.stashes if stash not in other.stashes]

    def lives_on_in(self, later: "Snapshot") -> bool:
        """Tell whether the files are the same, and no stash is gone."""
        return self.id == later.id and not self.stashes_missing_from(later)


class _Written(NamedTuple):
    """The latest tree, and the state of the files that it was written from."""

    key: str = ""
    tree: str = ""
    originals: str = ""
    copied: Sequence[str] = ()
    stamped: Sequence[str] = ()


_WRITTEN = Slot("snapshot/written", _Written)
ORIGINALS = Slot("turns/originals", dict[str, tuple[str, int]])
"""Each uncommitted file has the blob of its exact bytes here, and its mode."""


def take(repository: Repository) -> Snapshot:
    """Take a snapshot. While nothing changes, that costs one `git status`."""
    now = time.time()
    root = repository.root
    listed = status.read(repository)
    unseen = status.unseen(repository)
    candidates = sorted({*listed.differing, *unseen.marked})
    present = _stats(root, candidates)
    links = unseen.links + [path for path in present if stat.S_ISLNK(present[path].st_mode)]
    # Where a link has replaced a folder, the files that git misses can still be opened through it.
    replaced = tuple(f"{link}/" for link in links)
    present = {path: stats for path, stats in present.items() if not path.startswith(replaced)}

    stamped = {}
    copyable = {}
    for path, stats in present.items():
        if stamps.is_copyable(root / path, stats):
            copyable[path] = stats
        elif stamp := _stamp(root / path, stats):
            stamped[path] = stamp
    times = {path: (s.st_size, s.st_mtime_ns, s.st_ctime_ns) for path, s in present.items()}
    # With the day in the key, no remembered tree is old enough to have been pruned.
    key = digest(listed.head, now // DAY, candidates, times)
    written = _write_unless_known(repository, key, candidates, copyable)
    for version in written.stamped:
        stamp, path = version.split(" ", 1)
        stamped[path] = stamp
    with_data = {
        path for path in listed.ignored if is_watched(path) and not is_in_a_scratch_folder(path)
    }
    return Snapshot(
        tree=written.tree,
        stamps=stamped | _behind_links(root, links, listed.ignored),
        head=listed.head,
        time=now,
        reflog_size=_reflog_size(repository),
        added=listed.added,
        originals=written.originals,
        ignored=sorted(with_data)[:MOST],
        output=sorted(listed.ignored - with_data)[:MOST],
        stashes=repository.stashes(),
    )


def _stats(folder: Path, listed: list[str]) -> _Stats:
    """Return the result of `lstat` for each of these paths that exists."""
    return {path: stats for path in listed if (stats := lstat(folder / path))}


def _reflog_size(repository: Repository) -> int:
    if reflog := lstat(repository.reflog):
        return reflog.st_size
    index = lstat(repository.index)
    return index.st_mtime_ns if index else 0


def _stamp(path: Path, stats: os.stat_result) -> str:
    """Return the stamp of a file or a nested repository. A worktree or plain folder has none."""
    if not stat.S_ISDIR(stats.st_mode):
        return stamps.of_file(stats)
    if not (path / ".git").exists() or main_checkout(path):
        return ""
    try:
        head, differing = status.of_nested_repository(path)
    except GitError:
        return "unreadable"
    inner = {name: _stamp(path / name, each) for name, each in _stats(path, differing).items()}
    return digest(head, differing, inner)


def _behind_links(root: Path, links: list[str], ignored: set[str]) -> dict[str, str]:
    ignored_links = [path for path in ignored if os.path.islink(root / path)]
    return {
        link + stamps.BEHIND_LINK: stamp
        for link in {*links, *ignored_links}
        if (stamp := stamps.behind_link(root / link, root, only_python=link in ignored))
    }


def _write_unless_known(
    repository: Repository, key: str, candidates: list[str], copyable: _Stats
) -> _Written:
    earlier = _WRITTEN.read(repository.store) or _Written()
    if earlier.key == key:
        return earlier
    too_many = stamps.over_the_budget(copyable, set(earlier.copied), set(earlier.stamped))
    copied = {path: stats for path, stats in copyable.items() if path not in too_many}
    written = _Written(
        key=key,
        tree=_write_tree(repository, candidates, list(copied)),
        originals=_keep_originals(repository, copied),
        copied=[stamps.version(path, stats) for path, stats in copied.items()],
        stamped=[stamps.version(path, copyable[path]) for path in too_many],
    )
    _WRITTEN.write(repository.store, written)
    return written


def _write_tree(repository: Repository, candidates: list[str], copied: list[str]) -> str:
    """Write a tree from a copy of git's own index, so that only the `copied` files are read."""
    # Dropping every candidate makes git read the copied files, whatever the index says of them.
    dropped = [repository.prefix + path for path in candidates]
    added = [repository.prefix + path for path in copied]
    if repository.prefix:
        # A merge may have left conflicts beside the root, and git writes no tree over those.
        unmerged = split(repository.run("ls-files", "-z", "--unmerged"))
        dropped += [entry.split("\t", 1)[1] for entry in unmerged]
    with repository.store.scratch() as scratch:
        index = scratch / "index"
        with contextlib.suppress(FileNotFoundError):
            index.write_bytes(repository.index.read_bytes())
        _update_index(repository, index, dropped, "--force-remove")
        _update_index(repository, index, added, "--add", "--remove", "--replace")
        top = repository.run("write-tree", index=index).decode().strip()
    return repository.tree_of(top) if repository.prefix else top


def _update_index(repository: Repository, index: Path, listed: list[str], *flags: str) -> None:
    if listed:
        command = (*status.EXACT_CASE, "update-index", *flags, "-z", "--stdin")
        repository.run(*command, stdin=join(listed), index=index)


def _keep_originals(repository: Repository, copied: _Stats) -> str:
    """Store the exact bytes of these files, and return their key in `ORIGINALS`.

    A tree holds a file as git would commit it: filtered, and perhaps with other line ends.
    """
    regular = [path for path, stats in copied.items() if stat.S_ISREG(stats.st_mode)]
    if not regular:
        return ""
    names = os.fsencode("".join(f"{_quoted(repository.prefix + path)}\n" for path in regular))
    try:
        blobs = repository.run("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=names)
    except GitError:
        return ""  # A file went away meanwhile.
    originals = {
        path: (blob, copied[path].st_mode)
        for path, blob in zip(regular, blobs.decode().split(), strict=True)
    }
    key = digest(originals)
    ORIGINALS.write(repository.store, originals, key)
    return key


def _quoted(path: str) -> str:
    """Quote a path as in C, since `git hash-object` reads one from each line, and has no `-z`."""
    escaped = path.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'"{escaped}"'
