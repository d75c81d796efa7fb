"""Tests that cannot run for want of a module, a service, a file or the like, and the remedy."""

import json
import os
import re
from collections.abc import Iterable, Sequence

from uv_gate.base import paths
from uv_gate.base.finding import FATAL, Cause, Finding, Lack, Severity
from uv_gate.base.wording import counted, some
from uv_gate.envs.prepared import PreparedProject
from uv_gate.fence import advice
from uv_gate.git import worktrees
from uv_gate.project import settings
from uv_gate.project.requirements import WITH_PKG_RESOURCES, normalize_name, package_of

_SIGNS = {
    Lack.MODULE: r"No module named '([\w.]+)'",
    Lack.FIXTURE: r"fixture '(\w+)' not found",
    Lack.PLUGIN: r"(?:unrecognized arguments: |Unknown config option: "
    r"|Missing required plugins: )([\w-]+)|(async) def functions are not natively supported"
    r"|'(\w+)' not found in `markers`",
    Lack.SETTINGS: r"(settings) are not configured|(Apps) aren't loaded yet",
}
# A library words it in its own way: "RuntimeError: YAML support is not installed".
_IN_A_LIBRARYS_WORDS = re.compile(
    r"""(?m)^(?!Assert)[\w.]*(?:Error|Configured): .*?(?:optional dependency ['"`]?([\w-]+)"""
    r"""|pip install ['"]?(?:[\w.-]+\[)?(\w[\w-]*)|No package metadata was found for ([\w-]+)"""
    r"""|(\w[\w-]*)['"`]?(?: support| package| library)? (?:is not|must be|to be) installed)"""
)
_MOST_LEFT_OUT = 3
# The names of these packages cannot be guessed from what they provide.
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


def in_pytests_words(message: str) -> Cause | None:
    """Python, pytest and Django name these causes only in their text."""
    for lack, pattern in _SIGNS.items():
        if found := re.search(pattern, message):
            return Cause(lack, found[found.lastindex or 0])
    found = _IN_A_LIBRARYS_WORDS.search(message)
    return Cause(Lack.MODULE, found[found.lastindex or 0]) if found else None


def requirement(cause: Cause) -> str:
    """Return the requirement that most likely supplies what is lacking."""
    top = cause.name.split(".")[0]
    guess = (
        normalize_name(top)
        if cause.lack is Lack.MODULE
        else f"pytest-{normalize_name(top.strip('-'))}"
    )
    return _PACKAGES.get(top, guess)


def package(cause: Cause) -> str:
    return package_of(requirement(cause))


def as_unverified(project: PreparedProject, failures: Iterable[Finding]) -> list[Finding]:
    """Return a finding for each thing that the tests lack, and one for all that were fenced."""
    by_cause: dict[Cause, list[Finding]] = {}
    fenced = []
    for failure in sorted(failures):
        if failure.cause and failure.cause.lack is Lack.PERMISSION:
            fenced.append(failure)
        elif failure.cause:
            by_cause.setdefault(failure.cause, []).append(failure)
    findings = [_stopped_by_the_fence(project, fenced)] if fenced else []
    for cause, alike in by_cause.items():
        test_files = sorted({each.path for each in alike if each.rule != FATAL})
        message = f"{some(test_files, most=1) or 'pytest'} cannot run without {cause}."
        if cause.lack is Lack.SERVICE:
            who = counted(len(alike), "test") if test_files else "pytest"
            message = f"{who} cannot run, since nothing answers at {cause.name}."
        how = remedy(project, cause, test_files if len(test_files) <= _MOST_LEFT_OUT else ())
        findings.append(
            alike[0]._replace(message=message, remedy=how, severity=Severity.UNVERIFIED)
        )
    return findings


def _stopped_by_the_fence(project: PreparedProject, failures: list[Finding]) -> Finding:
    by_target = advice.tests_by_target(failures)
    reaches = [f"{some(tests)} reached for {target}" for target, tests in by_target.items()]
    return failures[0]._replace(
        message=f"{'; '.join(reaches[:5])}. The gate stopped that in time.\n ",
        remedy=advice.remedy(project.checkout, by_target),
        severity=Severity.UNVERIFIED,
    )


def remedy(project: PreparedProject, cause: Cause, test_files: Sequence[str] = ()) -> str:
    """Say what lets such a test run, which is mostly a line for gate.toml."""
    if cause.is_outside:
        return _remedy_outside(project, cause)
    if cause.lack is Lack.VERSION:
        return (
            f"Name the version of {cause.name} that the code needs among the project's "
            f"dependencies, or under `test_packages` in {settings.PATH}. Then run `adopt` again."
        )
    is_a_submodule = cause.lack is Lack.MODULE and "." in cause.name
    if is_a_submodule and package(cause) == normalize_name(project.manifest.name):
        return f"{cause.name} belongs to this project. Restore it, or run the build that writes it."
    text = f"To supply {cause}, put this into {settings.PATH}: {_lines_that_supply(project, cause)}"
    if ignoring := [f"--ignore={project.local(path)}" for path in test_files]:
        line = _line("pytest_args", *project.settings.pytest_args, *ignoring)
        text += f"\n  Or leave those tests out with: {line}"
    return text


def _lines_that_supply(project: PreparedProject, cause: Cause) -> str:
    packages, arguments = project.settings.test_packages, project.settings.pytest_args
    if cause.lack is Lack.SETTINGS:
        plugin = _line("test_packages", *packages, "pytest-django")
        return f"{plugin} and {_line('pytest_args', *arguments, '--ds=YOUR.SETTINGS')}"
    if cause.lack is Lack.MODULE and (folder := _folder_with(project, cause.name.split(".")[0])):
        return _line("pytest_args", *arguments, "-o", f"pythonpath={folder}")
    return _line("test_packages", *packages, requirement(cause))


def _folder_with(project: PreparedProject, module: str) -> str:
    """Return a folder of the project from which the module could be imported, if there is one.

    A project within this one counts too, lest its name be taken for a package on the index.
    """
    inside = (path for path in project.checkout.tree.files if paths.is_within(path, project.name))
    for path in map(project.local, filter(paths.is_python, inside)):
        folder = f"{path.removesuffix('.py')}/".rpartition(f"/{module}/")[0]
        is_on_the_path = folder == "src" and project.owns(project.path_of("src/_"))
        if folder and not is_on_the_path and not (project.folder / folder / "__init__.py").exists():
            return folder
    return ""


def _remedy_outside(project: PreparedProject, cause: Cause) -> str:
    if cause.lack is Lack.PERMISSION:
        return advice.remedy(project.checkout, [cause.name])
    if cause.lack is Lack.IGNORED_FILE:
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
