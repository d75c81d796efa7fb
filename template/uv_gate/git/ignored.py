"""The files that git ignores and that no tool makes again. No snapshot holds a copy of them."""

import itertools
import os
import re
import stat
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from uv_gate.base import paths
from uv_gate.clients import FOLDERS
from uv_gate.git import stamps, worktrees
from uv_gate.git.repository import GitError, Repository, git, join, split

MOST = 1000
"""One look at the ignored files goes no further than so many, since every prompt takes one."""
_MOST_IN_A_FOLDER = 200
_MOST_OF_ALL_FILES = 20_000
_CACHES_AND_REPORTS = (
    r"(^|/)(\.?caches?|[^/]*[._-]cache|htmlcov|cover(age)?|\.(turbo|gradle|terraform|pyre|pytype)"
    r"|\.(benchmarks|ipynb_checkpoints|direnv))/"
    r"|(\.(py[co]|pid|sw[op]|orig|prof|tsbuildinfo|log(\.[\d_-]+)?(\.gz)?)|cache|~)$"
    r"|(^|/)(coverage\.(xml|json|lcov)|junit\.xml|Thumbs\.db|\.dmypy\.json|\.testmondata)$"
)
_BUILD_OUTPUT = (
    r"(^|/)(_?build|dist|sdist|wheelhouse|\.eggs|target|site|__pypackages__|staticfiles"
    r"|\.(next|nuxt|svelte-kit|pdm-build))/"
    r"|\.(pyd|so|dylib|dll|[oa]|class|mo|whl|egg|te?mp)$"
    r"|(^|/)(_version\.py|\.pdm-python)$"
)
_LOG_FOLDERS = r"(^|/)logs?/"
_SCRATCH_FOLDERS = rf"(^|/)\.?te?mp/|{_LOG_FOLDERS}"
_MARKS_OF_A_MADE_FOLDER = ("CACHEDIR.TAG", "pyvenv.cfg", "conda-meta")
_FOLDERS_OF_EDITORS = (*FOLDERS, ".cursor/", ".idea/", ".vscode/", ".git/")


def check_ignore(folder: Path, listed: list[str], *, no_index: bool = False) -> dict[str, str]:
    """Return the listed paths that git ignores, each with the pattern and where that stands.

    A tracked file never counts as ignored, unless `no_index` is set.
    """
    flags = ["--no-index"] if no_index else []
    try:
        output = git(folder, "check-ignore", *flags, "-v", "-z", "--stdin", stdin=join(listed))
    except GitError:
        return {}  # git exits with 1 when it ignores none of the paths.
    fields = split(output)
    rows = (fields[start : start + 4] for start in range(0, len(fields), 4))
    return {
        path: f"`{pattern}` in {ignore_file}:{line}"
        for ignore_file, line, pattern, path in rows
        if not pattern.startswith("!")
    }


def is_made_by_a_tool(path: str) -> bool:
    """Tell by its name whether this is a cache or build output. A folder ends in a slash."""
    return is_a_cache_or_report(path) or bool(re.search(_BUILD_OUTPUT, path))


def is_a_cache_or_report(path: str) -> bool:
    return (
        paths.is_tool_output(path)
        or path.endswith(paths.SQLITE_SIDE_FILES)
        or bool(re.search(_CACHES_AND_REPORTS, path))
    )


def is_in_a_scratch_folder(path: str) -> bool:
    """Such a folder changes all the time, yet people keep data there too."""
    return bool(re.search(_SCRATCH_FOLDERS, path))


def is_in_a_log_folder(path: str) -> bool:
    return bool(re.search(_LOG_FOLDERS, path))


def is_of_an_editor(path: str) -> bool:
    """Editors, clients and git rewrite the files in their own folders all the time."""
    return any(f"/{folder}" in f"/{path}" for folder in _FOLDERS_OF_EDITORS)


def is_marked_as_made(folder: Path) -> bool:
    """Tell whether a file in the folder marks it as a cache or an environment."""
    return any(os.path.exists(folder / mark) for mark in _MARKS_OF_A_MADE_FOLDER)


def is_watched(path: str) -> bool:
    """A SQLite database that a program holds open changes only in its log."""
    return not is_made_by_a_tool(paths.without_log_ending(path))


def files_in(root: Path, ignored: Iterable[str]) -> dict[str, str]:
    """Return the files at or below these paths, each with its size and time, the nearest first.

    A folder that the look did not reach, or not to its end, stands for the rest of what is in it.
    """
    found = {}
    pending = list(filter(is_watched, ignored))
    for path in pending:
        try:
            status = os.lstat(f"{root}/{path}")  # A `Path` for each would cost more than the look.
        except OSError:
            continue
        if stat.S_ISREG(status.st_mode):
            found[path] = stamps.of_file(status)
        elif stat.S_ISDIR(status.st_mode) and not is_marked_as_made(root / path):
            is_opened = len(pending) < MOST and not path.endswith("/.git/")
            inside = _inside(root, path, _MOST_IN_A_FOLDER) if is_opened else []
            pending += filter(is_watched, inside)
            if not is_opened or len(inside) == _MOST_IN_A_FOLDER:
                found[path] = stamps.of_file(status)
    return found


def data_among(found: Mapping[str, str]) -> dict[str, str]:
    """Return what `files_in` found that can be lost. A database stands for its log."""
    return {
        path: stamp
        for path, stamp in found.items()
        if path.endswith("/") or (stamps.size_in(stamp) and not path.endswith(paths.SQLITE_LOG))
    }


def all_files_in(repository: Repository) -> dict[str, str]:
    """Return the stamps of all ignored files that a check might read.

    That includes build output, logs and what is behind a link, but no cache. A folder that does
    not fit into the limit stands for all that is in it.
    """
    found, root = {}, repository.root
    left_out = worktrees.prefixes_inside(repository)
    pending = repository.ignored_paths()
    for path in pending:
        if paths.is_tool_output(path) or is_of_an_editor(path) or path.startswith(left_out):
            continue
        with suppress(OSError):
            status = os.stat(f"{root}/{path}")
            if not stat.S_ISDIR(status.st_mode):
                found[path] = stamps.of_file(status)
            elif not is_marked_as_made(root / path):
                room = max(0, _MOST_OF_ALL_FILES - len(pending))
                if len(inside := _inside(root, path, room)) < room:
                    pending += inside
                else:
                    found[f"{path.rstrip('/')}/"] = stamps.of_file(status)
    return found


def is_partly_watched(path: str) -> bool:
    """Tell whether a look returned this path for files that it did not look at one by one."""
    return path.endswith("/") and not path.endswith("/.git/")


def _inside(root: Path, folder: str, most: int) -> list[str]:
    """Return the first entries of a folder. Those that are folders end in a slash."""
    inside = []
    with suppress(OSError), os.scandir(root / folder) as entries:
        for entry in itertools.islice(entries, most):
            ending = "/" if entry.is_dir(follow_symlinks=False) else ""
            inside.append(f"{folder.rstrip('/')}/{entry.name}{ending}")
    return inside
