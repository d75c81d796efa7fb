"""Which paths of the work tree may differ from HEAD. A snapshot looks at those alone."""

import os
import posixpath
import re
from pathlib import Path
from typing import NamedTuple

from uv_gate import clients
from uv_gate.base import paths
from uv_gate.base.slots import Slot
from uv_gate.base.store import digest
from uv_gate.git.repository import Repository, git, split
from uv_gate.git.stamps import lstat

EXACT_CASE = ("-c", "core.ignorecase=false")
"""Python tells `Totals.py` from `totals.py`, also where the file system does not."""
_STATUS = (
    "status",
    "--porcelain=v2",
    "-z",
    "--branch",
    "--no-ahead-behind",
    "--no-renames",
    "--untracked-files=all",
    "--ignore-submodules=none",
)
# git starts each record with one of these characters.
_CHANGED, _UNMERGED, _UNTRACKED, _IGNORED = "1", "u", "?", "!"
_FIELDS_BEFORE_PATH = {_CHANGED: 8, _UNMERGED: 10, _UNTRACKED: 1, _IGNORED: 1}
# These steer the gate or the agent, so they count even where git ignores them or their folder.
_STEERING = (".agents/gate*", ".agents/plan.toml", ".agents/gate/*.*", *clients.FILES)
# In `git ls-files -v --stage`, the tag S means skip-worktree, and a small letter assume-unchanged.
# H is a plain entry, which is of interest only with the mode of a link.
_MARKED_OR_LINK = rb"\0([Ss]|h|H(?= 12)) (\d+) [^\t]*\t([^\0]*)"


class Status(NamedTuple):
    head: str
    differing: set[str]
    """These paths may differ from HEAD. Ignored code and configs are among them."""
    added: list[str]
    """git tracks these paths, and HEAD lacks them."""
    ignored: set[str]


class Unseen(NamedTuple):
    """The tracked paths whose edits `git status` does not show."""

    key: str
    marked: list[str]
    """These files are marked skip-worktree or assume-unchanged."""
    links: list[str]


class _Entry(NamedTuple):
    kind: str
    path: str
    is_added: bool


_UNSEEN = Slot("snapshot/unseen", Unseen)


def read(repository: Repository) -> Status:
    """Run `git status`, and sort what it lists. What tools leave behind is left out."""
    scope = ["--", repository.prefix] if repository.prefix else []
    output = repository.run(*EXACT_CASE, *_STATUS, "--ignored=matching", *scope)
    head, entries = _parse(output)
    status = Status(head, set(), [], set())
    for kind, path_from_the_top, is_added in entries:
        if kind == _IGNORED and repository.prefix.startswith(path_from_the_top):
            repository.use_an_empty_one()  # The repository around us ignores this whole project.
            return read(repository)
        path = path_from_the_top.removeprefix(repository.prefix)
        if kind in (_UNTRACKED, _IGNORED) and paths.is_tool_output(path):
            continue
        if is_added:
            status.added.append(path)
        if kind != _IGNORED or _matters_though_ignored(path):
            status.differing.add(path.rstrip("/"))
        elif path.startswith((".agents/", *clients.FOLDERS)):
            status.differing.update(_steering_files(repository.root))
        else:
            status.ignored.add(path)
    return status


def of_nested_repository(folder: Path) -> tuple[str, list[str]]:
    """Return the HEAD of a submodule or the like, and the paths that differ from it."""
    head, entries = _parse(git(folder, *_STATUS))
    return head, [entry.path for entry in entries if not paths.is_tool_output(entry.path)]


def unseen(repository: Repository) -> Unseen:
    """Return what `git status` passes over. git is asked again only when its index has changed."""
    index = lstat(repository.index)
    key = digest(index.st_size, index.st_mtime_ns, index.st_ino) if index else ""
    if (known := _UNSEEN.read(repository.store)) and known.key == key:
        return known
    listing = repository.run("ls-files", "-z", "-v", "--stage", "--", repository.scope)
    is_sparse = (repository.index.with_name("info") / "sparse-checkout").exists()
    found = Unseen(key, [], [])
    for tag, mode, name in re.findall(_MARKED_OR_LINK, b"\0" + listing):
        path = os.fsdecode(name).removeprefix(repository.prefix)
        if mode == b"120000":
            found.links.append(path)
        if tag != b"H" and (not is_sparse or os.path.lexists(repository.root / path)):
            found.marked.append(path)
    _UNSEEN.write(repository.store, found)
    return found


def _parse(output: bytes) -> tuple[str, list[_Entry]]:
    head = ""
    entries = []
    for record in split(output):
        kind = record[0]
        if kind != "#":
            *fields, path = record.split(" ", _FIELDS_BEFORE_PATH[kind])
            entries.append(_Entry(kind, path, is_added=kind == _CHANGED and "A" in fields[1]))
        elif record.startswith("# branch.oid ") and "(initial)" not in record:
            head = record.split()[-1]
    return head, entries


def _matters_though_ignored(path: str) -> bool:
    name = posixpath.basename(path)
    return paths.is_python(name) or name in {*paths.TOOL_CONFIGS, *clients.OVERRIDES, ".env"}


def _steering_files(root: Path) -> list[str]:
    return [file.relative_to(root).as_posix() for glob in _STEERING for file in root.glob(glob)]
