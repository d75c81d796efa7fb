"""Spell one of the repository's test steps as the plan's pytest command, with its variables."""

import itertools
import posixpath
import re
from typing import NamedTuple

from uv_gate.adoption.evidence import Evidence
from uv_gate.adoption.tasks import Step, seems_to_run_tests
from uv_gate.project.command import options_and_operands
from uv_gate.shell.syntax import UNKNOWN
from uv_gate.testrun import pytest_setup

_PYTEST = ("pytest", "py.test")
_OTHER_RUNNER = re.compile(
    r"(?:unittest(?: discover)?|(?:manage\.py|django|django-admin) test|run_?tests?\.py)(?= |$)"
)
_ONLY_LISTS = {"--collect-only", "--co", "--version", "--help"}
_NOT_ABOUT_WHAT_RUNS = (
    r"-[vqsxl]+|-[rn].*|--(verbose|quiet|exitfirst|maxfail|lf|ff|nf|sw|(last|new)-\w+|failed-first"
    r"|stepwise|pdb|tb|color|durations|showlocals|no-(header|summary)|junit-?xml|html|capture"
    r"|self-contained-html|(no-)?cov.*|dist|numprocesses|basetemp|snapshot-update|cache-clear)"
)
"""They shape the output, write a report or spread the run, which the gate does its own way."""
_VALUED_OF_OTHERS = r"-[st]|--(start-directory|top-level-directory|settings|verbosity)"
_HARMLESS_OF_OTHERS = (
    rf"{_VALUED_OF_OTHERS}|-[bf]|-v\d?|--(verbose|buffer|failfast|no-?input|parallel|keepdb|timing)"
)
_OF_THE_MACHINE = (
    r"PYTHON(?!PATH$|WARNINGS$|HASHSEED$|UTF8$)|COVERAGE_|COVERALLS_|CODECOV|PIP_|UV_|POETRY_|PDM_"
    r"|GITHUB_|GH_|(PATH|SHELL|HOME|OS|VIRTUAL_ENV|VENV\w*|\w*COLORS?|MAKEFLAGS)$|\."
)


class NotFollowedError(Exception):
    """Its message says what in a test command was not followed."""


class Run(NamedTuple):
    folder: str
    """From the project's."""
    options: list[str]
    places: list[str]
    variables: dict[str, str]
    env_files: dict[str, bool]


def is_one(step: Step) -> bool:
    """Whether the step runs tests, or seems to."""
    seems_to = _OTHER_RUNNER.match(step.line) or seems_to_run_tests(step.line)
    return bool(seems_to) and _ONLY_LISTS.isdisjoint(step.words)


def read(evidence: Evidence, step: Step) -> Run:
    """Raises NotFollowedError."""
    runner = _OTHER_RUNNER.match(step.line)
    if step.doubt:
        raise NotFollowedError(step.doubt)
    if not runner and step.program not in _PYTEST:
        raise NotFollowedError("it starts the tests in a way that `adopt` does not know")
    if not step.is_spelled_out or re.search(rf"{UNKNOWN}|\$", "".join(step.env_files)):
        raise NotFollowedError("a part of the command is known only when it runs")
    if not (evidence.project.root / step.folder).is_dir():
        raise NotFollowedError("the folder that it runs in does not exist")
    options, places = of_pytest(evidence, step)
    if runner:
        arguments = evidence.arguments(step)[runner[0].count(" ") :]
        options, places = [], _places_of_another_runner(evidence, step, arguments)
    env_files = {evidence.from_here(path): is_needed for path, is_needed in step.env_files.items()}
    return Run(
        evidence.from_here(step.folder), options, places, _variables(evidence, step), env_files
    )


def of_pytest(evidence: Evidence, step: Step) -> tuple[list[str], list[str]]:
    """The options that decide what runs, and the places."""
    kept = []
    for before, word in itertools.pairwise(["", *evidence.arguments(step)]):
        is_a_value = re.fullmatch(pytest_setup.VALUED, before) and not word.startswith("-")
        if not re.fullmatch(_NOT_ABOUT_WHAT_RUNS, before if is_a_value else word.partition("=")[0]):
            kept.append(word)
    options, places = pytest_setup.split(kept, evidence.project.root / step.folder)
    return options, list(map(posixpath.normpath, places))


def _places_of_another_runner(evidence: Evidence, step: Step, arguments: list[str]) -> list[str]:
    """unittest's and Django's runners take a folder, or a module by its dotted name."""
    options, operands = options_and_operands(arguments, _VALUED_OF_OTHERS)
    for flag, _, value in ("=".join(option).partition("=") for option in options):
        if not re.fullmatch(_HARMLESS_OF_OTHERS, flag):
            raise NotFollowedError(f"`{flag}` has to be put into pytest's words")
        if flag in ("-s", "--start-directory"):
            operands.append(value)
    folder, places = evidence.project.root / step.folder, []
    # `-v` and `--parallel` may take a number.
    for label in (each for each in operands if not re.fullmatch(r"\d+|auto", each)):
        spellings = (label, label.replace(".", "/"), f"{label.replace('.', '/')}.py")
        if not (place := next((each for each in spellings if (folder / each).exists()), "")):
            raise NotFollowedError(f"`{label}` is no file or folder")
        places.append(posixpath.normpath(place))
    return places


def _variables(evidence: Evidence, step: Step) -> dict[str, str]:
    """One that is lost would fall back on its default, which may be the real data."""
    kept = {}
    for name, value in step.variables.items():
        if re.match(_OF_THE_MACHINE, name) or value in (f"${{{name}}}", f"${{{name}:-}}"):
            continue
        if UNKNOWN in value or not name.isidentifier():
            raise NotFollowedError(f"the value of {name.strip(UNKNOWN)} is known only when it runs")
        kept[name] = evidence.in_the_plan(value)
    if "PYTHONPATH" in kept:
        entries = re.findall(r"[^:;]+", re.sub(r"\$\{.*?\}", "", kept["PYTHONPATH"]))
        here = evidence.from_here(step.folder)
        kept["PYTHONPATH"] = ":".join(
            e if e[0] == "{" else posixpath.join(here, e) for e in entries
        )
    return kept
