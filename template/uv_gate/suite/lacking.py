"""Tests that cannot run for want of a module, a service, a file or the like, and the remedy."""

import json
import os
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from uv_gate.base import paths
from uv_gate.base.finding import FATAL, Finding, Weight
from uv_gate.base.wording import counted
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git import worktrees
from uv_gate.project import settings
from uv_gate.project.requirements import WITH_PKG_RESOURCES, normal, package_of
from uv_gate.suite import fence

FENCED, SERVICE, IGNORED_FILE = "use of", "service at", "git-ignored"
LEFT_BEHIND = "this worktree lacks the git-ignored <{}>"
_SIGNS = {
    FENCED: fence.SIGN,
    SERVICE: r"no service answered at <(.+?)>",
    IGNORED_FILE: LEFT_BEHIND.format("(.+?)"),
    "module": r"No module named '([\w.]+)'",
    "fixture": r"fixture '(\w+)' not found",
    "plugin": r"(?:unrecognized arguments: (?!--uv-gate)|Unknown config option: "
    r"|Missing required plugins: )([\w-]+)|(async) def functions are not natively supported"
    r"|'(\w+)' not found in `markers`",
    "settings": r"(settings) are not configured|(Apps) aren't loaded yet",
}
_MOST_LEFT_OUT = 3
# Where a package's name cannot be guessed from what it provides.
_PACKAGES = {
    "yaml": "pyyaml",
    "PIL": "pillow",
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python",
    "sklearn": "scikit-learn",
    "rest_framework": "djangorestframework",
    "attr": "attrs",
    "dateutil": "python-dateutil",
    "dotenv": "python-dotenv",
    "jwt": "pyjwt",
    "pkg_resources": WITH_PKG_RESOURCES,
    "distutils": "setuptools",
    "mocker": "pytest-mock",
    "benchmark": "pytest-benchmark",
    "httpx_mock": "pytest-httpx",
    "requests_mock": "requests-mock",
    "db": "pytest-django",
    "-n": "pytest-xdist",
    "async": "pytest-asyncio",
    "asyncio_mode": "pytest-asyncio",
    "--cov": "pytest-cov",
    "--cov-report": "pytest-cov",
    "--timeout": "pytest-timeout",
}


class Lack(NamedTuple):
    kind: str
    name: str

    def __str__(self) -> str:
        return "Django's settings" if self.kind == "settings" else f"the {self.kind} {self.name}"

    @property
    def package(self) -> str:
        return package_of(self.requirement)

    @property
    def requirement(self) -> str:
        top = self.name.split(".")[0]
        guess = normal(top) if self.kind == "module" else f"pytest-{normal(top.strip('-'))}"
        return _PACKAGES.get(top, guess)


def in_message(message: str) -> Lack | None:
    for kind, pattern in _SIGNS.items():
        if found := re.search(pattern, message):
            return Lack(kind, found[found.lastindex or 0])
    return None


def is_outside(lack: Lack | None) -> bool:
    """Whether it lies beyond the project's code and packages, so that no edit can supply it."""
    return lack is not None and lack.kind in (FENCED, SERVICE, IGNORED_FILE)


def as_unverified(project: PreparedProject, failures: Iterable[Finding]) -> list[Finding]:
    """One finding for each thing that these tests lack."""
    by_lack: dict[Lack, list[Finding]] = {}
    for failure in sorted(failures):
        if lack := in_message(failure.message):
            by_lack.setdefault(lack, []).append(failure)
    fenced = [f for lack in list(by_lack) if lack.kind == FENCED for f in by_lack.pop(lack)]
    findings = [fence.as_unverified(project.checkout, fenced)] if fenced else []
    for lack, alike in by_lack.items():
        test_files = sorted({each.path for each in alike if each.rule != FATAL})
        more = f" and {len(test_files) - 1} more" if len(test_files) > 1 else ""
        message = f"{test_files[0] if test_files else 'pytest'}{more} cannot run without {lack}."
        if lack.kind == SERVICE:
            who = counted(len(alike), "test") if test_files else "pytest"
            message = f"{who} cannot run, since nothing answers at {lack.name}."
        mend = remedy(project, lack, test_files if len(test_files) <= _MOST_LEFT_OUT else ())
        findings.append(alike[0]._replace(message=message, remedy=mend, weight=Weight.UNVERIFIED))
    return findings


def remedy(project: PreparedProject, lack: Lack, test_files: Sequence[str] = ()) -> str:
    """What lets such a test run: mostly a line for gate.toml."""
    if is_outside(lack):
        return _remedy_outside(project, lack)
    top, arguments = lack.name.split(".")[0], project.settings.pytest_args
    # Also in a project within this one, lest its name be taken for a package on the index.
    inside = (path for path in project.checkout.tree.files if paths.is_within(path, project.name))
    code = map(project.local, filter(paths.is_python, inside))
    homes = (re.match(rf"(.+)/{re.escape(top)}(\.py$|/)", path) for path in code)
    folders = (found[1] for found in homes if found)
    home = next((f for f in folders if not (project.folder / f / "__init__.py").exists()), "")
    if lack.kind == "module" and lack.package == normal(project.manifest.name) and "." in lack.name:
        return f"{lack.name} belongs to this project. Restore it, or run the build that writes it."
    if lack.kind == "settings":
        lines = [_line("test_packages", *project.settings.test_packages, "pytest-django")]
        lines.append(_line("pytest_args", *arguments, "--ds=YOUR.SETTINGS"))
    elif (
        lack.kind == "module"
        and home
        and (home != "src" or not project.owns(project.path_of("src/_")))
    ):
        lines = [_line("pytest_args", *arguments, "-o", f"pythonpath={home}")]
    else:
        lines = [_line("test_packages", *project.settings.test_packages, lack.requirement)]
    text = f"To supply {lack}, put this into {settings.PATH}: {' and '.join(lines)}"
    if ignoring := [f"--ignore={project.local(path)}" for path in test_files]:
        text += f"\n  Or leave those tests out with: {_line('pytest_args', *arguments, *ignoring)}"
    return text


def _remedy_outside(project: PreparedProject, lack: Lack) -> str:
    if lack.kind == FENCED:
        return fence.remedy(project.checkout, [lack.name])
    if lack.kind == IGNORED_FILE:
        return (
            "git brings no such file into a worktree. Copy it from the main checkout, "
            f"{worktrees.main_root(project.checkout.repository)}. Claude Code copies into each new "
            "worktree what .worktreeinclude lists."
        )
    if "GITHUB_ACTIONS" in os.environ:
        return "To have CI start it from your Compose file: uvx copier update -d ci_services=NAME"
    return (
        "Start that service, and run `uv run .agents/gate.py check`. The tests need no change, and "
        "no stand-in for it."
    )


def _line(key: str, *values: str) -> str:
    return f"{key} = {json.dumps(values, ensure_ascii=False)}"
