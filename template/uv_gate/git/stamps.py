"""What a snapshot knows by size and time alone, and never copies."""

import os
import stat
from pathlib import Path

from uv_gate.base import paths
from uv_gate.base.store import digest

BIG = 1 << 20
"""Bytes, for one file. Python files may have eight times as many."""
MOST_COPIED = 16 << 20
"""Bytes of new data files that one snapshot may copy."""
BEHIND_LINK = " ->"
"""After a link's path, it names what the link leads to."""
_THE_GATES = ("gate.toml", "gate-debt.json", "plan.toml")
_MOST_LINKED_DATA, _MOST_LINKED_ENTRIES = 2_000, 20_000


def lstat(path: Path) -> os.stat_result | None:
    try:
        return path.lstat()
    except OSError:
        return None


def of_file(status: os.stat_result) -> str:
    return f"{status.st_size}@{status.st_mtime_ns}"


def is_copyable(path: Path, status: os.stat_result) -> bool:
    is_big = status.st_size > (8 * BIG if _is_judged_by_content(path.name) else BIG)
    is_readable = stat.S_ISREG(status.st_mode) and os.access(path, os.R_OK)
    return stat.S_ISLNK(status.st_mode) or (is_readable and not is_big and path.name != ".env")


def over_the_budget(
    found: dict[str, os.stat_result], copied: set[str], stamped: set[str]
) -> set[str]:
    """Of a flood of new files, the bigger ones.

    A file that has not changed is treated as it was before. If it went from stamp to content
    as its neighbours came and went, that would look like a change.
    """
    sizes = {
        path: status.st_size
        for path, status in found.items()
        if version(path, status) not in copied
        and not _is_judged_by_content(path.rpartition("/")[2])
    }
    over = {path for path in sizes if version(path, found[path]) in stamped}
    new, limit = [size for path, size in sizes.items() if path not in over], BIG
    while sum(size for size in new if size <= limit) > MOST_COPIED:
        limit //= 2
    return over | {path for path, size in sizes.items() if size > limit}


def version(path: str, status: os.stat_result) -> str:
    return f"{of_file(status)} {path}"


def behind_link(link: Path, root: Path, *, only_python: bool) -> str | None:
    """For a link that leads out of the checkout, where git sees no edit."""
    target = Path(os.path.realpath(link))
    if target.is_relative_to(root) or root.is_relative_to(target) or not os.path.exists(target):
        return None
    marks, pending = [], [str(target)]
    for seen, path in enumerate(pending):
        name = os.path.basename(path)
        if os.path.isdir(path):
            is_skipped = name == ".git" or paths.is_tool_output(f"{name}/") or os.path.islink(path)
            if not is_skipped and len(pending) < _MOST_LINKED_ENTRIES and os.access(path, os.R_OK):
                names = sorted(os.listdir(path))
                pending += [os.path.join(path, n) for n in names if "pyvenv.cfg" not in names]
        elif paths.is_python(name) or not (only_python or seen > _MOST_LINKED_DATA):
            status = None if paths.is_tool_output(name) else lstat(Path(path))
            marks += [version(path, status)] if status else []
    return digest(marks) if marks else None


def _is_judged_by_content(name: str) -> bool:
    return paths.is_python(name) or name in paths.TOOL_CONFIGS or name in _THE_GATES
