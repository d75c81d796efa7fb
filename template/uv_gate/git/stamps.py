"""Stamps: what a snapshot knows of a file by its size and time alone, without copying it."""

import os
import posixpath
import stat
from contextlib import suppress
from pathlib import Path

from uv_gate.base import paths
from uv_gate.base.store import digest

BIG = 1 << 20
"""No file of more bytes is copied, unless it is code or a config."""
_BIG_FOR_CODE = 8 * BIG
MOST_COPIED = 16 << 20
"""One snapshot copies at most so many bytes of new data files."""
BEHIND_LINK = " ->"
"""A link's path with this ending stands for what the link leads to."""
_CONFIGS = {*paths.TOOL_CONFIGS, "gate.toml", "gate-debt.json", "plan.toml"}
_MOST_LINKED_DATA = 2_000
_MOST_LINKED_ENTRIES = 20_000


def lstat(path: Path) -> os.stat_result | None:
    try:
        return path.lstat()
    except OSError:
        return None


def of_file(status: os.stat_result) -> str:
    return f"{status.st_size}@{status.st_mtime_ns}"


def of_listing(folder: str) -> str:
    """A folder's own time would also change with each cache that a tool leaves in it."""
    return digest(sorted(name for name in os.listdir(folder) if not paths.is_a_cache(name)))


def size_in(stamp: str) -> int:
    return int(stamp.partition("@")[0])


def version(path: str, status: os.stat_result) -> str:
    """Return a text that names the file in its present state."""
    return f"{of_file(status)} {path}"


def is_copyable(path: Path, status: os.stat_result) -> bool:
    """Tell whether a snapshot may hold the content. It never holds that of `.env`."""
    if not stat.S_ISREG(status.st_mode):
        return stat.S_ISLNK(status.st_mode)
    limit = _BIG_FOR_CODE if _is_code_or_config(path.name) else BIG
    return status.st_size <= limit and path.name != ".env" and os.access(path, os.R_OK)


def over_the_budget(
    found: dict[str, os.stat_result], copied: set[str], stamped: set[str]
) -> set[str]:
    """Return the files that are only to be stamped: the bigger ones in a flood of new data.

    `copied` and `stamped` hold the versions that the last snapshot treated so. A file that has not
    changed is treated as before. If it went from stamp to content as its neighbours came and went,
    that would look like a change.
    """
    over = set()
    new_sizes = {}
    for path, status in found.items():
        if version(path, status) in stamped:
            over.add(path)
        elif version(path, status) not in copied and not _is_code_or_config(path):
            new_sizes[path] = status.st_size
    limit = BIG
    while sum(size for size in new_sizes.values() if size <= limit) > MOST_COPIED:
        limit //= 2
    return over | {path for path, size in new_sizes.items() if size > limit}


def behind_link(link: Path, root: Path, *, only_python: bool) -> str | None:
    """Return a stamp of what a link leads to outside the checkout, where git sees no edit."""
    target = Path(os.path.realpath(link))
    if target.is_relative_to(root) or root.is_relative_to(target):
        return None
    versions = []
    pending = [str(target)]
    for count, path in enumerate(pending):
        name = os.path.basename(path)
        wants_data = not only_python and count <= _MOST_LINKED_DATA
        if os.path.isdir(path):
            if len(pending) < _MOST_LINKED_ENTRIES:
                pending += _worth_a_look_in(path)
        elif paths.is_python(name) or (wants_data and not paths.is_tool_output(name)):
            with suppress(OSError):
                versions.append(version(path, os.lstat(path)))
    return digest(versions) if versions else None


def _worth_a_look_in(folder: str) -> list[str]:
    """Return a folder's entries, unless it is git's, a tool's, an environment or a further link."""
    name = os.path.basename(folder)
    if name == ".git" or paths.is_tool_output(f"{name}/") or os.path.islink(folder):
        return []
    try:
        names = sorted(os.listdir(folder))
    except OSError:
        return []
    return [] if "pyvenv.cfg" in names else [os.path.join(folder, each) for each in names]


def _is_code_or_config(path: str) -> bool:
    return paths.is_python(path) or posixpath.basename(path) in _CONFIGS
