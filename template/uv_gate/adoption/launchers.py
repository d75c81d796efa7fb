"""Take off what only starts a program, such as `uv run` or `python -m`.

Any launcher that is not listed stays, so the command behind it counts as not followed.
"""

import posixpath
import re
from typing import NamedTuple

_LAUNCHER = re.compile(
    r"((uv|poetry|pdm|pipenv|pixi|pipx|conda|coverage3?) run|uv tool run|uvx|python[\d.]*|bash|sh) "
)
_VALUED = (
    r"-[penwWX]|--(with(-\w+)?|python|extra|(only-|no-)?group|env-file|directory|project|package"
    r"|from|spec|name|environment|source|rcfile|omit|include|data-file|concurrency|resolution)"
)


class Launch(NamedTuple):
    words: list[str]
    launcher: list[str]
    path: str
    """The program as it was written."""

    def values_of(self, option: str) -> list[str]:
        """What the launcher was given for this option."""
        return re.findall(rf"(?:^| ){option}[ =]?(\S+)", " ".join(self.launcher))


def taken_off(given: list[str]) -> Launch:
    words, launcher = list(given), list[str]()
    while found := _LAUNCHER.match(" ".join([posixpath.basename(words[0]), *words[1:]])):
        length = len(found[1].split())
        while length < len(words) and words[length].startswith("-"):
            length += 2 if re.fullmatch(_VALUED, words[length]) else 1
        if length >= len(words):
            break
        launcher, words = launcher + words[:length], words[length:]
    program = re.sub(r"^[\w./{}-]*/", "", words[0])
    return Launch([program, *words[1:]], launcher, words[0])
