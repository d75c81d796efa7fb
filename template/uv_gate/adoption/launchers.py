"""Separate a command from what only starts it, such as `uv run` or `python -m`.

A launcher that is not listed here stays, so the command behind it counts as not followed.
"""

import posixpath
import re
from typing import NamedTuple

_RUNNERS = ("uv", "uv tool", "poetry", "pdm", "pipenv", "pixi", "pipx", "conda", "coverage")
_LAUNCHERS = (*(f"{runner} run" for runner in _RUNNERS), "uvx", "python", "bash", "sh")
_OPTIONS_WITH_A_VALUE = {
    *("-p", "-e", "-n", "-w", "-W", "-X", "--with", "--with-editable", "--with-requirements"),
    *("--python", "--extra", "--group", "--only-group", "--no-group", "--env-file", "--directory"),
    *("--project", "--package", "--from", "--spec", "--name", "--environment", "--resolution"),
    *("--source", "--rcfile", "--omit", "--include", "--data-file", "--concurrency"),
}
_PLAIN_FOLDER = re.compile(r"^[\w./{}-]*/")


class Launch(NamedTuple):
    words: list[str]
    launcher: list[str]
    path: str
    """This is the program as it was written, with its folder."""

    def values_of(self, option: str) -> list[str]:
        """Return the values that the launcher was given for this option."""
        return re.findall(rf"(?:^| ){option}[ =]?(\S+)", " ".join(self.launcher))


def split(words: list[str]) -> Launch:
    start = 0
    # One launcher may start another, as in `uv run coverage run -m pytest`.
    while 0 < (length := _launcher_length(words[start:])) < len(words) - start:
        start += length
    path, *arguments = words[start:]
    return Launch([_PLAIN_FOLDER.sub("", path), *arguments], words[:start], path)


def _launcher_length(words: list[str]) -> int:
    """Count the words of the launcher that the command starts with, and of its options."""
    program = posixpath.basename(words[0]).rstrip("0123456789.")  # `python3.12` is `python`.
    line = " ".join([program, *words[1:]])
    for launcher in _LAUNCHERS:
        if line.startswith(f"{launcher} "):
            length = len(launcher.split())
            while length < len(words) and words[length].startswith("-"):
                length += 2 if words[length] in _OPTIONS_WITH_A_VALUE else 1
            return length
    return 0
