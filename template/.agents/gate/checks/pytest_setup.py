"""What pytest must be told to run a project's tests as their authors do, by whatever runner."""

import posixpath
import re
from functools import cache
from typing import NamedTuple

from gate.checks import django_setup
from gate.checks.django_setup import Django
from gate.workspace import building, files, paths, runners
from gate.workspace.habits import Found
from gate.workspace.projects import Project
from gate.workspace.scripts import Call, tidy_path

LOAD_TESTS = "-puv_gate_load_tests"
_CONFIGS = {
    **dict.fromkeys(("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini"), "pytest"),
    "pyproject.toml": r"tool\.pytest",
    "tox.ini": "pytest",
    "setup.cfg": "tool:pytest",
}
_USUAL_NAME = re.compile(r"test_.*\.py|.*_test\.py")
_SAMPLE = r"(examples?|samples?|demos?|docs?)([_-][^/]*)?/"
_BENCHMARK = r"(bench(es|marks?|marking)?|perf(ormance)?|profiling|fuzz(ing)?)/"
_NOT_FOR_THE_CODE = r"PYTHON|PYTEST_|COVERAGE_|PIP_|UV_|(PATH|VIRTUAL_ENV|DJANGO_SETTINGS_MODULE)$"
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
        found += [f"sets {' '.join(self.variables)}"] * bool(self.variables)
        return list(filter(None, found))


@cache
def of(project: Project) -> Setup:
    config = _config(project)
    code = [project.local(path) for path in project.python_files()]
    django = django_setup.find(project, config.value, code)
    options, unusual = [], _unusually_named(project, code)
    named = [path for path in unusual if not re.match(_SAMPLE, path)]
    if named and "python_files" not in config.value:
        patterns = sorted({posixpath.basename(path) for path in named})
        options += ["-o", f"python_files={' '.join(['test_*.py', '*_test.py', *patterns])}"]
        options += [f"--ignore={path}" for path in unusual if path not in named]
    if "testpaths" not in config.value:
        options += _folders_in_commands(project, code)
    site = django.site
    if django.module:
        # Another site in the repository, such as a sample, needs settings of its own.
        sites = {posixpath.dirname(path) for path in code if path.endswith("/manage.py")}
        options += [f"--ignore={other}" for other in sorted(sites - {site}) if "test" not in other]
    # The user's own environment may hold a copy of the project, which no edit would reach.
    is_installed = project.habits.package.is_installable and not (
        project.environment.lacks_the_project or project.environment.is_users_own
    )
    folders = ["src"] * (not is_installed and "src" in project.top_levels()) + [site] * bool(site)
    usual = [path for path in code if _USUAL_NAME.fullmatch(posixpath.basename(path))]
    texts = ((path, files.read_text(project.folder / path)) for path in usual + named)
    options += dict.fromkeys(option for each in texts for option in _for_unittest(*each))
    given = runners.variables(project.habits.manifest)
    searched = map(tidy_path, re.split("[:;]", given.pop("PYTHONPATH", "")))
    folders += [each for each in searched if each and any(p.startswith(f"{each}/") for p in code)]
    return Setup(options, folders, django, config, usual + named, _of_use(project, given, code))


def file_with_tests(project: Project) -> str:
    """Any one, as a path from the root. Empty where there is none."""
    found = (p for p in of(project).test_files if b"def test" in files.read(project.folder / p))
    return next(map(project.path_of, found), "")


def line(project: Project, *arguments: str) -> str:
    """The command that runs pytest as the gate does."""
    launcher = project.launcher(is_plain=_is_plain(project))
    return project.command_line(*launcher, "pytest", "-q", *arguments)


@cache
def _is_plain(project: Project) -> bool:
    """Whether `uv run pytest` has all that the gate's run has."""
    setup, environment = of(project), project.environment
    if setup.options or setup.folders or setup.django.module or project.settings.pytest_args:
        return False
    if setup.variables or building.sources(project):
        return False
    if not project.has_by_default("pytest") or project.settings.test_packages:
        return False
    if not all(project.has_by_default(p) for each in environment.sources for p in each.packages):
        return False
    if re.search(r"""(?m)^pythonpath\s*=.*["' ]\.(["' ]|$)""", setup.config.value):
        return True
    # `python -m pytest` can import from the project's folder, and `pytest` cannot.
    code = [project.local(path) for path in project.python_files()]
    names = "|".join({re.escape(path.split("/")[0].removesuffix(".py")) for path in code})
    imports = re.compile(rf"(?m)^\s*(from|import) ({names})\b")
    return not any(imports.search(files.read_text(project.folder / path)) for path in code)


def _config(project: Project) -> Found:
    for folder in dict.fromkeys((project.folder, project.home.folder, project.root)):
        for name, heading in _CONFIGS.items():
            text = files.read_text(folder / name)
            if section := re.search(rf"(?ms)^\[{heading}[\w.]*\].*?(?=^\[\w|\Z)", text):
                return Found(re.sub(r"(?m)^\s*[#;].*", "", section[0]), name)
    return Found("", "")


def _of_use(project: Project, variables: dict[str, str], code: list[str]) -> dict[str, str]:
    """The time zone, and what the code names. The rest is for pip, coverage or Python itself."""
    names = {name for name in variables if not re.match(_NOT_FOR_THE_CODE, name)}
    unseen = names - {"TZ"}
    for path in code:
        if not unseen:
            break
        text = files.read_text(project.folder / path)
        unseen = {name for name in unseen if not re.search(rf"""["']{re.escape(name)}["']""", text)}
    return {name: variables[name] for name in sorted(names - unseen)}


def _unusually_named(project: Project, code: list[str]) -> list[str]:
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


def _for_unittest(path: str, text: str) -> list[str]:
    """The options by which pytest finds in this file what unittest's loader does."""
    if "pytest" in text or not re.search(r"TestCase|doctest|unittest", text):
        return []
    names = re.findall(r"(?m)^def (test\w*)", text)
    # pytest would take `testing_server(root)` for a test with a fixture.
    helpers = [
        f"--deselect={path}::{name}"
        for name in re.findall(r"(?m)^def (test\w*)\(\s*\w+\s*[,):]", text)
        if len(re.findall(rf"\b{name}\b", text)) > 1
        # The option takes out every test whose name starts so.
        if sum(other.startswith(name) for other in names) == 1
    ]
    return helpers + [LOAD_TESTS] * ("\ndef load_tests(" in text)


def _folders_in_commands(project: Project, code: list[str]) -> list[str]:
    """The folders that the repository's own commands name, unless one of them takes all."""
    scripts = project.habits.scripts
    calls = [*scripts.calls("pytest"), *scripts.calls("py.test")]
    named = [_places(call, code) for call in calls]
    places = {place for each in named for place in each}
    # Tests that they leave to no command are still the project's, unless they lie in its margins.
    if places.isdisjoint(path.split("/")[0] for path in code if paths.is_test_module(path)):
        return []
    benchmarks = {path.split("/")[0] for path in code if re.match(_BENCHMARK, path)}
    benchmarks -= {project.habits.package.name.replace("-", "_")}
    if not all(named):
        return [f"--ignore={folder}" for folder in sorted(benchmarks)]
    places = {p for p in places if p.split("/")[0] == p or p.split("/")[0] not in places}
    places = {place for place in places if place.split("/")[0] not in benchmarks} or places
    doctests = ["--doctest-modules"] * all("--doctest-modules" in call.words for call in calls)
    return ["-o", f"testpaths={' '.join(sorted(places))}", *doctests]


def _places(call: Call, code: list[str]) -> set[str]:
    """Empty for a command that takes all."""
    valued = ("--cov", "--ignore", "--deselect", "-k", "-m", "-p", "--rootdir")
    words = [b for a, b in zip(["", *call.words], call.words, strict=False) if a not in valued]
    for candidates in ([posixpath.join(call.folder, word) for word in words], [call.folder]):
        tidy = filter(None, map(tidy_path, candidates))
        if found := {place for place in tidy if any(paths.is_within(p, place) for p in code)}:
            return found
    return set()
