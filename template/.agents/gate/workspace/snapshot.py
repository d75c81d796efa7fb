"""The content of the work tree at one moment, as a git tree in the gate's store."""

import contextlib
import os
import posixpath
import stat
import time
from pathlib import Path
from typing import NamedTuple

from gate import clients
from gate.workspace import paths
from gate.workspace.git import GitError, Repository, git, join, split
from gate.workspace.store import DAY, digest

BIG = 1 << 20
"""Bytes. A bigger file is known by its size and time, and never read."""
_STATUS = ["status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"]
_STATUS += ["--untracked-files=all", "--ignore-submodules=none"]
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1, "!": 1}
# Seen even where git ignores them or their folder, since they steer the gate or the agent.
_STEERING = (".agents/gate*", ".agents/gate/**/*.py", *clients.FILES)


class Snapshot(NamedTuple):
    tree: str
    stamps: dict[str, str]
    """Big files, secrets and submodules, which stay out of the tree."""
    head: str
    time: float
    reflog_size: int

    @property
    def id(self) -> str:
        return digest(self.tree, self.stamps)


def take(repository: Repository) -> Snapshot:
    """Costs one `git status` while nothing changes, since only what that lists is looked at."""
    now = time.time()
    head, listed = _list(repository)
    found = {path: _lstat(repository.root / path) for path in listed}
    stamps = {
        path: stamp
        for path, status in found.items()
        if status and (stamp := _stamp(repository.root / path, status))
    }
    stats = {path: s and (s.st_size, s.st_mtime_ns, s.st_ctime_ns) for path, s in found.items()}
    # With the day in the key, no remembered tree is old enough to have been pruned.
    key = digest(head, stats, now // DAY)
    match repository.store.read("snapshot"):
        case {"key": remembered, "tree": str(tree)} if remembered == key:
            pass
        case _:
            kept = {
                path
                for path, status in found.items()
                if status and path not in stamps and not stat.S_ISDIR(status.st_mode)
            }
            tree = _write_tree(repository, sorted(kept), sorted(listed - kept))
            repository.store.write("snapshot", {"key": key, "tree": tree})
    reflog = _lstat(repository.reflog)
    return Snapshot(tree, stamps, head, now, reflog.st_size if reflog else 0)


def _list(repository: Repository) -> tuple[str, set[str]]:
    """HEAD's commit, and the paths whose content may differ from it."""
    scope = ("--", repository.prefix) if repository.prefix else ()
    head, entries = _parse(repository.run(*_STATUS, "--ignored=matching", *scope))
    listed: set[str] = set()
    for kind, full_path in entries:
        if kind == "!" and repository.prefix.startswith(full_path):
            repository.stand_in()  # The repository around us ignores this whole project.
            return _list(repository)
        path = full_path.removeprefix(repository.prefix)
        if kind in "?!" and paths.is_litter(path):
            continue
        if kind != "!" or _matters_though_ignored(path):
            listed.add(path.rstrip("/"))
        elif path.startswith((".agents/", *clients.FOLDERS)):
            steering = (file for glob in _STEERING for file in repository.root.glob(glob))
            listed.update(file.relative_to(repository.root).as_posix() for file in steering)
    return head, listed


def _parse(output: bytes) -> tuple[str, list[tuple[str, str]]]:
    head, entries = "", []
    for record in split(output):
        if record[0] != "#":
            entries.append((record[0], record.split(" ", _FIELDS_BEFORE_PATH[record[0]])[-1]))
        elif record.startswith("# branch.oid ") and "(initial)" not in record:
            head = record.split()[-1]
    return head, entries


def _matters_though_ignored(path: str) -> bool:
    name = posixpath.basename(path)
    return paths.is_python(name) or name in {*paths.TOOL_CONFIGS, *clients.OVERRIDES, ".env"}


def _lstat(path: Path) -> os.stat_result | None:
    try:
        return path.lstat()
    except OSError:
        return None


def _stamp(path: Path, status: os.stat_result) -> str | None:
    """A mark of the path's state, for one whose content is not to be stored."""
    if stat.S_ISDIR(status.st_mode):
        return _nested_stamp(path) if (path / ".git").exists() else None
    is_judged_by_content = path.suffix == ".py" or path.name == "gate-debt.json"
    is_big = status.st_size > (8 * BIG if is_judged_by_content else BIG)
    is_readable = stat.S_ISREG(status.st_mode) and os.access(path, os.R_OK)
    if stat.S_ISLNK(status.st_mode) or (is_readable and not is_big and path.name != ".env"):
        return None
    return f"{status.st_size}@{status.st_mtime_ns}"


def _nested_stamp(folder: Path) -> str:
    try:
        head, entries = _parse(git(folder, *_STATUS))
    except GitError:
        return "unreadable"
    marks = [
        (path, _stamp(folder / path, status) or (status.st_size, status.st_mtime_ns))
        if (status := _lstat(folder / path))
        else path
        for _, path in entries
        if not paths.is_litter(path)
    ]
    return digest(head, marks)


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
                    "update-index", *flags, "-z", "--stdin", stdin=join(names), index=index
                )
        top = repository.run("write-tree", index=index).decode().strip()
    return repository.tree_of(top) if repository.prefix else top
