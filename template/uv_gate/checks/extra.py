"""The project's own commands, from `extra_checks`: green on exit 0."""

import os
import re
import shlex
import shutil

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
_NOT_FOUND = (126, 127, 9009)  # sh and batch files exit with these when a program cannot start.
_BUILT_INTO_CMD = ("call", "cd", "dir", "echo", "exit", "for", "if", "pushd", "set", "type")
# The first is how unittest's runners name a failing test and say why, the second how pytest does.
_FAILED_IN_UNITTEST = r"(?ms)^(?:FAIL|ERROR): (\w+ \([\w.]+\)).*?^-{20,}\n(.*?)(?=^[=-]{20,})"
_FAILED_IN_PYTEST = r"(?m)^(?:FAILED|ERROR) (\S+::\S+)(.*)"
_SIGNS_OF_TROUBLE = ("fail", "error", "assert")
_NEEDS_A_SHELL = r"[^\w ./=:,-]|^\w+="
_FAILING = Slot("runs/failing-extra", list[str])


def run(project: PreparedProject, change: Change) -> list[Finding]:
    project.need_packages()
    results = [(as_line(check), _run(project, check)) for check in due(project.checkout, change)]
    _FAILING.write(project.checkout.store, [line for line, findings in results if findings])
    return [finding for _, findings in results for finding in findings]


def due(checkout: Checkout, change: Change) -> list[ExtraCheck]:
    """Return the checks to run: outside a turn all. One that failed stays due until it passes."""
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


def _run(project: PreparedProject, check: ExtraCheck) -> list[Finding]:
    command = check.run
    line = as_line(check)
    if not isinstance(command, str):
        # Windows looks a program up in our own PATH, not in the one that it is given.
        program, *arguments = command
        found = shutil.which(program, path=project.environment.variables()["PATH"])
        command = [found or program, *arguments]
    base = project.checkout.base or project.checkout.repository.head()
    try:
        with project.run(command, UV_GATE_BASE=base, **project.keeping_the_lock()) as output:
            text = output.tail(200_000).replace("\r\n", "\n")
    except NotVerifiedError as error:
        return [Finding(NAME, "", 0, line, f"{error} (`{line}`)", "", Severity.UNVERIFIED)]
    if not output.code:
        return []
    if output.code in _NOT_FOUND or (output.code == 1 and _is_unknown_to_cmd(project, check)):
        message = f"`{line}` could not start: {text[-300:]}"
        remedy = "Install it, or correct `extra_checks` in .agents/gate.toml."
        return [Finding(NAME, "", 0, line, message, remedy, Severity.UNVERIFIED)]
    remedy = f"Repeat: {_line_to_repeat(project, check)}"
    # Each failed test is a finding of its own, so that an old failure as debt covers no other.
    tests = re.findall(_FAILED_IN_UNITTEST, text) + re.findall(_FAILED_IN_PYTEST, text)
    if tests:
        return [
            Finding(NAME, "", 0, f"{line}: {name}", _last_lines(why) or "failed", remedy)
            for name, why in tests
        ]
    return [Finding(NAME, "", 0, line, f"exit {output.code}:\n{_excerpt(text)}", remedy)]


def _is_unknown_to_cmd(project: PreparedProject, check: ExtraCheck) -> bool:
    """Windows' cmd exits with 1 for an unknown program too, and says so in the user's language."""
    if os.name != "nt" or not isinstance(check.run, str):
        return False
    first_word = re.match(r"\s*([\w.\\/-]+)(\s|$)", check.run)
    if not first_word or first_word[1].lower() in _BUILT_INTO_CMD:
        return False
    program = first_word[1]
    is_here = shutil.which(str(project.folder / program)) or (project.folder / program).exists()
    return not is_here and not shutil.which(program, path=project.variables()["PATH"])


def _line_to_repeat(project: PreparedProject, check: ExtraCheck) -> str:
    line = as_line(check)
    # The gate's `run` command gives a lone argument to the shell.
    needs_a_shell = isinstance(check.run, str) and re.search(_NEEDS_A_SHELL, line)
    words = [line] if needs_a_shell else shlex.split(line)
    launcher = command_line.launcher(project, is_plain=False)
    return command_line.from_the_root(project, *launcher, *words)


def _last_lines(text: str) -> str:
    return "\n".join(text.strip(" -\n").splitlines()[-4:])


def _excerpt(text: str) -> str:
    """Return the output's last three lines, after four earlier ones that best tell what failed."""
    lines = list(filter(str.strip, text.splitlines()))
    earlier = lines[:-3]
    telling = [line for line in earlier if any(sign in line.lower() for sign in _SIGNS_OF_TROUBLE)]
    return "\n".join((telling or earlier)[-4:] + lines[-3:])
