"""A task is a target, a recipe, a script, a hook or a job. A step is a command that it runs."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from uv_gate.shell.syntax import UNKNOWN

ROOT = "{root}"
"""It stands for the checkout's root in a word or a value."""
CI, HOOK, SCRIPT = "ci", "hook", "sh"
_NOUNS = {"make": "target", "just": "recipe", "tox": "environment", CI: "job", HOOK: "hook"}
_TEST_RUNNER = re.compile(
    r"(?<![\w.\[-])(py\.?test(\.main)?|nosetests|nose2)(?![\w.*\[/@-]|\s*[:=<>~!;])"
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
    """The program that starts it, such as `make`, or else CI, HOOK or SCRIPT."""
    file: str
    name: str
    folder: str
    scripts: Sequence[str]
    """Each runs in a shell of its own. What its reader could not work out is UNKNOWN."""
    variables: Mapping[str, str] = {}
    env_files: Sequence[str] = ()
    """From the root. The runner passes over one that is missing."""
    needs: Sequence[str] = ()
    """The tasks in the same file that run first."""
    doubt: str = ""
    """What its reader did not follow."""
    is_binding: bool = True
    """A job that may fail, or that no change starts, is not."""
    hook: Hook = Hook()

    @property
    def origin(self) -> str:
        if self.runner == SCRIPT:
            return self.file
        return f"{self.file}, {_NOUNS.get(self.runner, 'task')} {self.name}"

    @property
    def is_a_developers(self) -> bool:
        return self.runner not in (CI, HOOK)


class Step(NamedTuple):
    words: list[str]
    """From the program on, without a launcher such as `uv run` or `python -m`."""
    launcher: list[str]
    path: str
    """The program as it was written."""
    folder: str
    variables: Mapping[str, str]
    env_files: Mapping[str, bool]
    """From the root, each with whether it has to exist."""
    task: Task
    """The one that was started."""
    written_in: Task
    doubt: str = ""
    """What on the way to it was not followed."""
    is_binding: bool = True

    @property
    def program(self) -> str:
        return self.words[0]

    @property
    def line(self) -> str:
        return " ".join(self.words)

    @property
    def is_spelled_out(self) -> bool:
        return not re.search(rf"{UNKNOWN}|\$\{{", self.line + self.folder)


def seems_to_run_tests(command: str) -> bool:
    """It holds for a command in any format, so it needs no knowledge of one."""
    found = _TEST_RUNNER.search(command)
    return found is not None and not _ONLY_NAMES_IT.search(command, 0, found.start())
