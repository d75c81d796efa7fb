"""A command in the plan: `[cd FOLDER &&] [NAME=value] program [arguments]`."""

import itertools
import re
import shlex
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_LAUNCHING = {
    "env",
    "uv",
    "uvx",
    "poetry",
    "pdm",
    "pipenv",
    "pixi",
    "run",
    "python",
    "python3",
    "-m",
}
_OPERATORS = {"&&", "||", "|", ";", "&", ">", ">>", "<"}


class Command(NamedTuple):
    program: str
    arguments: Sequence[str] = ()
    folder: str = ""
    """From the project's."""
    variables: Mapping[str, str] = {}

    @classmethod
    def parse(cls, line: str, programs: Collection[str]) -> "Command":
        """A plain launcher before the program, such as `uv run`, is left out. Raises ValueError."""
        words, folder, variables = shlex.split(line), "", dict[str, str]()
        if words[:1] == ["cd"] and words[2:3] == ["&&"]:
            folder, words = words[1], words[3:]
        if not _OPERATORS.isdisjoint(words):
            raise ValueError("holds more than one command")
        for index, word in enumerate(words):
            if word in programs:
                return cls(word, words[index + 1 :], folder, variables)
            if assigned := _ASSIGNMENT.fullmatch(word):
                variables[assigned[1]] = assigned[2]
            elif word not in _LAUNCHING:
                raise ValueError(f"has `{word}` where {' or '.join(programs)} must stand")
        raise ValueError(f"runs none of {', '.join(programs)}")

    def __str__(self) -> str:
        assigned = [f"{name}={shlex.quote(value)}" for name, value in self.variables.items()]
        line = " ".join([*assigned, shlex.join([self.program, *self.arguments])])
        return f"cd {shlex.quote(self.folder)} && {line}" if self.folder else line


def options_and_operands(
    arguments: Iterable[str], valued: str
) -> tuple[list[list[str]], list[str]]:
    """Each option with its value, and the other words. `valued` matches those that take one."""
    options, operands, words = [], [], iter(arguments)
    for word in words:
        if not word.startswith("-"):
            operands.append(word)
        elif re.fullmatch(valued, word):
            options.append([word, *itertools.islice(words, 1)])
        elif word != "--":
            options.append([word])
    return options, operands
