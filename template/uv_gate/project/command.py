"""A command in the plan: `[cd FOLDER &&] [NAME=value] program [arguments]`."""

import itertools
import re
import shlex
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

_LAUNCHING = {
    *("env", "uv", "uvx", "poetry", "pdm", "pipenv", "pixi", "run", "python", "python3", "-m"),
}
_OPERATORS = {"&&", "||", "|", ";", "&", ">", ">>", "<"}


class Command(NamedTuple):
    program: str
    arguments: Sequence[str] = ()
    folder: str = ""
    """This path starts at the project's folder."""
    variables: Mapping[str, str] = {}

    @classmethod
    def parse(cls, line: str, programs: Collection[str]) -> "Command":
        """Read a line, or raise ValueError. A plain launcher such as `uv run` is left out."""
        words = shlex.split(line)
        folder = ""
        match words:
            case ["cd", target, "&&", *rest]:
                folder, words = target, rest
        variables: dict[str, str] = {}
        if not _OPERATORS.isdisjoint(words):
            raise ValueError("holds more than one command")
        for index, word in enumerate(words):
            if word in programs:
                return cls(word, words[index + 1 :], folder, variables)
            name, sign, value = word.partition("=")
            if sign and name.isidentifier():
                variables[name] = value
            elif word not in _LAUNCHING:
                raise ValueError(f"has `{word}` where {' or '.join(programs)} must stand")
        raise ValueError(f"runs none of {', '.join(programs)}")

    def __str__(self) -> str:
        assigned = [f"{name}={shlex.quote(value)}" for name, value in self.variables.items()]
        line = " ".join([*assigned, shlex.join([self.program, *self.arguments])])
        return f"cd {shlex.quote(self.folder)} && {line}" if self.folder else line


def values_of(arguments: Iterable[str], *flags: str) -> list[str]:
    """Return the value of each of these options, written as `--flag value` or as `--flag=value`."""
    options, _ = options_and_operands(arguments, "|".join(flags))
    pairs = ("=".join(option).partition("=") for option in options)
    return [value for flag, _, value in pairs if flag in flags]


def options_and_operands(
    arguments: Iterable[str], valued: str
) -> tuple[list[list[str]], list[str]]:
    """Return each option with its value, and the other words.

    The regex `valued` matches the options whose value is the next word.
    """
    options, operands = [], []
    words = iter(arguments)
    for word in words:
        if not word.startswith("-"):
            operands.append(word)
        elif re.fullmatch(valued, word):
            options.append([word, *itertools.islice(words, 1)])
        elif word != "--":
            options.append([word])
    return options, operands
