"""Take off what only starts a program, such as `uv run` or `python -m`."""

import posixpath
import re
from typing import NamedTuple

_RUN = r"(uv|poetry|pdm|pipenv|pixi|hatch|conda|mamba|micromamba|pipx|coverage3?|dotenv|rye) run"
_VALUED = (
    r"-[penfwWXC]|--(with(-\w+)?|python|extra|(only-|no-)?group|env-file|directory|project|package"
    r"|from|spec|name|prefix|environment|source|rcfile|omit|include|data-file|context|concurrency"
    r"|file|resolution)"
)


class Launch(NamedTuple):
    words: list[str]
    launcher: list[str]
    path: str
    """The program as it was written."""
    folder: str
    env_files: list[str]
    variables: dict[str, str]


def taken_off(given: list[str]) -> Launch:
    words, launcher = list(given), list[str]()
    while words and (length := _length_of_a_launcher(words)):
        launcher, words = launcher + words[:length], words[length:]
        while words and words[0].startswith("-"):
            length = 2 if re.fullmatch(_VALUED, words[0]) else 1
            launcher, words = launcher + words[:length], words[length:]
    path = words[0] if words else ""
    words = [_program(path), *words[1:]] if words else []
    # make and docker take variables among their arguments.
    assigned = [
        w for w in (*launcher, *(words if words[:1] == ["make"] else ())) if re.match(r"\w+=", w)
    ]
    flags = " ".join([*launcher, *(words if words[:1] == ["make"] else ())])
    return Launch(
        words,
        launcher,
        path,
        "".join(re.findall(r"(?:--directory[ =]| -C ?)(\S+)", flags)[:1]),
        re.findall(r"(?:--env-file[ =]|dotenv -f )(\S+)", flags),
        dict(word.split("=", 1) for word in assigned),
    )


def task_names(launch: Launch) -> tuple[str, list[str]]:
    """The runner and the tasks that the command may start."""
    if launch.words[:1] in (["make"], ["just"], ["task"], ["poe"]):
        return launch.words[0], launch.words[1:]
    runners = [word for word in launch.launcher if word in ("pdm", "pixi", "hatch")]
    return "".join(runners[:1]), [word.rpartition(":")[2] for word in launch.words[:1] if runners]


def _length_of_a_launcher(words: list[str]) -> int:
    first = _program(words[0])
    start = " ".join([first, *words[1:3]])
    if first in ("docker", "docker-compose") and "pytest" in words:
        return words.index("pytest")
    if re.match(r"uv tool run\b", start):
        return 3
    if re.match(rf"{_RUN}\b|timeout ", start):
        return 2
    if first == "dotenv" and "run" in words:
        return words.index("run") + 1
    is_a_starter = re.fullmatch(r"python[\d.]*|py|uvx|xvfb-run|bash|sh", first)
    return 1 if is_a_starter and len(words) > 1 else 0


def _program(path: str) -> str:
    """Of `venv/bin/pytest`, `${PREFIX}pytest`, or an unset `${PYTEST}`."""
    name = posixpath.basename(path).removesuffix(".exe")
    return re.sub(r"^\$\{(\w+)\}(.*)", lambda found: found[2] or found[1].lower(), name)
