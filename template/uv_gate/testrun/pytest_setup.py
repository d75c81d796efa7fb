"""The plan's test command, and the line with which the agent can repeat it."""

import itertools
import os
import posixpath
import re
import sys
from collections.abc import Mapping, Sequence
from fnmatch import fnmatch
from functools import cache
from pathlib import Path
from typing import NamedTuple

from uv_gate.base import files
from uv_gate.base.errors import NotVerifiedError
from uv_gate.envs import building, command_line
from uv_gate.envs.managers.base import is_installed
from uv_gate.envs.prepared import PreparedProject
from uv_gate.project import layout, plan, requirements, variables
from uv_gate.project.checkout import Project
from uv_gate.project.requirements import Kind

VALUED = (
    r"-[kmpocWnr]|--(ignore(-glob)?|deselect|rootdir|confcutdir|basetemp|import-mode|override-ini"
    r"|config-file|ds|dc|tb|color|durations|maxfail|timeout|dist|numprocesses|junit-?xml|html"
    r"|cov(-(report|config|fail-under|context))?|doctest-glob|log-[\w-]+|reruns|capture"
    r"|pythonwarnings|asyncio-mode|hypothesis-(profile|seed))"
)
"""This pattern matches the options of pytest and its best-known plugins that take a value."""
AS_UNITTEST = "uv_gate_unittest"
_CONFIGS = {
    **dict.fromkeys(("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini"), "pytest"),
    "pyproject.toml": r"tool\.pytest",
    "setup.cfg": "tool:pytest",
}
USUAL_NAMES = ("test_*.py", "*_test.py")


class Setup(NamedTuple):
    options: list[str]
    """The plan's options come first, and then those of `pytest_args`."""
    places: list[str]
    """Only these folders and files are collected, from `folder`. With none, all are."""
    folder: Path
    variables: Mapping[str, str]


def of(project: Project) -> Setup:
    if not project.plan.test:
        raise NotVerifiedError(
            f"no test runs while `test` is empty in {plan.PATH}, since `adopt` could not tell how "
            f"your tests are run. `uv run .agents/gate.py adopt` says what to fill in."
        )
    (command,) = project.plan.commands("test")
    folder = Path(os.path.normpath(project.folder / command.folder))
    arguments = [variables.filled_in(project, word) for word in command.arguments]
    options, places = split(arguments, folder)
    own_options, own_places = split(project.settings.pytest_args, folder)
    return Setup(options + own_options, own_places or places, folder, command.variables)


def split(words: Sequence[str], folder: Path) -> tuple[list[str], list[str]]:
    """Part the options from the places to collect. An unknown option's value may be no path."""
    options: list[str] = []
    places: list[str] = []
    for before, word in itertools.pairwise(["", *words]):
        path = word.partition("::")[0]
        is_after_an_option = before.startswith("-") and "=" not in before
        is_place = (folder / path).exists() or "*" in path or not is_after_an_option
        if word.startswith("-") or re.fullmatch(VALUED, before) or not is_place:
            options.append(word)
        else:
            places += files.expanded([word], folder)
    return options, places


def source_folder(project: PreparedProject) -> list[Path]:
    """Return `src` if the tests must import from there. The user's install may be an old copy."""
    if "src" not in layout.top_levels(project):
        return []
    if is_installed(project) and not project.environment.is_users_own:
        return []
    # Where `src` is itself the package, its `logging.py` would replace Python's.
    code = [path for path in _code(project) if path.startswith("src/")]
    names = {path.split("/")[1].removesuffix(".py") for path in code}
    would_shadow = "__init__" in names and not names.isdisjoint(sys.stdlib_module_names)
    return [] if would_shadow else [project.folder / "src"]


def test_files(project: Project) -> list[str]:
    """Return the files with pytest's usual names, or the plan's, from the project's folder."""
    named = re.findall(r"python_files=([^'\"]*)", project.plan.test)
    patterns = [*USUAL_NAMES, *" ".join(named).split()]
    return [
        path
        for path in _code(project)
        if any(fnmatch(posixpath.basename(path), pattern) for pattern in patterns)
    ]


def file_with_tests(project: Project) -> str:
    """Return any one file that holds a test, as a path from the root, or "" if there is none."""
    for path in test_files(project):
        if b"def test" in files.read(project.folder / path):
            return project.path_of(path)
    return ""


def line(project: PreparedProject, *arguments: str) -> str:
    """Return the command line that runs pytest as the gate does."""
    launcher = command_line.launcher(project, is_plain=is_plain(project))
    return command_line.from_the_root(project, *launcher, "pytest", "-q", *arguments)


@cache
def is_plain(project: PreparedProject) -> bool:
    """Tell whether `uv run pytest` has all that the gate's run has."""
    if project.plan.test != "pytest" or project.settings.pytest_args or project.environment.layers:
        return False
    if source_folder(project) or building.sources(project) or not _has_the_default_lists(project):
        return False
    if re.search(r"""(?m)^pythonpath\s*=.*["' ]\.(["' ]|$)""", config(project)):
        return True
    # `python -m pytest` can import from the project's folder, and `pytest` cannot.
    code = _code(project)
    names = "|".join({re.escape(path.split("/")[0].removesuffix(".py")) for path in code})
    imports = re.compile(rf"(?m)^\s*(from|import) ({names})\b")
    return not any(imports.search(files.read_text(project.folder / path)) for path in code)


def config(project: Project, more: Mapping[str, str] | None = None) -> str:
    """Return the text of pytest's own section. `more` has further files, with their headings."""
    for folder in dict.fromkeys((project.folder, project.home.folder, project.root)):
        for name, heading in {**_CONFIGS, **(more or {})}.items():
            text = files.read_text(folder / name)
            if section := re.search(rf"(?ms)^\[{heading}[\w.]*\].*?(?=^\[\w|\Z)", text):
                return re.sub(r"(?m)^\s*[#;].*", "", section[0])
    return ""


def _has_the_default_lists(project: Project) -> bool:
    """Tell whether a plain `uv run` installs all that the plan does."""
    wanted = {"pytest"}
    installed: set[str] = set()
    for source in requirements.in_workspace(project.home.manifest):
        is_optional = source.kind in (Kind.GROUP, Kind.EXTRA)
        if is_optional and source.name in getattr(project.home.plan, source.kind):
            wanted.update(source.packages)
        if source.is_plain:
            installed.update(source.packages)
    return wanted <= installed


def _code(project: Project) -> list[str]:
    """Return the project's Python files, from its folder. pytest skips hidden folders."""
    return [path for path in map(project.local, project.python_files()) if not path.startswith(".")]
