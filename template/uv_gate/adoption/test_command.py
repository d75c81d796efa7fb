"""Spell one of the repository's test steps as the plan's pytest command, with its variables."""

import itertools
import posixpath
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from uv_gate.adoption.evidence import Evidence
from uv_gate.adoption.tasks import Step, seems_to_run_tests
from uv_gate.project.command import options_and_operands
from uv_gate.shell.syntax import UNKNOWN
from uv_gate.testrun import pytest_setup

_OTHER_RUNNERS = (
    *("unittest discover", "unittest", "manage.py test", "django test", "django-admin test"),
    *("runtests.py", "run_tests.py", "runtest.py", "run_test.py"),
)
_NOT_ABOUT_WHAT_RUNS = re.compile(
    r"-[vqsxl]+|-[rn].*|--(verbose|quiet|exitfirst|maxfail|lf|ff|nf|sw|(last|new)-\w+|failed-first"
    r"|stepwise|pdb|tb|color|durations|showlocals|no-(header|summary)|junit-?xml|html|capture"
    r"|self-contained-html|(no-)?cov.*|dist|numprocesses|basetemp|snapshot-update|cache-clear)"
)
"""These options shape the output, write a report or spread the run. The gate has its own ways."""
_VALUED_OF_OTHERS = (
    *("-s", "--start-directory", "-t", "--top-level-directory", "--settings", "--verbosity"),
)
_HARMLESS_OF_OTHERS = (
    *_VALUED_OF_OTHERS,
    *("-b", "--buffer", "-f", "--failfast", "-v", "-v0", "-v1", "-v2", "-v3", "--verbose"),
    *("--noinput", "--no-input", "--parallel", "--keepdb", "--timing"),
)
_OF_THE_MACHINE = re.compile(
    r"PYTHON(?!PATH$|WARNINGS$|HASHSEED$|UTF8$)|COVERAGE_|COVERALLS_|CODECOV|PIP_|UV_|POETRY_|PDM_"
    r"|GITHUB_|GH_|(PATH|SHELL|HOME|OS|VIRTUAL_ENV|VENV\w*|\w*COLORS?|MAKEFLAGS)$|\."
)
"""These variables are about the machine or its tools, and stay out of the plan."""
_REFERENCE = re.compile(r"\$\{.*?\}")


class NotFollowedError(Exception):
    """Its message says what in a test command was not followed."""


class Run(NamedTuple):
    """Paths start at the project's folder, but `places` start at this command's `folder`."""

    folder: str = ""
    options: Sequence[str] = ()
    places: Sequence[str] = ()
    variables: Mapping[str, str] = {}
    env_files: Mapping[str, bool] = {}
    """Each file maps to whether it has to exist."""


def runs_tests(step: Step) -> bool:
    """Tell whether the step runs tests, or seems to."""
    if step.has_option("--collect-only", "--co", "--version", "--help"):
        return False
    return step.starts_with(*_OTHER_RUNNERS) or seems_to_run_tests(step.line)


def read(evidence: Evidence, step: Step) -> Run:
    """Raise NotFollowedError unless all of the step is known."""
    folder = evidence.project.root / step.folder
    if step.doubt:
        raise NotFollowedError(step.doubt)
    if not step.starts_with("pytest", "py.test", *_OTHER_RUNNERS):
        raise NotFollowedError("it starts the tests in a way that `adopt` does not know")
    if not step.is_spelled_out or not {UNKNOWN, "$"}.isdisjoint("".join(step.env_files)):
        raise NotFollowedError("a part of the command is known only when it runs")
    if not folder.is_dir():
        raise NotFollowedError("the folder that it runs in does not exist")
    if runner := next(filter(step.starts_with, _OTHER_RUNNERS), ""):
        arguments = evidence.arguments(step)[runner.count(" ") :]
        options, places = list[str](), _places_of_another_runner(folder, arguments)
    else:
        options, places = pytest_arguments(evidence, step)
    return Run(
        folder=evidence.from_here(step.folder),
        options=options,
        places=places,
        variables=_variables(evidence, step),
        env_files={evidence.from_here(path): needed for path, needed in step.env_files.items()},
    )


def pytest_arguments(evidence: Evidence, step: Step) -> tuple[list[str], list[str]]:
    """Return the options that decide what runs, and the files and folders."""
    kept = []
    for before, word in itertools.pairwise(["", *evidence.arguments(step)]):
        is_a_value = re.fullmatch(pytest_setup.VALUED, before) and not word.startswith("-")
        option = before if is_a_value else word.partition("=")[0]
        if not _NOT_ABOUT_WHAT_RUNS.fullmatch(option):
            kept.append(word)
    options, places = pytest_setup.split(kept, evidence.project.root / step.folder)
    return options, list(map(posixpath.normpath, places))


def _places_of_another_runner(folder: Path, arguments: list[str]) -> list[str]:
    options, labels = options_and_operands(arguments, "|".join(_VALUED_OF_OTHERS))
    for option in options:
        flag, _, value = "=".join(option).partition("=")
        if flag not in _HARMLESS_OF_OTHERS:
            raise NotFollowedError(f"`{flag}` has to be rewritten as a pytest command")
        if flag in ("-s", "--start-directory"):
            labels.append(value)
    # `-v` may take a number, and `--parallel` a number or `auto`.
    return [_as_a_path(folder, each) for each in labels if not each.isdigit() and each != "auto"]


def _as_a_path(folder: Path, label: str) -> str:
    """unittest's and Django's runners take a folder, or a module by its dotted name."""
    module = label.replace(".", "/")
    for path in (label, module, f"{module}.py"):
        if (folder / path).exists():
            return posixpath.normpath(path)
    raise NotFollowedError(f"`{label}` is no file or folder")


def _variables(evidence: Evidence, step: Step) -> dict[str, str]:
    """A variable that is lost would fall back on its default, which may be the real data."""
    kept = {}
    for name, value in step.variables.items():
        is_only_passed_on = value in (f"${{{name}}}", f"${{{name}:-}}")
        if is_only_passed_on or _OF_THE_MACHINE.match(name):
            continue
        if UNKNOWN in value or not name.isidentifier():
            raise NotFollowedError(f"the value of {name.strip(UNKNOWN)} is known only when it runs")
        kept[name] = evidence.in_the_plan(value)
    if "PYTHONPATH" in kept:
        kept["PYTHONPATH"] = _python_path(kept["PYTHONPATH"], evidence.from_here(step.folder))
    return kept


def _python_path(value: str, folder: str) -> str:
    """In the plan each entry starts at the project's folder, and the gate adds the inherited."""
    entries = _REFERENCE.sub("", value).replace(";", ":").split(":")
    return ":".join(
        entry if entry.startswith("{") else posixpath.join(folder, entry)
        for entry in entries
        if entry
    )
