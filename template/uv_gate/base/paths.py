"""What a path is, told from its name. Paths are relative to the root, with forward slashes."""

import itertools
import os
import posixpath
import re
from collections.abc import Iterable

from uv_gate.base import tool_names

MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")
TOOL_CONFIGS = {
    *MANIFESTS,
    *(name for names in tool_names.CONFIGS.values() for name in names),
    *("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"),
    *("tox.ini", ".coveragerc", ".coveragerc.toml", "uv.toml"),
    *(".ignore", ".gitignore"),
}
TEST_FOLDERS = {"tests", "test"}
MIGRATION = r"/migrations/\d{4}_\w+\.py$"
SQLITE_LOG = "-wal"
SQLITE_SIDE_FILES = ("-journal", SQLITE_LOG, "-shm")
"""SQLite keeps files beside a database, which have its name and one of these endings."""

# Tools leave these behind, and the project may not have told git to ignore them.
TOOL_OUTPUT = (
    r"(^|/)(__pycache__|\.venv|\.(pytest|mypy|ruff)_cache|\.hypothesis|\.tox|\.nox|\.pixi|node_modules"
    r"|[^/]*\.egg-info|\.\w+/worktrees)/|(^|/)(\.coverage(\.[^/]*)?|\.DS_Store)$"
)


def is_tool_output(path: str) -> bool:
    return bool(re.search(TOOL_OUTPUT, path))


def is_a_cache(path: str) -> bool:
    """Do as `is_tool_output`, for a path that may be a folder's and has no slash at its end."""
    return is_tool_output(path) or is_tool_output(f"{path}/")


def without_log_ending(path: str) -> str:
    """Return the database for SQLite's log, and any other path as it is."""
    return path.removesuffix(SQLITE_LOG)


def is_in_a_worktree(path: str) -> bool:
    """Tell whether the path lies in a client's folder of worktrees, such as `.claude/worktrees`."""
    return path.startswith(".") and path.split("/")[1:2] == ["worktrees"]


def is_gates_code(path: str) -> bool:
    return path == ".agents/gate.py" or path.startswith(".agents/gate/")


def is_python(path: str) -> bool:
    return path.endswith((".py", ".pyi"))


def is_checked_by_tools(path: str) -> bool:
    return is_python(path) or posixpath.basename(path) in TOOL_CONFIGS


def is_migration(path: str) -> bool:
    return bool(re.search(MIGRATION, f"/{path}"))


def search_path(folders: Iterable[object]) -> str:
    """Join folders into a value for PATH or PYTHONPATH, leaving out the empty ones."""
    return os.pathsep.join(str(folder) for folder in folders if folder)


def is_test_module(path: str) -> bool:
    name = posixpath.basename(path)
    return bool(re.fullmatch(r"(tests?(_.*)?|.*_tests?)\.py", name))


def is_test_code(path: str) -> bool:
    *folders, name = path.split("/")
    return is_test_module(name) or name == "conftest.py" or not TEST_FOLDERS.isdisjoint(folders)


def is_within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(f"{folder}/")


def fewest(code: Iterable[str], places: set[str], left_out: set[str]) -> list[str]:
    """Return the fewest files and folders that hold the `code` in `places`, but no `left_out`."""
    mixed = {folder for path in left_out for folder in from_the_top(path)}
    found = set()
    for path in set(code) - left_out:
        for step in itertools.dropwhile(lambda step: step not in places, from_the_top(path)):
            if step not in mixed:
                found.add(step)
                break
    # A checker must not get both `a.py` and `a.pyi`, so the stub stands for its module.
    return sorted(place for place in found if f"{place}i" not in found)


def from_the_top(path: str) -> list[str]:
    """For `a/b.py`, return `.`, `a` and `a/b.py`."""
    parts = path.split("/")
    return [".", *("/".join(parts[: count + 1]) for count in range(len(parts)))]


def matches(path: str, globs: Iterable[str]) -> bool:
    """Tell whether one of the globs covers the path.

    Globs start at the root. `*` stays in one folder, and a folder covers all that is in it.
    """
    wildcards = {"**/": "(.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    for glob in globs:
        clean = glob.replace("\\", "/").removeprefix("./").strip("/")
        parts = re.split(r"(\*\*/|\*\*|\*|\?)", clean)
        pattern = "".join(wildcards.get(part, re.escape(part)) for part in parts)
        if re.fullmatch(f"{pattern}(/.*)?", path, re.DOTALL | re.IGNORECASE):
            return True
    return False
