"""Guess the test command and its variables."""

import itertools
import posixpath
import re
import shlex
from typing import NamedTuple

from uv_gate.base import files, paths
from uv_gate.commands.adopt import django_settings, unittest_files
from uv_gate.commands.adopt.guesses import Evidence, Guess, Guesses, origins
from uv_gate.commands.adopt.reading.tasks import Step
from uv_gate.project.command import Command
from uv_gate.project.plan import folder_name
from uv_gate.testrun import pytest_setup

_PLAIN_NAME = r"(run[-_]?)?(py)?tests?|py(py)?[\d.]*(-.*)?|3\.\d+(-.*)?"
_SPECIAL = (
    r"(?i)(?<![a-z])(live|e2e|end.to.end|integration|acceptance|functional|slow|bench\w*|perf\w*"
    r"|smoke|watch|debug|update|snapshots?|record|regen\w*|profil\w*|network|remote|prod|staging"
    r"|docs?|examples?|nightly|fuzz\w*|failed|release|deploy|publish)(?![a-z])"
)
"""Tests of such a name are run on purpose, and may cost money or need a service."""
_NOT_ABOUT_WHAT_RUNS = (
    r"-[vqsxl]+|-[rn].*|--(verbose|quiet|exitfirst|maxfail|lf|ff|nf|sw|(last|new)-\w+|failed-first|stepwise"
    r"|pdb|tb|color|durations.*|showlocals|no-(header|summary)|junit.*|html|self-contained-html|capture"
    r"|(no-)?cov.*|dist|numprocesses|basetemp|.*-update|update-.*|record.*|splits|group|cache-clear)"
)
_FILTERS = ("-m", "-k", "--ignore", "--ignore-glob", "--deselect")
_NOT_FOR_THE_CODE = (
    r"PYTHON(?!PATH$|WARNINGS$|HASHSEED$|UTF8$)|PYTEST_ADD|COVERAGE_|CODECOV|PIP_|UV_|POETRY_|PDM_|GITHUB_"
    r"|(PATH|SHELL|HOME|VIRTUAL_ENV|VENV\w*|\w*COLORS?|MAKEFLAGS)$|\."
)


class _Run(NamedTuple):
    folder: str
    places: list[str]
    filters: list[list[str]]
    options: list[list[str]]
    steps: list[Step]


def guess(evidence: Evidence) -> Guesses:
    runs = [run for step in evidence.steps if runs_tests(step) and (run := _read(evidence, step))]
    run = _chosen(evidence, runs)
    covered = [step for other in runs if _covers(evidence, run, other) for step in other.steps]
    first = origins(run.steps[:1])
    variables = _variables(evidence, run.steps)
    options = [word for option in (*run.filters, *run.options) for word in option]
    django = django_settings.find(evidence, variables, run.steps)
    more, why = unittest_files.options(evidence, " ".join(options), django)
    command = Command("pytest", [*options, *more, *run.places], run.folder)
    origin = "; ".join(filter(None, [origins(run.steps) or "no command of yours runs them", *why]))
    found = {"test": Guess(str(command), origin, [*run.steps, *covered])}
    if variables := variables | django.variables(variables):
        found["env"] = Guess(variables, "; ".join(filter(None, [first, django.origin])))
    if env_files := [evidence.from_here(path) for step in run.steps for path in step.env_files]:
        found["env_files"] = Guess(list(dict.fromkeys(env_files)), first)
    if django.origin:
        found["tools"] = Guess({"pytest": ["pytest-django"]}, django.origin)
    return found


def runs_tests(step: Step) -> bool:
    if step.program in ("manage.py", "django", "django-admin"):
        return "test" in step.words
    is_listing = {"--collect-only", "--co", "--version", "--help"}.intersection(step.words)
    return step.program in ("pytest", "py.test", "unittest") and not is_listing


def _chosen(evidence: Evidence, runs: list[_Run]) -> _Run:
    """What a developer would run, and with it whatever else can safely be part of the same run."""
    runs = [run for run in runs if not re.search(_SPECIAL, run.steps[0].task.name)]
    if not runs:
        return _Run("", [], [], [], [])
    first, *others = sorted(runs, key=lambda run: _distance(evidence, run))
    task = first.steps[0].task
    for run in others:
        other = run.steps[0].task
        is_sibling = other.file == task.file and not re.fullmatch(_PLAIN_NAME, task.name)
        is_offered = is_sibling or not other.runner
        if other == task or (is_offered and _is_harmless(evidence, run, first)):
            first = _together(first, run) or first
    return first


def _distance(evidence: Evidence, run: _Run) -> tuple[bool, ...]:
    step = run.steps[0]
    is_inherited = not evidence.is_here(step) and not run.places
    is_plain = re.fullmatch(_PLAIN_NAME, step.task.name)
    is_in_a_container = "docker" in step.launcher
    return (
        is_inherited,
        is_in_a_container,
        not step.task.runner,
        not is_plain,
        step.task.has_outside_help,
    )


def _read(evidence: Evidence, step: Step) -> _Run | None:
    if step.program not in ("pytest", "py.test"):
        return _of_another_runner(step) if evidence.is_here(step) else None
    words = [*shlex.split(step.variables.get("PYTEST_ADDOPTS", "")), *step.words[1:]]
    flat, operands = pytest_setup.split(words, evidence.project.root / step.folder)
    operands += [word for word in flat if word.startswith("{root}") and word not in _values(flat)]
    if (found := evidence.targets(step.folder, operands)) is None:
        return None
    options = [
        [evidence.in_the_plan(word) for word in option]
        for option in _grouped([word for word in flat if word not in operands])
        if not re.fullmatch(_NOT_ABOUT_WHAT_RUNS, _flag(option))
    ]
    # A filter that is not known stays, since without it more would run.
    filters = [option for option in options if _flag(option) in _FILTERS]
    others = [option for option in options if option not in filters and "$" not in " ".join(option)]
    return _Run(found[0], [place for place in found[1] if place != "."], filters, others, [step])


def _of_another_runner(step: Step) -> _Run:
    """pytest-django turns Django's tags into marks."""
    tags = re.findall(r"--exclude-tag[= ](\w+)", " ".join(step.words))
    filters = [["-m", " and ".join(f"not {tag}" for tag in tags)]] if tags else []
    return _Run("", [], filters, [], [step])


def _values(words: list[str]) -> list[str]:
    return [
        word
        for before, word in itertools.pairwise(words)
        if re.fullmatch(pytest_setup.VALUED, before)
    ]


def _grouped(words: list[str]) -> list[list[str]]:
    """Each option with its value."""
    groups: list[list[str]] = []
    for word in words:
        if word.startswith("-"):
            groups.append([word[:2], word[2:]] if re.fullmatch(r"-[mk].+", word) else [word])
        elif groups and ("$" not in word or re.fullmatch(pytest_setup.VALUED, groups[-1][-1])):
            groups[-1].append(word)
    return groups


def _flag(option: list[str]) -> str:
    return option[0].partition("=")[0]


def _is_harmless(evidence: Evidence, run: _Run, chosen: _Run) -> bool:
    """Whether another task's run adds only tests that are as safe as the chosen ones."""
    if run.steps[0].task.has_outside_help or run.filters != chosen.filters:
        return False
    tests = filter(paths.is_test_module, evidence.code)
    added = (p for p in tests if _collects(run, p) and not _collects(chosen, p))
    return run.options == chosen.options and not any(re.search(_SPECIAL, path) for path in added)


def _covers(evidence: Evidence, chosen: _Run, run: _Run) -> bool:
    tests = [path for path in evidence.code if paths.is_test_module(path) and _collects(run, path)]
    is_as_wide = not chosen.filters or chosen.filters == run.filters
    is_alike = is_as_wide and all(option in chosen.options for option in run.options)
    return is_alike and all(_collects(chosen, path) for path in tests)


def _collects(run: _Run, path: str) -> bool:
    places = (folder_name(posixpath.join(run.folder, place)) for place in run.places or ["."])
    return any(paths.is_within(path, place) for place in places)


def _together(first: _Run, second: _Run) -> _Run | None:
    """One run with the tests of both and no others. None where there is no such run."""
    ours, theirs = first.steps[0].variables, second.steps[0].variables
    if first.folder != second.folder or any(
        ours[name] != theirs[name] for name in {*ours} & {*theirs}
    ):
        return None
    flags = set(map(_flag, first.options))
    options = first.options + [each for each in second.options if _flag(each) not in flags]
    both = first._replace(options=options, steps=first.steps + second.steps)
    if first.filters == second.filters:
        places = [*first.places, *second.places] if first.places and second.places else []
        outermost = (p for p in places if not any(p.startswith(f"{q}/") for q in places))
        return both._replace(places=list(dict.fromkeys(outermost)))
    if first.places != second.places:
        return None
    if not first.filters or not second.filters:
        return both._replace(filters=[])
    match first.filters, second.filters:
        case [["-m", one]], [["-m", other]]:
            return both._replace(filters=[["-m", f"({one}) or ({other})"]])
    return None


def _variables(evidence: Evidence, steps: list[Step]) -> dict[str, str]:
    """A job that only adds tests adds no variables: those are for the CI's machine."""
    own = [step for step in steps if step.task == steps[0].task]
    found = {name: value for step in own for name, value in step.variables.items()}
    kept = {}
    for name, value in found.items():
        is_computed = "$(" in value or "${UNKNOWN}" in value
        if re.match(_NOT_FOR_THE_CODE, name) or value == f"${{{name}}}":
            continue
        # One that the code reads must not fall back on its default, which may be the real data.
        if not is_computed or (steps[0].task.runner and _is_named_in_the_code(evidence, name)):
            kept[name] = evidence.in_the_plan(value).replace("${UNKNOWN}", "$(...)")
    if "PYTHONPATH" in kept:
        entries = [e for e in re.split("[:;]", kept.pop("PYTHONPATH")) if e and "$" not in e]
        here = evidence.from_here(steps[0].folder)
        kept["PYTHONPATH"] = ":".join(
            e if e[0] == "{" else posixpath.join(here, e) for e in entries
        )
    return kept


def _is_named_in_the_code(evidence: Evidence, name: str) -> bool:
    texts = (files.read_text(evidence.project.folder / path) for path in evidence.code)
    return any(re.search(rf"(?i)\b{re.escape(name)}\b", text) for text in texts)
