"""A task is a target, a recipe, a script, a hook or a job. A step is a command that it runs."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from uv_gate.shell.syntax import UNKNOWN

ROOT = "{root}"
"""This stands for the checkout's root in a word or a value."""
CI = "ci"
HOOK = "hook"
SCRIPT = "sh"
_NOUNS = {"make": "target", "just": "recipe", "tox": "environment", CI: "job", HOOK: "hook"}
_TEST_RUNNER = re.compile(
    # The runner is a word of its own, and neither a key nor a requirement such as `pytest>=8`.
    r"(?<![\w.\[-])(py\.?test(\.main)?|nosetests|nose2)(?![\w.*\[/@-]|\s*[:=<>~!;])"
    # After a bracket it counts only with arguments, as in YAML's `script: [pytest -m quick]`.
    r"|(?<=\s\[)pytest(?= +[\w-])"
    # Quotes and commas may stand between the words, as in a list in Python or JSON.
    r"""|-m["', ]+unittest\b|\b(manage\.py|django|django-admin|setup\.py|hatch)["', ]+test\b"""
)
_ONLY_NAMES_IT = re.compile(r"(?<![\w-])(install|add|import|echo|printf) ")


class Hook(NamedTuple):
    """What a pre-commit hook has besides its command."""

    version: str = ""
    packages: Sequence[str] = ()
    only: str = ""
    never: Sequence[str] = ()


class Task(NamedTuple):
    runner: str
    """This is the program that starts the task, such as `make`, or else CI, HOOK or SCRIPT."""
    file: str
    name: str
    folder: str
    scripts: Sequence[str] = ()
    """Each runs in a shell of its own. What the reader could not work out is UNKNOWN."""
    variables: Mapping[str, str] = {}
    env_files: Sequence[str] = ()
    """Their paths start at the root. The runner passes over a file that is missing."""
    needs: Sequence[str] = ()
    """These tasks of the same file run first."""
    doubt: str = ""
    """This says what the reader did not follow, if anything."""
    is_binding: bool = True
    """A job that may fail, or that no change starts, is not binding."""
    hook: Hook = Hook()

    @property
    def origin(self) -> str:
        if self.runner == SCRIPT:
            return self.file
        return f"{self.file}, {_NOUNS.get(self.runner, 'task')} {self.name}"

    @property
    def is_a_developers(self) -> bool:
        """Tell whether a person starts this task, and not the CI or a commit."""
        return self.runner not in (CI, HOOK)


class Step(NamedTuple):
    words: list[str]
    """They start at the program, after any launcher such as `uv run` or `python -m`."""
    launcher: list[str]
    path: str
    """This is the program as it was written, with its folder."""
    folder: str
    variables: Mapping[str, str]
    env_files: Mapping[str, bool]
    """Each path starts at the root, and maps to whether the file has to exist."""
    task: Task
    """This task was started. It may have called the one that the step is `written_in`."""
    written_in: Task
    doubt: str
    """This says what was not followed on the way to the step, if anything."""
    is_binding: bool

    @property
    def program(self) -> str:
        return self.words[0]

    @property
    def line(self) -> str:
        return " ".join(self.words)

    @property
    def is_spelled_out(self) -> bool:
        return is_spelled_out(self.line + self.folder)

    def starts_with(self, *commands: str) -> bool:
        """Tell whether the step's first words are one of these, such as `ruff check`."""
        return f"{self.line} ".startswith(tuple(f"{command} " for command in commands))

    def has_option(self, *names: str) -> bool:
        return any(word.partition("=")[0] in names for word in self.words)


def is_spelled_out(text: str) -> bool:
    """Tell whether all of the text is known without running anything."""
    return UNKNOWN not in text and "${" not in text


def seems_to_run_tests(command: str) -> bool:
    """Judge a command by its words alone, so that the format of its file does not matter."""
    runner = _TEST_RUNNER.search(command)
    return runner is not None and not _ONLY_NAMES_IT.search(command[: runner.start()])
