"""Tests that cannot run for want of a module, a fixture or settings, and what would mend that."""

import json
import posixpath
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from uv_gate.base.finding import FATAL, Finding, Weight
from uv_gate.envs.prepared import PreparedProject
from uv_gate.project import settings
from uv_gate.project.requirements import WITH_PKG_RESOURCES, Source, normal, package_of

_SIGNS = {
    "module": r"No module named '([\w.]+)'",
    "fixture": r"fixture '(\w+)' not found",
    "plugin": r"(?:unrecognized arguments: (?!--uv-gate)|Unknown config option: "
    r"|Missing required plugins: )([\w-]+)|(async) def functions are not natively supported"
    r"|'(\w+)' not found in `markers`",
    "settings": r"(settings) are not configured|(Apps) aren't loaded yet",
}
_IN_OWN_WORDS = r"ImportError|ModuleNotFoundError|\binstall(ed)?\b"
_EVERYDAY = {"all", "full", "dev", "doc", "docs", "build"}
"""Names of extras that a message may hold by chance."""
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


def spare_sources(project: PreparedProject) -> list[Source]:
    """The lists that the project declares, and that are not installed."""
    return [s for s in project.home.habits.sources if s not in project.environment.sources]


def origins_that_hold(project: PreparedProject, messages: list[str]) -> list[str]:
    """For what these failures lack, the shortest spare lists with the packages that fit best."""
    lacks = set(filter(None, map(in_message, messages)))
    origins, present = _named_extras(project, messages), project.environment.installed()
    for lack in lacks:
        fits = [
            (package != lack.package, len(source.lines), source.origin)
            for source in spare_sources(project)
            for package in source.packages - present.keys()
            if lack.package in (package, normal(source.name)) or _may_provide(package, lack)
        ]
        origins |= {origin for _, _, origin in sorted(fits)[:1]}
    return sorted(origins)


def _named_extras(project: PreparedProject, messages: list[str]) -> set[str]:
    """A library words it in its own way: "YAML support is not installed"."""
    own = (text for text in messages if re.search(_IN_OWN_WORDS, text) and not in_message(text))
    words = {normal(word) for text in own for word in re.findall(r"\w(?:[\w-]*\w)?", text)}
    extras = [each for each in spare_sources(project) if each.origin.startswith("extra ")]
    present = project.environment.installed()
    by_name = {each.origin for each in extras if normal(each.name) in words - _EVERYDAY}
    by_package = (each for each in extras if (each.packages - present.keys()) & words)
    return by_name or {each.origin for each in sorted(by_package, key=lambda e: len(e.lines))[:1]}


def _may_provide(package: str, lack: Lack) -> bool:
    if lack.kind != "module":
        return package.startswith("pytest-")
    module, name = normal(lack.name.split(".")[0]).replace("-", ""), package.replace("-", "")
    return min(len(module), len(name)) > 2 and (module in name or name in module)


def as_unverified(project: PreparedProject, failures: Iterable[Finding]) -> list[Finding]:
    """One finding for each thing that these tests lack."""
    by_lack: dict[Lack, list[Finding]] = {}
    for failure in sorted(failures):
        if lack := in_message(failure.message):
            by_lack.setdefault(lack, []).append(failure)
    findings = []
    for lack, alike in by_lack.items():
        test_files = sorted({each.path for each in alike if each.rule != FATAL})
        more = f" and {len(test_files) - 1} more" * (len(test_files) > 1)
        message = f"{test_files[0] if test_files else 'pytest'}{more} cannot run without {lack}."
        mend = remedy(project, lack, test_files if len(test_files) <= _MOST_LEFT_OUT else ())
        findings.append(alike[0]._replace(message=message, remedy=mend, weight=Weight.UNVERIFIED))
    return findings


def remedy(project: PreparedProject, lack: Lack, test_files: Sequence[str] = ()) -> str:
    """The line for gate.toml that lets such a test run."""
    top, arguments = lack.name.split(".")[0], project.settings.pytest_args
    code = map(project.local, project.python_files())
    homes = (re.match(rf"(.+)/{re.escape(top)}(\.py$|/)", path) for path in code)
    folders = (found[1] for found in homes if found)
    home = next((f for f in folders if not (project.folder / f / "__init__.py").exists()), "")
    if (
        lack.kind == "module"
        and lack.package == normal(project.habits.package.name)
        and "." in lack.name
    ):
        return f"{lack.name} belongs to this project. Restore it, or run the build that writes it."
    if lack.kind == "settings":
        lines = [_line("test_packages", *project.settings.test_packages, "pytest-django")]
        lines.append(_line("pytest_args", *arguments, "--ds=YOUR.SETTINGS"))
    elif lack.kind == "module" and home and posixpath.basename(home) != "src":
        lines = [_line("pytest_args", *arguments, "-o", f"pythonpath={home}")]
    else:
        lines = [_line("test_packages", *project.settings.test_packages, lack.requirement)]
    text = f"To supply {lack}, put this into {settings.PATH}: {' and '.join(lines)}"
    for line, cause, _ in project.environment.left_out:
        if normal(top) in normal(line):
            text = f"`{line}` could not be installed: {cause}\n  {text}"
    if ignoring := [f"--ignore={project.local(path)}" for path in test_files]:
        text += f"\n  Or leave those tests out with: {_line('pytest_args', *arguments, *ignoring)}"
    return text


def _line(key: str, *values: str) -> str:
    return f"{key} = {json.dumps(values, ensure_ascii=False)}"
