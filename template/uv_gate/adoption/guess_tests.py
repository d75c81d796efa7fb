"""Choose the test command. Where any of it was not followed, ask."""

import re
from collections import Counter
from contextlib import suppress
from enum import IntEnum
from typing import NamedTuple

from uv_gate.adoption import django_settings, test_command, unittest_files, unread_commands
from uv_gate.adoption.evidence import Evidence, Guess, Guesses, origins, places
from uv_gate.adoption.tasks import Step, Task
from uv_gate.adoption.test_command import NotFollowedError, Run
from uv_gate.base import files, paths
from uv_gate.project.command import Command

_NO_COMMAND = "no command of yours runs them"
_PLAIN_NAME = r"(run[-_]?)?(py)?tests?|testenv"
_USUAL_NAME = r"(tests?[-_:])?(unit|cov|coverage)([-_]?tests?)?|check|ci|verify|py[\d.]*"
_NO_RUN = Run("", [], [], {}, {})


class _Rank(IntEnum):
    """The lowest is preferred. A developer's command comes before the CI's."""

    PLAIN = 0
    USUAL = 1
    SPECIAL = 2
    """A task such as `test-live` is run on purpose, and may cost money."""
    PLAIN_JOB = 3
    JOB = 4
    IDLE_JOB = 5


class Question(NamedTuple):
    file: str
    line: int
    cause: str
    otherwise: str = ""
    """The command that would run the tests, were there nothing to follow."""


class _UnreadError(Exception):
    def __init__(self, file: str, line: int, cause: str) -> None:
        self.question = Question(file, line, cause)


def guess(evidence: Evidence) -> tuple[Guesses, Question | None]:
    question, steps = None, _preferred(evidence)
    try:
        run = _as_one_run(evidence, steps)
        _require_all_followed(evidence, steps, run)
    except _UnreadError as error:
        question, run = error.question, _NO_RUN
    django = django_settings.find(evidence, run.variables, steps)
    more = unittest_files.options(evidence, " ".join(run.options), django)
    command = str(Command("pytest", [*run.options, *more, *run.places], run.folder))
    origin = origins(steps) or _NO_COMMAND
    found = {
        "test": Guess(command, origin, [*steps, *_within(evidence, run)]),
        "env": Guess(
            run.variables | django.variables(run.variables), origins(steps) or django.origin
        ),
        "env_files": Guess([file for file, needed in run.env_files.items() if needed], origin),
        "optional_env_files": Guess(
            [f for f, needed in run.env_files.items() if not needed], origin
        ),
    }
    if django.origin:
        found["tools"] = Guess({"pytest": ["pytest-django"]}, django.origin)
    if question:
        found["test"] = Guess(
            "", f"Fill this in from {question.file}:{question.line}", steps_of(evidence)
        )
        question = question._replace(otherwise=command)
    return found, question


def has_a_command(evidence: Evidence) -> bool:
    """Whether anything runs the project's tests, or seems to."""
    return guess(evidence)[0]["test"].origin != _NO_COMMAND


def rank(task: Task) -> _Rank:
    is_plain = re.fullmatch(_PLAIN_NAME, task.name)
    if not task.is_binding:
        return _Rank.IDLE_JOB
    if not task.is_a_developers:
        return _Rank.PLAIN_JOB if is_plain else _Rank.JOB
    if is_plain:
        return _Rank.PLAIN
    return _Rank.USUAL if re.fullmatch(_USUAL_NAME, task.name) else _Rank.SPECIAL


def steps_of(evidence: Evidence) -> list[Step]:
    """A step is a project's if all that it names lies there, or else if it runs there."""
    found = []
    for step in filter(test_command.is_one, evidence.steps):
        owners = set(map(evidence.owner, places(step, test_command.of_pytest(evidence, step)[1])))
        owner = owners.pop() if len(owners) == 1 else evidence.owner(step.folder)
        if owner == evidence.project.name:
            found.append(step)
    return found


def _preferred(evidence: Evidence) -> list[Step]:
    """Those of the first plain task, or else of all the tasks with the best rank."""
    steps = sorted(steps_of(evidence), key=lambda step: rank(step.task))
    best = [step for step in steps if rank(step.task) == rank(steps[0].task)]
    if best and rank(best[0].task) is _Rank.PLAIN:
        return [step for step in best if step.task is best[0].task]
    return best


def _as_one_run(evidence: Evidence, steps: list[Step]) -> Run:
    """Several commands are one run if they differ only in their places."""
    runs = []
    for step in steps:
        try:
            runs.append(test_command.read(evidence, step))
        except NotFollowedError as error:
            raise _at(evidence, step.written_in, str(error)) from None
        if rank(step.task) in (_Rank.SPECIAL, _Rank.IDLE_JOB):
            raise _at(evidence, step.written_in, "it may not be the everyday run of the tests")
        if runs[-1]._replace(places=[]) != runs[0]._replace(places=[]):
            raise _at(
                evidence, step.written_in, f"{steps[0].task.origin} runs them in another way too"
            )
    if not runs:
        return _NO_RUN
    named = dict.fromkeys(place for run in runs for place in run.places or ["."])
    return runs[0]._replace(places=[] if list(named) == ["."] else list(named))


def _require_all_followed(evidence: Evidence, chosen: list[Step], run: Run) -> None:
    """A developer's command outranks the CI's, and a plain one all other tasks that were read."""
    best = min((rank(step.task) for step in chosen), default=_Rank.IDLE_JOB)
    testing = list(filter(test_command.is_one, evidence.steps))
    if any(map(paths.is_test_module, evidence.code)):
        _require_a_command(evidence, best, testing, has_one=bool(chosen))
    read = {task.file for task in evidence.tasks}
    written = {(step.written_in.file, step.written_in.name, step.line) for step in testing}
    followed = Counter(file for file, _, _ in written)

    def is_outranked(line: unread_commands.Line) -> bool:
        if line.is_of_a_ci:
            return best <= _Rank.USUAL
        return best is _Rank.PLAIN and line.file in read

    for line in unread_commands.test_commands(evidence):
        followed[line.file] -= 1
        if followed[line.file] < 0 and not is_outranked(line):
            raise _UnreadError(line.file, line.number, "`adopt` does not read this form")
    loaded = set(map(evidence.project.path_of, run.env_files))
    for line, name in unread_commands.test_variables(evidence):
        if line.file not in read | loaded and name not in run.variables and not is_outranked(line):
            raise _UnreadError(line.file, line.number, f"it sets {name}, which the code reads")


def _require_a_command(
    evidence: Evidence, best: _Rank, testing: list[Step], *, has_one: bool
) -> None:
    """Tests with no command run under a bare `pytest`, unless a task may be running them."""
    name = evidence.project.name
    of_the_gate = [step for step in evidence.steps if step.line.startswith("gate.py check")]
    for task in evidence.tasks:
        is_silent = not any(step.task is task for step in (*testing, *of_the_gate))
        is_plain = rank(task) in (_Rank.PLAIN, _Rank.PLAIN_JOB) and rank(task) < best
        if is_plain and is_silent and paths.is_within(name, task.folder):
            raise _at(evidence, task, "`adopt` finds no test runner that it knows in this task")
    for step in testing:
        if not has_one and (paths.is_within(name, step.folder) or not step.is_spelled_out):
            raise _at(evidence, step.written_in, "it may or may not run this project's tests")


def _within(evidence: Evidence, chosen: Run) -> list[Step]:
    """The other steps that run no test beyond the chosen ones."""
    found = []
    for step in steps_of(evidence):
        with suppress(NotFollowedError):
            run = test_command.read(evidence, step)
            is_inside = not chosen.places or (run.places and set(run.places) <= set(chosen.places))
            if is_inside and chosen.options in ([], run.options):
                found.append(step)
    return found


def _at(evidence: Evidence, task: Task, cause: str) -> _UnreadError:
    """The task's first line that seems to run tests, or else the line of its name."""
    text = files.read_text(evidence.project.root / task.file)
    named = re.search(rf"(?m)^.*?(?<![\w.-]){re.escape(task.name)}\b(?:\]|.*?:\s*$|\s*[:=])", text)
    start = text.count("\n", 0, named.start()) + 1 if named else 1
    lines = (
        line.number for line in unread_commands.test_commands(evidence) if line.file == task.file
    )
    return _UnreadError(task.file, next((n for n in lines if n >= start), start), cause)
