"""The project's own commands, from `extra_checks`: green on exit 0."""

import json
import os
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from functools import partial

from uv_gate.base import paths
from uv_gate.base.errors import NotVerifiedError
from uv_gate.base.finding import Finding, Severity
from uv_gate.base.slots import Slot
from uv_gate.envs import command_line
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change
from uv_gate.project.checkout import Checkout
from uv_gate.project.settings import ExtraCheck

NAME = "extra"
_NOT_FOUND = (126, 127, 9009)  # As sh and a batch file say it.
_OF_CMD = ("call", "cd", "dir", "echo", "exit", "for", "if", "pushd", "set", "type")
# As unittest's runners and pytest name a failing test, and say why it failed.
_FAILED_TEST = r"(?ms)^(?:FAIL|ERROR): (\w+ \([\w.]+\)).*?^-{20,}\n(.*?)(?=^[=-]{20,})"
_FAILED_IN_PYTEST = r"(?m)^(?:FAILED|ERROR) (\S+::\S+)(.*)"
_TELLING = re.compile(r"fail|error|assert", re.IGNORECASE)
_FAILING = Slot("runs/failing-extra", list[str])


def run(project: PreparedProject, change: Change) -> list[Finding]:
    project.need_packages()
    found = [(as_line(each), list(_run(project, each))) for each in due(project.checkout, change)]
    _FAILING.write(project.checkout.store, [line for line, findings in found if findings])
    return [finding for _, findings in found for finding in findings]


def due(checkout: Checkout, change: Change) -> list[ExtraCheck]:
    """Outside a turn that is all of them. One that failed stays due until it passes."""
    is_all = change.since is None or change.before is change.after
    failing = _FAILING.read(checkout.store) or ()
    return [
        each
        for each in checkout.settings.extra_checks
        if is_all
        or not each.paths
        or as_line(each) in failing
        or any(paths.matches(path, each.paths) for path in change.paths)
    ]


def as_line(check: ExtraCheck) -> str:
    return check.run if isinstance(check.run, str) else shlex.join(check.run)


def as_setting(checks: Sequence[ExtraCheck]) -> str:
    """The line of gate.toml."""
    quoted = partial(json.dumps, ensure_ascii=False)
    entries = (
        f"{{ run = {quoted(run)}, paths = {quoted(places)} }}" if places else quoted(run)
        for run, places in checks
    )
    return f"extra_checks = [{', '.join(entries)}]"


def _is_unknown_to_cmd(project: PreparedProject, check: ExtraCheck) -> bool:
    """It exits with 1 for that too, and says so in the user's language."""
    first = re.match(r"\s*([\w.\\/-]+)(\s|$)", check.run) if isinstance(check.run, str) else None
    if os.name != "nt" or not first or first[1].lower() in _OF_CMD:
        return False
    is_here = shutil.which(str(project.folder / first[1])) or (project.folder / first[1]).exists()
    return not is_here and not shutil.which(first[1], path=project.variables()["PATH"])


def _run(project: PreparedProject, check: ExtraCheck) -> Iterator[Finding]:
    command, line = check.run, as_line(check)
    # `run` gives a lone argument to the shell.
    words = [line] if isinstance(command, str) and re.search(r"[^\w ./=:,-]|^\w+=", line) else []
    pasted = command_line.from_the_root(
        project, *command_line.launcher(project, is_plain=False), *words or shlex.split(line)
    )
    whole = Finding(NAME, "", 0, line, "", f"Repeat: {pasted}")
    if not isinstance(command, str):
        # Windows looks a program up in our own PATH, not in the one that it is given.
        found = shutil.which(command[0], path=project.environment.variables()["PATH"])
        command = [found or command[0], *command[1:]]
    base = project.checkout.base or project.checkout.repository.head()
    try:
        with project.run(command, UV_GATE_BASE=base, **project.keeping_the_lock()) as output:
            said = output.tail(200_000).replace("\r\n", "\n")
    except NotVerifiedError as error:
        yield whole._replace(message=f"{error} (`{line}`)", remedy="", severity=Severity.UNVERIFIED)
        return
    if output.code in _NOT_FOUND or (output.code == 1 and _is_unknown_to_cmd(project, check)):
        remedy = "Install it, or correct `extra_checks` in .agents/gate.toml."
        yield Finding(
            NAME,
            "",
            0,
            line,
            f"`{line}` could not start: {said[-300:]}",
            remedy,
            Severity.UNVERIFIED,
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
