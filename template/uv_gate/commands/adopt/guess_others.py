"""What the repository checks besides, and the gate does not."""

import posixpath
import re

from uv_gate.base.tool_names import ON_PYPI
from uv_gate.commands.adopt import guess_tests
from uv_gate.commands.adopt.guesses import Evidence, Guess, Guesses, origins
from uv_gate.commands.adopt.reading.tasks import Step
from uv_gate.project.command import Command

_CHECKS = (
    r"(alembic check|manage\.py (check|makemigrations .*--check)|lint-imports|shellcheck|hadolint"
    r"|(npm|pnpm|yarn|bun) (run )?(test|lint|check|type-?check)|(cargo|go) (test|clippy|vet)"
    r"|npx (tsc|eslint|vitest|jest)|behave|pytest|stubtest)\b"
)
_NO_CHECKERS = r"(pip|pre.commit|prek|tox|nox|venv|build|python|ruff|report|poe|alembic)\b|.*[. ]"
_REWRITES = ("isort", "black", "ruff format")


def guess(evidence: Evidence, others: Guesses) -> Guesses:
    covered = [step for each in others.values() for step in each.steps]
    lines: dict[str, Step] = {}
    for step in filter(evidence.is_here, evidence.steps):
        if _is_a_check(step) and not any(_is_the_same(step, other) for other in covered):
            lines.setdefault(_line(step), step)
    hooks = [h.id for h in evidence.hooks if h.id in ON_PYPI and h.id not in str(others.values())]
    by_hook = [name for name in hooks if name not in _REWRITES and name not in str(list(lines))]
    named = [origins(lines.values()), evidence.hooks[0].file if by_hook else ""]
    origin = "; ".join(filter(None, named))
    return {"not_run": Guess([*lines, *by_hook], origin)} if lines or by_hook else {}


def _is_a_check(step: Step) -> bool:
    line = " ".join(step.words)
    if "$" in line or re.search(
        r"--(fix|reformat|version|write|exit-zero)\b|codespell.* -w\b", line
    ):
        return False
    if line.startswith(_REWRITES):
        return bool(re.search(r"--check|--diff| -c\b", line))
    if step.program == "pytest":
        return guess_tests.runs_tests(step) and step.task.runner in ("", "make", "just")
    # A task of such a name starts a checker that the gate has never heard of in the same way.
    task = step.written_in
    is_in_a_check = step.launcher and task.runner and re.fullmatch(r"lint\w*", task.name)
    is_unknown = is_in_a_check and not re.match(_NO_CHECKERS, step.program)
    return bool(step.program in ON_PYPI or is_unknown or re.match(_CHECKS, line))


def _is_the_same(step: Step, other: Step) -> bool:
    return (step.words, step.folder) == (other.words, other.folder)


def _line(step: Step) -> str:
    """As `extra_checks` takes it, which runs at the root."""
    words = ["python", *step.words] if step.program == "manage.py" else step.words
    variables = {k: v for k, v in step.variables.items() if "$" not in v and "{" not in v}
    command = Command(
        words[0], words[1:], step.folder, variables if step.program == "pytest" else {}
    )
    return str(command).replace("{root}", posixpath.relpath(".", step.folder or "."))
