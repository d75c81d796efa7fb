"""The project's own commands, from `extra_checks`: green on exit 0."""

import re
import shlex
import shutil
from collections.abc import Iterator, Sequence

from uv_gate.base.errors import NotVerifiedError
from uv_gate.base.finding import Finding, Weight
from uv_gate.envs import spelling
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change

NAME = "extra"
_NOT_FOUND = (126, 127, 9009)  # As sh and cmd say it.
# As unittest's runners and pytest name a failing test, and say why it failed.
_FAILED_TEST = r"(?ms)^(?:FAIL|ERROR): (\w+ \([\w.]+\)).*?^-{20,}\n(.*?)(?=^[=-]{20,})"
_FAILED_IN_PYTEST = r"(?m)^(?:FAILED|ERROR) (\S+::\S+)(.*)"
_TELLING = re.compile(r"fail|error|assert", re.IGNORECASE)


def run(project: PreparedProject, change: Change) -> list[Finding]:
    project.need_packages()
    return [found for command in project.settings.extra_checks for found in _run(project, command)]


def as_line(command: str | Sequence[str]) -> str:
    return command if isinstance(command, str) else shlex.join(command)


def _run(project: PreparedProject, command: str | Sequence[str]) -> Iterator[Finding]:
    line = as_line(command)
    # `run` gives a lone argument to the shell.
    words = [line] if isinstance(command, str) and re.search(r"[^\w ./=:,-]|^\w+=", line) else []
    pasted = spelling.from_the_root(
        project, *spelling.launcher(project, is_plain=False), *words or shlex.split(line)
    )
    whole = Finding(NAME, "", 0, line, "", f"Repeat: {pasted}")
    if not isinstance(command, str):
        # Windows looks a program up in our own PATH, not in the one that it is given.
        found = shutil.which(command[0], path=project.environment.variables()["PATH"])
        command = [found or command[0], *command[1:]]
    try:
        with project.run(command, **project.keeping_the_lock()) as output:
            said = output.tail(200_000).replace("\r\n", "\n")
    except NotVerifiedError as error:
        yield whole._replace(message=f"{error} (`{line}`)", remedy="", weight=Weight.UNVERIFIED)
        return
    if output.code in _NOT_FOUND:
        remedy = "Install it, or correct `extra_checks` in .agents/gate.toml."
        yield Finding(
            NAME, "", 0, line, f"`{line}` could not start: {said[-300:]}", remedy, Weight.UNVERIFIED
        )
    elif output.code:
        # One finding for each test, so that one old failure as debt does not cover the others.
        tests = re.findall(_FAILED_TEST, said) + re.findall(_FAILED_IN_PYTEST, said)
        for name, why in tests:
            message = "\n".join(why.strip(" -\n").splitlines()[-4:]) or "failed"
            yield whole._replace(rule=f"{line}: {name}", message=message)
        if not tests:
            *earlier, a, b, c = ["", "", "", *filter(str.strip, said.splitlines())]
            telling = list(filter(_TELLING.search, earlier))[-4:] or earlier[-4:]
            yield whole._replace(message="\n".join([f"exit {output.code}:", *telling, a, b, c]))
