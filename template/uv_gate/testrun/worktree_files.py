"""A new worktree has none of the files that git ignores, and tests may need one."""

import posixpath
import re
from pathlib import Path

from uv_gate.base import files, paths
from uv_gate.base.finding import Cause, Lack
from uv_gate.base.wording import some
from uv_gate.git import worktrees
from uv_gate.git.change import Change
from uv_gate.git.ignored import is_made_by_a_tool
from uv_gate.git.repository import Repository, git, split
from uv_gate.testrun.report import Failure, Report

_ABSENCE = (
    r"(?i)No such file|not ?found|does ?n.t exist|No module named|unable to open|cannot find"
    r"|KeyError|Field required|ImproperlyConfigured|\bnot (set|defined)\b|\bmissing\b"
)


def with_what_is_missing(repository: Repository, change: Change, report: Report) -> Report:
    """A failure that names such a file is no fault of the code. Any other gets a hint."""
    main = worktrees.main_root(repository) if report.failures or report.abort else None
    if not main or not (missing := _missing(repository, main, change)):
        return report
    signs = {path: _signs(main, path) for path in missing}
    hint = (
        f"This worktree lacks what git ignores in the main checkout, {main}: {some(missing, 5)}. "
        "If the tests need that, it is the cause."
    )

    def explained(failure: Failure) -> Failure:
        """Only the first failure of an unknown cause gets the hint."""
        nonlocal hint
        said = failure.message
        is_absence = re.search(_ABSENCE, said) and not said.startswith(("assert", "AssertionError"))
        if path := next((path for path in missing if is_absence and signs[path].search(said)), ""):
            return failure._replace(cause=Cause(Lack.IGNORED_FILE, path))
        if hint and not (failure.cause and failure.cause.is_outside):
            said, hint = f"{said}\n{hint}", ""
        return failure._replace(message=said)

    failures = {test: explained(failure) for test, failure in sorted(report.failures.items())}
    return report._replace(failures=failures, abort=report.abort and explained(report.abort))


def _missing(repository: Repository, main: Path, change: Change) -> list[str]:
    """Not what the change itself has deleted. A folder ends in a slash."""
    if not main.is_dir():
        return []
    flags = ("--others", "--ignored", "--exclude-standard", "--directory")
    return [
        path
        for path in split(git(main, "ls-files", "-z", *flags))
        if not (repository.root / path).exists() and path not in change.before.files
        if not is_made_by_a_tool(path) and (not path.startswith(".") or _is_variables(path))
        if not any((main / path / mark).exists() for mark in ("pyvenv.cfg", ".git"))
    ]


def _is_variables(path: str) -> bool:
    return posixpath.basename(path).startswith(".env")


def _signs(main: Path, path: str) -> re.Pattern[str]:
    """How an error names the file, a module of that name, or a variable that it sets."""
    name = posixpath.basename(path.rstrip("/"))
    words = [re.escape(name) + (r"(?=[/\\'\"])" if path.endswith("/") else r"(?![\w.-]*\w)")]
    if paths.is_python(name):
        words.append(rf"named '([\w.]+\.)?{re.escape(name.partition('.')[0])}'")
    if _is_variables(path):
        names = re.findall(r"(?m)^\s*(?:export )?(\w+)\s*=", files.read_text(main / path))
        # pydantic-settings names the field, which is the variable in lower case.
        words += [rf"{each}\b|{each.lower()}(?=\s+Field required)" for each in names]
    return re.compile(rf"(?<![\w.-])(?:{'|'.join(words)})")
