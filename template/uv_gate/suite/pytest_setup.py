"""What pytest must be told to run a project's tests as their authors do, by whatever runner."""

import posixpath
import re
import sys
from functools import cache
from typing import NamedTuple

from uv_gate.base import files
from uv_gate.envs import spelling
from uv_gate.envs.prepared import PreparedProject
from uv_gate.project import layout
from uv_gate.project.habits import Found
from uv_gate.suite import django_setup, pytest_commands
from uv_gate.suite.django_setup import Django
from uv_gate.tools import building

AS_UNITTEST = "-puv_gate_unittest"
_CONFIGS = {
    **dict.fromkeys(("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini"), "pytest"),
    "pyproject.toml": r"tool\.pytest",
    "tox.ini": "pytest",
    "setup.cfg": "tool:pytest",
}
_USUAL_NAME = re.compile(r"test_.*\.py|.*_test\.py")
_SAMPLE = r"((examples?|demos?)([_-][^/]*)?|sample[_-](project|site|app)|samples|docs?)/"
_TEST_METHOD = r"(?m)^\s+(async )?def test\w*\(\s*self"


class Setup(NamedTuple):
    options: list[str]
    folders: list[str]
    """To put on the import path, from the project's folder."""
    django: Django
    config: Found
    """The text of pytest's own config."""
    test_files: list[str]
    variables: dict[str, str]
    """As `runners.variables` gives them."""

    @property
    def origins(self) -> list[str]:
        found = [self.config.origin, self.django.origin and f"Django by {self.django.origin}"]
        found += ["unittest's file names"] * any("python_files" in word for word in self.options)
        for word in self.options:
            name, _, value = word.partition("=")
            verb = {"testpaths": "collects only", "--ignore": "leaves out"}.get(name)
            found += [f"{verb} {value}"] * bool(verb)
        found += [f"sets {' '.join(self.variables)}"] * bool(self.variables)
        return list(filter(None, found))


@cache
def of(project: PreparedProject) -> Setup:
    config = _config(project)
    # pytest does not look into hidden folders.
    code = [path for path in map(project.local, project.python_files()) if path[0] != "."]
    django = django_setup.find(project, config.value, code)
    commanded = pytest_commands.read(project.habits, code)
    options, unusual = [], _unusually_named(project, code)
    named = [path for path in unusual if not _is_sample(path, code)]
    if named and "python_files" not in config.value:
        patterns = sorted({posixpath.basename(path) for path in named})
        options += ["-o", f"python_files={' '.join(['test_*.py', '*_test.py', *patterns])}"]
        options += [f"--ignore={path}" for path in unusual if path not in named]
    if "testpaths" not in config.value:
        options += commanded.options
    site = django.site
    if django.module:
        # Another site in the repository, such as a sample, needs settings of its own.
        sites = {posixpath.dirname(path) for path in code if path.endswith("/manage.py")}
        options += [f"--ignore={other}" for other in sorted(sites - {site}) if "test" not in other]
    folders = _source_folder(project, code) + [site] * bool(site) + commanded.import_path
    usual = [path for path in code if _USUAL_NAME.fullmatch(posixpath.basename(path))]
    texts = (files.read_text(project.folder / path) for path in usual + named)
    options += [AS_UNITTEST] * any(map(_is_for_unittests_loader, texts))
    variables = _of_use(project, commanded.variables, code)
    return Setup(options, folders, django, config, usual + named, variables)


def file_with_tests(project: PreparedProject) -> str:
    """Any one, as a path from the root. Empty where there is none."""
    found = (p for p in of(project).test_files if b"def test" in files.read(project.folder / p))
    return next(map(project.path_of, found), "")


def line(project: PreparedProject, *arguments: str) -> str:
    """The command that runs pytest as the gate does."""
    launcher = spelling.launcher(project, is_plain=is_plain(project))
    return spelling.from_the_root(project, *launcher, "pytest", "-q", *arguments)


@cache
def is_plain(project: PreparedProject) -> bool:
    """Whether `uv run pytest` has all that the gate's run has."""
    setup, environment = of(project), project.environment
    if setup.options or setup.folders or setup.django.module or project.settings.pytest_args:
        return False
    if setup.variables or building.sources(project):
        return False
    if not spelling.has_by_default(project, "pytest") or project.settings.test_packages:
        return False
    if not all(
        spelling.has_by_default(project, p) for each in environment.sources for p in each.packages
    ):
        return False
    if re.search(r"""(?m)^pythonpath\s*=.*["' ]\.(["' ]|$)""", setup.config.value):
        return True
    # `python -m pytest` can import from the project's folder, and `pytest` cannot.
    code = [project.local(path) for path in project.python_files()]
    names = "|".join({re.escape(path.split("/")[0].removesuffix(".py")) for path in code})
    imports = re.compile(rf"(?m)^\s*(from|import) ({names})\b")
    return not any(imports.search(files.read_text(project.folder / path)) for path in code)


def _config(project: PreparedProject) -> Found:
    for folder in dict.fromkeys((project.folder, project.home.folder, project.root)):
        for name, heading in _CONFIGS.items():
            text = files.read_text(folder / name)
            if section := re.search(rf"(?ms)^\[{heading}[\w.]*\].*?(?=^\[\w|\Z)", text):
                return Found(re.sub(r"(?m)^\s*[#;].*", "", section[0]), name)
    return Found("", "")


def _of_use(project: PreparedProject, variables: dict[str, str], code: list[str]) -> dict[str, str]:
    """The time zone, and what the code names."""
    names = set(variables)
    unseen = names - {"TZ"}
    for path in code:
        if not unseen:
            break
        text = files.read_text(project.folder / path)
        unseen = {name for name in unseen if not re.search(rf"""["']{re.escape(name)}["']""", text)}
    return {name: variables[name] for name in sorted(names - unseen)}


def _unusually_named(project: PreparedProject, code: list[str]) -> list[str]:
    """unittest's runners find `test*.py`. A helper such as `testing.py` holds no test methods."""
    return [
        path
        for path, name in zip(code, map(posixpath.basename, code), strict=True)
        if (name.startswith("test") or name.endswith("_tests.py")) and name.endswith(".py")
        if not _USUAL_NAME.fullmatch(name)
        if re.search(
            r"(?m)^\s*(async )?def test" if name == "tests.py" else _TEST_METHOD,
            files.read_text(project.folder / path),
        )
    ]


def _is_sample(path: str, code: list[str]) -> bool:
    """A package of such a name is the project's own, as a Django app `samples` would be."""
    return bool(re.match(_SAMPLE, path)) and f"{path.split('/')[0]}/__init__.py" not in code


def _is_for_unittests_loader(text: str) -> bool:
    """Whether pytest alone may find less in this file than that does, or more."""
    if "import pytest" in text or not re.search(r"TestCase|doctest|unittest", text):
        return False
    with_arguments = re.findall(r"\bdef (test\w*)\(\s*(?!self\b)\w", text)
    is_used = (re.search(rf"""(?<!def )(?<!["'])\b{name}\b""", text) for name in with_arguments)
    has_mixin = re.search(r"\bclass \w+\((?=.*,)(.*, *)?Test(?!Case\b)", text)
    return "def load_tests(" in text or bool(has_mixin) or any(is_used)


def _source_folder(project: PreparedProject, code: list[str]) -> list[str]:
    """`src`, unless an install stands for it. The user's own environment may hold an old copy."""
    is_installed = project.habits.package.is_installable and not (
        project.environment.lacks_the_project or project.environment.is_users_own
    )
    # Where `src` is itself the package, its `logging.py` would replace Python's.
    names = {path.split("/")[1].removesuffix(".py") for path in code if path.startswith("src/")}
    would_shadow = "__init__" in names and not names.isdisjoint(sys.stdlib_module_names)
    return ["src"] * (not is_installed and not would_shadow and "src" in layout.top_levels(project))
