"""What a repository's own commands say about running its tests: which folders, and with what."""

import posixpath
import re
from typing import NamedTuple

from uv_gate.base import paths
from uv_gate.project import tox_and_hatch
from uv_gate.project.habits import Habits
from uv_gate.project.scripts import Call, tidy_path

_BENCHMARKS = r"bench(es|marks?|marking)?(/|$)"
_NOT_FOR_THE_CODE = r"PYTHON|PYTEST_|COVERAGE_|PIP_|UV_|(PATH|VIRTUAL_ENV|DJANGO_SETTINGS_MODULE)$"


class Commanded(NamedTuple):
    places: list[str]
    """The only folders and files to collect. Empty for all."""
    left_out: list[str]
    has_doctests: bool
    import_path: list[str]
    variables: dict[str, str]
    """As `tox_and_hatch.variables` gives them, without those for pip, coverage or Python itself."""

    def collects(self, path: str) -> bool:
        is_named = any(paths.is_within(path, place) for place in self.places or [""])
        return is_named and not any(paths.is_within(path, place) for place in self.left_out)

    @property
    def options(self) -> list[str]:
        found = ["-o", f"testpaths={' '.join(self.places)}"] * bool(self.places)
        found += ["--doctest-modules"] * self.has_doctests
        return found + [f"--ignore={folder}" for folder in self.left_out]


def read(habits: Habits, code: list[str]) -> Commanded:
    """`code` holds the project's Python files, from its folder."""
    calls = [*habits.scripts.calls("pytest"), *habits.scripts.calls("py.test")]
    places, left_out = _scope(calls, code, habits.package.name.replace("-", "_"))
    has_doctests = bool(places) and all("--doctest-modules" in call.words for call in calls)
    given = tox_and_hatch.variables(habits.manifest)
    searched = map(tidy_path, re.split("[:;]", given.get("PYTHONPATH", "").replace("\\", "/")))
    folders = [each for each in searched if each and any(p.startswith(f"{each}/") for p in code)]
    variables = {name: v for name, v in given.items() if not re.match(_NOT_FOR_THE_CODE, name)}
    return Commanded(places, left_out, has_doctests, folders, variables)


def _scope(calls: list[Call], code: list[str], package: str) -> tuple[list[str], list[str]]:
    """The places that the commands name, or else, if one of them takes all, those to leave out."""
    named = [_places(call, code) for call in calls]
    places = {place for each in named for place in each}
    # Tests that they leave to no command are still the project's, unless they lie in its margins.
    if places.isdisjoint(path.split("/")[0] for path in code if paths.is_test_module(path)):
        return [], []
    benchmarks = {path.split("/")[0] for path in code if re.match(_BENCHMARKS, path)} - {package}
    for each in named:
        tops = {place.split("/")[0] for place in each}
        benchmarks -= tops if tops - benchmarks else set()
    if not all(named):
        return [], sorted(benchmarks)
    places = {p for p in places if p.split("/")[0] == p or p.split("/")[0] not in places}
    return sorted(
        {place for place in places if place.split("/")[0] not in benchmarks} or places
    ), []


def _places(call: Call, code: list[str]) -> set[str]:
    """Empty for a command that takes all."""
    valued = ("--cov", "--ignore", "--deselect", "-k", "-m", "-p", "--rootdir")
    words = [b for a, b in zip(["", *call.words], call.words, strict=False) if a not in valued]
    for candidates in ([posixpath.join(call.folder, word) for word in words], [call.folder]):
        tidy = map(posixpath.normpath, filter(None, map(tidy_path, candidates)))
        if found := {place for place in tidy if any(paths.is_within(p, place) for p in code)}:
            return found
    return set()
