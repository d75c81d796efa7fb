"""Choose the test command. Where any of it was not followed, ask."""

import re
from collections import Counter
from contextlib import suppress
from enum import IntEnum
from typing import NamedTuple

from uv_gate.adoption import django_settings, test_command, unittest_files, unread_commands
from uv_gate.adoption.evidence import Evidence, Guess, Guesses, origins, places, unique
from uv_gate.adoption.tasks import Step, Task
from uv_gate.adoption.test_command import NotFollowedError, Run
from uv_gate.base import files, paths
from uv_gate.project.command import Command

_NO_COMMAND = "no command of yours runs them"
_PLAIN_NAME = re.compile(r"(run[-_]?)?(py)?tests?|testenv")
_USUAL_NAME = re.compile(
    r"(tests?[-_:])?(unit|cov|coverage)([-_]?tests?)?|check|ci|verify|py[\d.]*"
)


class _Rank(IntEnum):
    """The lowest rank is preferred. A developer's command comes before the CI's."""

    PLAIN = 0
    """The task is named `test`, or nearly so."""
    USUAL = 1
    """The task has a name such as `unit`, `coverage` or `check`."""
    SPECIAL = 2
    """A task such as `test-live` is run on purpose, and may cost money."""
    PLAIN_JOB = 3
    JOB = 4
    IDLE_JOB = 5
    """The job may fail, or no change starts it."""


class Question(NamedTuple):
    file: str
    line: int
    cause: str
    otherwise: str = ""
    """This command would run the tests, were there nothing to follow."""


class _QuestionError(Exception):
    def __init__(self, file: str, line: int, cause: str) -> None:
        self.question = Question(file, line, cause)


def guess(evidence: Evidence) -> tuple[Guesses, Question | None]:
    steps = _preferred_steps(evidence)
    try:
        run = _as_one_run(evidence, steps)
        _require_a_command_for_the_tests(evidence, steps)
        _require_every_line_followed(evidence, steps, run)
    except _QuestionError as error:
        guesses = _guesses(evidence, steps, Run())
        question = error.question._replace(otherwise=guesses["test"].value)
        advice = f"Fill this in from {question.file}:{question.line}"
        return guesses | {"test": Guess("", advice, test_steps(evidence))}, question
    return _guesses(evidence, steps, run), None


def has_a_command(evidence: Evidence) -> bool:
    """Tell whether anything runs the project's tests, or seems to."""
    guesses, _ = guess(evidence)
    return guesses["test"].origin != _NO_COMMAND


def rank(task: Task) -> _Rank:
    is_plain = _PLAIN_NAME.fullmatch(task.name)
    if not task.is_binding:
        return _Rank.IDLE_JOB
    if not task.is_a_developers:
        return _Rank.PLAIN_JOB if is_plain else _Rank.JOB
    if is_plain:
        return _Rank.PLAIN
    return _Rank.USUAL if _USUAL_NAME.fullmatch(task.name) else _Rank.SPECIAL


def test_steps(evidence: Evidence) -> list[Step]:
    """A step is a project's if all that it names lies there, or else if it runs there."""
    steps = []
    for step in filter(test_command.runs_tests, evidence.steps):
        _, named = test_command.pytest_arguments(evidence, step)
        owners = set(map(evidence.owner, places(step, named)))
        owner = owners.pop() if len(owners) == 1 else evidence.owner(step.folder)
        if owner == evidence.project.name:
            steps.append(step)
    return steps


def _guesses(evidence: Evidence, steps: list[Step], run: Run) -> Guesses:
    django = django_settings.guess(evidence, steps)
    for_unittest = unittest_files.options(evidence, " ".join(run.options), django)
    command = Command("pytest", [*run.options, *for_unittest, *run.places], run.folder)
    origin = origins(steps) or _NO_COMMAND
    variables = {**run.variables, **django.variables(run.variables)}
    required = [file for file, is_required in run.env_files.items() if is_required]
    guesses = {
        "test": Guess(str(command), origin, [*steps, *_steps_within(evidence, run)]),
        "env": Guess(variables, origins(steps) or django.origin),
        "env_files": Guess(required, origin),
        "optional_env_files": Guess([f for f in run.env_files if f not in required], origin),
    }
    if django.origin:
        guesses["tools"] = Guess({"pytest": ["pytest-django"]}, django.origin)
    return guesses


def _best_rank(steps: list[Step]) -> _Rank:
    return min((rank(step.task) for step in steps), default=_Rank.IDLE_JOB)


def _preferred_steps(evidence: Evidence) -> list[Step]:
    """Return the steps of the first plain task, or else of all the tasks with the best rank."""
    steps = test_steps(evidence)
    best_rank = _best_rank(steps)
    best = [step for step in steps if rank(step.task) is best_rank]
    if best_rank is _Rank.PLAIN:
        return [step for step in best if step.task is best[0].task]
    return best


def _as_one_run(evidence: Evidence, steps: list[Step]) -> Run:
    """Several commands are one run if they differ only in their places."""
    runs = []
    for step in steps:
        try:
            runs.append(test_command.read(evidence, step))
        except NotFollowedError as error:
            raise _question_about(evidence, step.written_in, str(error)) from None
        if rank(step.task) in (_Rank.SPECIAL, _Rank.IDLE_JOB):
            cause = "it may not be the everyday run of the tests"
            raise _question_about(evidence, step.written_in, cause)
        if runs[-1]._replace(places=[]) != runs[0]._replace(places=[]):
            cause = f"{steps[0].task.origin} runs them in another way too"
            raise _question_about(evidence, step.written_in, cause)
    named = unique(place for run in runs for place in run.places or ["."])
    return next(iter(runs), Run())._replace(places=[] if named == ["."] else named)


def _require_a_command_for_the_tests(evidence: Evidence, chosen: list[Step]) -> None:
    """Tests with no command run under a bare `pytest`, unless a task may be running them."""
    if not any(map(paths.is_test_module, evidence.code)):
        return
    name = evidence.project.name
    testing = list(filter(test_command.runs_tests, evidence.steps))
    running_the_gate = [step for step in evidence.steps if step.starts_with("gate.py check")]
    for task in evidence.tasks:
        is_plain = rank(task) in (_Rank.PLAIN, _Rank.PLAIN_JOB)
        would_win = rank(task) < _best_rank(chosen) and paths.is_within(name, task.folder)
        has_a_runner = any(step.task is task for step in (*testing, *running_the_gate))
        if is_plain and would_win and not has_a_runner:
            cause = "`adopt` finds no test runner that it knows in this task"
            raise _question_about(evidence, task, cause)
    for step in testing:
        if not chosen and (paths.is_within(name, step.folder) or not step.is_spelled_out):
            cause = "it may or may not run this project's tests"
            raise _question_about(evidence, step.written_in, cause)


def _require_every_line_followed(evidence: Evidence, chosen: list[Step], run: Run) -> None:
    """Ask where a file has more lines that seem to run tests than the readers found steps in it."""
    best_rank = _best_rank(chosen)
    files_read = {task.file for task in evidence.tasks}

    def is_outranked(line: unread_commands.Line, *, is_test_data: bool) -> bool:
        """A developer's command outranks the CI's.

        A plain task outranks all others that were read, and the tests' data, which it did not load.
        """
        if line.is_of_a_ci:
            return best_rank <= _Rank.USUAL
        return best_rank is _Rank.PLAIN and (line.file in files_read or is_test_data)

    testing = filter(test_command.runs_tests, evidence.steps)
    written = {(step.written_in.file, step.written_in.name, step.line) for step in testing}
    steps_left = Counter(file for file, _, _ in written)
    for line in unread_commands.lines_that_seem_to_run_tests(evidence):
        steps_left[line.file] -= 1
        is_data = line.is_deep_among_the_tests and not line.may_be_of_a_script
        if steps_left[line.file] < 0 and not is_outranked(line, is_test_data=is_data):
            raise _QuestionError(line.file, line.number, "`adopt` does not read this form")
    followed = files_read | set(map(evidence.project.path_of, run.env_files))
    for line, name in unread_commands.lines_that_set_test_variables(evidence):
        is_followed = line.file in followed or name in run.variables
        if not is_followed and not is_outranked(line, is_test_data=line.is_deep_among_the_tests):
            raise _QuestionError(line.file, line.number, f"it sets {name}, which the code reads")


def _steps_within(evidence: Evidence, chosen: Run) -> list[Step]:
    """Return the steps that run no test beyond the chosen ones."""
    steps = []
    for step in test_steps(evidence):
        with suppress(NotFollowedError):
            run = test_command.read(evidence, step)
            is_inside = not chosen.places or (run.places and set(run.places) <= set(chosen.places))
            if is_inside and list(chosen.options) in ([], run.options):
                steps.append(step)
    return steps


def _question_about(evidence: Evidence, task: Task, cause: str) -> _QuestionError:
    """Point at the task's first line that seems to run tests, or else at the line of its name."""
    text = files.read_text(evidence.project.root / task.file)
    heading = rf"(?m)^.*?(?<![\w.-]){re.escape(task.name)}\b(?:\]|.*?:\s*$|\s*[:=])"
    named = re.search(heading, text)
    start = text.count("\n", 0, named.start()) + 1 if named else 1
    for line in unread_commands.lines_that_seem_to_run_tests(evidence):
        if line.file == task.file and line.number >= start:
            return _QuestionError(task.file, line.number, cause)
    return _QuestionError(task.file, start, cause)
