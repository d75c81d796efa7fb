"""Write down how each project is installed and checked, and word what is left to ask."""

import shutil
from pathlib import Path
from typing import NamedTuple

from uv_gate.adoption import guess_settings, guessing, plan_writing
from uv_gate.adoption.evidence import Evidence
from uv_gate.adoption.guess_tests import Question
from uv_gate.adoption.guessing import Guessed
from uv_gate.base import files
from uv_gate.base.errors import NotVerifiedError
from uv_gate.base.roots import LAUNCHER
from uv_gate.commands.adopt import merging
from uv_gate.envs import pip_config
from uv_gate.project import plan, plan_sources
from uv_gate.project.checkout import Checkout

_HOW_TO_ANSWER = """\
  Read that file and what it calls. Then, in {plan}, under `path = "{path}"`, fill in:
    test = "..."   the one pytest command for a developer's everyday run, with the same folder,
                   markers and paths, and without `uv run`, `make` or the like. For example:
                   "cd api && pytest -m 'not live' tests". With nothing to add, it is "{otherwise}".
    env = {{ NAME = "value" }}   each variable that is set for the tests, above all their database.
                   For a secret, write "${{NAME}}", or name its file: env_files = [".env.test"].
  Leave out the tests that cost money or use real data. {adopt}"""


class Planned(NamedTuple):
    is_new: bool
    """A new plan runs something else than the one before it."""
    evidence: dict[str, Evidence]
    """The evidence and the questions stand under the name of their project."""
    questions: dict[str, Question]
    """The plan does not answer these yet."""


def write(root: Path) -> Planned:
    checkout = Checkout.open(root)
    if checkout.plan.problem:
        raise NotVerifiedError(checkout.plan.problem)
    if shutil.which("pip") and not any(root.glob("*.lock")):
        pip_config.start_asking(checkout.top)
    guessed = guessing.guess(checkout)
    if checkout.was_adopted or checkout.plan.projects or not _is_as_rendered(root, guessed):
        record = merging.load_record(root)
        guesses = {name: each.guesses for name, each in guessed.items()}
        text = plan_writing.write(
            root, guesses, _sources(checkout, guessed), record.get(plan.PATH, "")
        )
        if text != record.get(plan.PATH):
            merging.save_record(root, record | {plan.PATH: text})
    now = Checkout.open(root)
    evidence = {name: each.evidence for name, each in guessed.items()}
    guess_settings.write(now, checkout.plan, evidence.values())
    questions = {}
    for project in now.projects:
        is_open = now.settings.wants("tests") and not project.plan.test
        if is_open and (question := guessed[project.name].question):
            questions[project.name] = question
    is_new = now.plan.projects != checkout.plan.projects
    return Planned(is_new, evidence, questions)


def what_was_not_followed(question: Question) -> str:
    return (
        f"{question.file}:{question.line} seems to run the tests or to set their variables, and "
        f"was not followed: {question.cause}. So no test was run."
    )


def how_to_answer(name: str, question: Question) -> str:
    return _HOW_TO_ANSWER.format(
        plan=plan.PATH, path=name or ".", otherwise=question.otherwise, adopt=plan.ADOPT
    )


def _is_as_rendered(root: Path, guessed: dict[str, Guessed]) -> bool:
    """A rendered project needs no plan, until it has commands or lists of its own."""
    found = guessed[""].guesses
    is_bare = (found["manager"].value, found["test"].value, len(guessed)) == ("uv", "pytest", 1)
    has_own_commands = any(guess.steps for key, guess in found.items() if key != "test")
    is_usual = found.keys() <= {"manager", "test", "lint", "format", "types"}
    return is_bare and is_usual and not has_own_commands and (root / LAUNCHER).exists()


def _sources(checkout: Checkout, guessed: dict[str, Guessed]) -> dict[str, str]:
    """Return a fingerprint of each file that the plan's commands come from, or could have."""
    root = checkout.root
    guesses = [guess for each in guessed.values() for guess in each.guesses.values()]
    steps = [step for guess in guesses for step in guess.steps]
    named = {task.file for step in steps for task in (step.task, step.written_in)}
    named.update(plan_sources.files_that_run_tests(checkout))
    return {path: plan_sources.fingerprint(path, files.read(root / path)) for path in sorted(named)}
