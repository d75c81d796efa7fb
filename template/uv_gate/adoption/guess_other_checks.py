"""Account for the repository's checks that are no command of the plan."""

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
_NO_CHECKS = (
    *("pip", "pip3", "uv", "poetry", "pdm", "pipenv", "pipx", "venv", "virtualenv"),
    *("tox", "pre-commit", "pre_commit", "prek", "gate.py", "build", "twine", "setup.py"),
    *("coverage", "codecov", "coveralls", "python", "python3"),
    *("import", "from"),  # The code in `python -c` starts so.
)
_WRITES = re.compile(
    r" (--(fix|write|reformat|output(-file)?|generate-\w+|install-types|sync)|-[wo])\b"
    # A formatter writes unless an option tells it not to.
    r"|^(isort|black|ruff format)\b(?!.* (--check|--diff|-c\b))"
)
_NOT_KNOWN = re.compile(rf"{UNKNOWN}|\$\{{.*?\}}")


def not_run(evidence: Evidence, planned: Sequence[Step]) -> Guess:
    """`planned` holds the steps that the plans of all projects stand for."""
    covered = {(step.folder, step.line) for step in planned}
    by_line: dict[str, Step] = {}
    for step in evidence.own_steps:
        if (step.folder, step.line) not in covered and _is_a_check(evidence, step):
            by_line.setdefault(_as_an_extra_check(step), step)
    return Guess(list(by_line), origins(by_line.values()), list(by_line.values()))


def read_only_checker(line: str) -> str:
    """Return the program of a line of `not_run` if it is known to change nothing, or else ""."""
    command = line.partition(" && ")[2] if line.startswith("cd ") else line
    program = command.partition(" ")[0]
    if program not in CHECKERS or _WRITES.search(command) or "..." in line:
        return ""
    return program


def _is_a_check(evidence: Evidence, step: Step) -> bool:
    task = step.task
    if not step.is_binding or step.has_option("--version", "--help", "--exit-zero"):
        return False
    if task.runner == HOOK:
        is_a_tool = step.program in CHECKERS or bool(step.launcher)
        return is_a_tool and not evidence.project.settings.pre_commit
    if test_command.runs_tests(step):
        return not task.is_a_developers
    if step.program in CHECKERS or _OTHER_CHECKS.match(step.line):
        return not (_WRITES.search(step.line) and task.is_a_developers)
    if step.starts_with(*_NO_CHECKS) or (task.is_a_developers and not task.name.startswith("lint")):
        return False
    declared = map(requirements.package_of, requirements.all_lines(evidence.project.home.manifest))
    return bool(step.launcher) or step.program in set(declared) - {""}


def _as_an_extra_check(step: Step) -> str:
    """Return the step as a line to run at the root, with `...` for what is not known."""
    if step.task.runner == HOOK:
        return shlex.join(["pre-commit", "run", step.task.name, "--all-files"])
    words = [_NOT_KNOWN.sub("...", word) for word in step.words]
    if step.program.endswith(".py"):
        words = ["python", step.path, *words[1:]]
    elif step.launcher[-1:] == ["-m"] and step.program not in CHECKERS:
        words = ["python", "-m", *words]
    folder = step.folder.replace(UNKNOWN, "...")
    to_the_root = posixpath.relpath(".", f"./{folder}")
    line = " ".join(_quoted(word.replace(ROOT, to_the_root)) for word in words)
    return f"cd {shlex.quote(folder)} && {line}" if folder else line


def _quoted(word: str) -> str:
    """A pattern such as `src/*.py` stays unquoted, since the shell is to expand it."""
    return word if re.fullmatch(r"[\w./*]+", word) else shlex.quote(word)
