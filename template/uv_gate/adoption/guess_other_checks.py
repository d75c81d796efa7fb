"""Account for the steps that are no command of the plan."""

import posixpath
import re
import shlex
from collections.abc import Sequence

from uv_gate.adoption import test_command
from uv_gate.adoption.evidence import Evidence, Guess, origins
from uv_gate.adoption.tasks import HOOK, ROOT, Step
from uv_gate.base.tool_names import CHECKERS
from uv_gate.project import requirements
from uv_gate.shell.syntax import UNKNOWN

_OTHER_CHECKS = re.compile(
    r"(alembic check|manage\.py (check|makemigrations .*--check)|shellcheck|hadolint|behave"
    r"|(npm|pnpm|yarn|bun) (run )?(test|lint|check|type-?check)|(cargo|go) (test|clippy|vet)"
    r"|npx (tsc|eslint|vitest|jest)|stubtest|lint-imports)\b"
)
_PLUMBING = re.compile(
    r"(pip3?|uv|poetry|pdm|pipenv|pipx|tox|pre.commit|prek|venv|virtualenv|build|twine|setup\.py"
    r"|gate\.py|coverage|codecov|coveralls|python[\d.]*)( |$)|import |from "
)
_NO_VERDICT = re.compile(r" --(version|help|exit-zero)\b")
_WRITES = re.compile(
    r" (--(fix|write|reformat|output(-file)?|generate-\w+|install-types|sync)|-[wo])\b"
    r"|^(isort|black|ruff format)\b(?!.* (--check|--diff|-c\b))"
)


def not_run(evidence: Evidence, planned: Sequence[Step]) -> Guess:
    """`planned` holds the steps that the plans of all projects stand for."""
    covered = {(step.folder, step.line) for step in planned}
    lines: dict[str, Step] = {}
    for step in evidence.own_steps:
        if (step.folder, step.line) not in covered and _is_a_check(evidence, step):
            lines.setdefault(_line(step), step)
    return Guess(list(lines), origins(lines.values()), list(lines.values()))


def read_only_checker(line: str) -> str:
    """The program of a line of `not_run`, if it is known to change nothing. Otherwise empty."""
    command = re.sub(r"^cd \S+ && ", "", line)
    program = command.partition(" ")[0]
    return (
        program if program in CHECKERS and not _WRITES.search(command) and "..." not in line else ""
    )


def _is_a_check(evidence: Evidence, step: Step) -> bool:
    task = step.task
    if not step.is_binding or _NO_VERDICT.search(step.line):
        return False
    if task.runner == HOOK:
        is_a_tool = step.program in CHECKERS or step.launcher
        return bool(is_a_tool) and not evidence.project.settings.pre_commit
    if test_command.is_one(step):
        return not task.is_a_developers
    if step.program in CHECKERS or _OTHER_CHECKS.match(step.line):
        return not (_WRITES.search(step.line) and task.is_a_developers)
    if task.is_a_developers and not task.name.startswith("lint"):
        return False
    declared = requirements.in_workspace(evidence.project.home.manifest)
    is_its_tool = step.launcher or any(step.program in source.packages for source in declared)
    return bool(is_its_tool) and not _PLUMBING.match(step.line)


def _line(step: Step) -> str:
    """As `extra_checks` takes it, which runs at the root. What is not known is `...`."""
    if step.task.runner == HOOK:
        return shlex.join(["pre-commit", "run", step.task.name, "--all-files"])
    folder = step.folder.replace(UNKNOWN, "...")
    to_the_root = posixpath.relpath(".", folder or ".")
    words = [re.sub(rf"{UNKNOWN}|\$\{{.*?\}}", "...", word) for word in step.words]
    if step.program.endswith(".py"):
        words = ["python", step.path, *words[1:]]
    elif step.launcher[-1:] == ["-m"] and step.program not in CHECKERS:
        words = ["python", "-m", *words]
    line = " ".join(_quoted(word.replace(ROOT, to_the_root)) for word in words)
    return f"cd {shlex.quote(folder)} && {line}" if folder else line


def _quoted(word: str) -> str:
    """The shell is to expand a pattern such as `src/*.py`."""
    return word if re.fullmatch(r"[\w./*]+", word) else shlex.quote(word)
