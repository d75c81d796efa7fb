"""A new worktree has none of the files that git ignores, and tests may need one."""

import posixpath
import re
from pathlib import Path

from uv_gate.base import paths
from uv_gate.base.finding import Cause, Lack
from uv_gate.base.wording import some
from uv_gate.git import worktrees
from uv_gate.git.change import Change
from uv_gate.git.ignored import is_in_a_scratch_folder, is_made_by_a_tool
from uv_gate.git.repository import Repository, git, split
from uv_gate.project import variables
from uv_gate.testrun.report import OUTSIDE, Report

_ABSENCE = (
    r"(?i)No such file|not ?found|does ?n.t exist|No module named|unable to open|cannot find"
    r"|KeyError|Field required|ImproperlyConfigured|\bnot (set|defined)\b|\bmissing\b"
)


def with_what_is_missing(repository: Repository, change: Change, report: Report) -> Report:
    """Explain failures by what this worktree lacks.

    A failure that names such a file is no fault of the code. The first of the others gets a hint.
    """
    main = worktrees.main_root(repository)
    failures = dict(sorted(report.failures.items()))
    if report.abort:
        failures[OUTSIDE] = report.abort
    if not main or not failures or not (missing := _missing(repository, main, change)):
        return report
    signs = {path: _signs(main, path) for path in missing}
    unexplained = []
    for test, failure in failures.items():
        if path := _named_as_absent(failure.message, signs):
            failures[test] = failure._replace(cause=Cause(Lack.IGNORED_FILE, path))
        elif not (failure.cause and failure.cause.is_outside):
            unexplained.append(test)
    if unexplained:
        first = failures[unexplained[0]]
        failures[unexplained[0]] = first._replace(
            message=f"{first.message}\nThis worktree lacks what git ignores in the main checkout, "
            f"{main}: {some(missing, most=5)}. If the tests need that, it is the cause."
        )
    abort = failures.pop(OUTSIDE) if report.abort else None
    return report._replace(failures=failures, abort=abort)


def _named_as_absent(message: str, signs: dict[str, re.Pattern[str]]) -> str:
    """Return the missing file that the message complains of, if any."""
    if message.startswith(("assert", "AssertionError")) or not re.search(_ABSENCE, message):
        return ""
    return next((path for path, sign in signs.items() if sign.search(message)), "")


def _missing(repository: Repository, main: Path, change: Change) -> list[str]:
    """Return the git-ignored data that only the main checkout has. A folder ends in a slash.

    Caches, environments and other repositories are left out. So are hidden paths other than `.env`
    files, which are mostly the state of an editor or a tool, and scratch folders, whose names
    stand in many a path of the system's own.
    """
    if not main.is_dir():
        return []
    flags = ("--others", "--ignored", "--exclude-standard", "--directory")
    return [
        path
        for path in split(git(main, "ls-files", "-z", *flags))
        if not (repository.root / path).exists() and path not in change.before.files
        if not is_made_by_a_tool(path) and not is_in_a_scratch_folder(path)
        if not path.startswith(".") or _is_env_file(path)
        if not any((main / path / mark).exists() for mark in ("pyvenv.cfg", ".git"))
    ]


def _is_env_file(path: str) -> bool:
    return posixpath.basename(path).startswith(".env")


def _signs(main: Path, path: str) -> re.Pattern[str]:
    """Return a pattern for the file's name, a module of that name, or a variable that it sets."""
    name = posixpath.basename(path.rstrip("/"))
    followed_by = r"(?=[/\\'\"])" if path.endswith("/") else r"(?![\w.-]*\w)"
    words = [re.escape(name) + followed_by]
    if paths.is_python(name):
        words.append(rf"named '([\w.]+\.)?{re.escape(name.partition('.')[0])}'")
    if _is_env_file(path):
        names = [name for name, *_ in variables.in_file(main / path)]
        # pydantic-settings names the field, which is the variable in lower case.
        words += [rf"{each}\b|{each.lower()}(?=\s+Field required)" for each in names]
    return re.compile(rf"(?<![\w.-])(?:{'|'.join(words)})")
