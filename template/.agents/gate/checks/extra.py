"""The project's own commands, from `extra_checks`: green on exit 0."""

import shlex
import shutil

from gate.checks import Finding
from gate.workspace import NotVerifiedError
from gate.workspace.change import Change
from gate.workspace.projects import Project

NAME = "extra"
_NOT_FOUND = (126, 127, 9009)  # As sh and cmd say it.


def run(project: Project, change: Change) -> list[Finding]:
    findings, unstarted = [], []
    for command in project.settings.extra_checks:
        line = command if isinstance(command, str) else shlex.join(command)
        if not isinstance(command, str):
            # Windows looks a program up in our own PATH, not in the one that it is given.
            found = shutil.which(command[0], path=project.environment.variables()["PATH"])
            command = [found or command[0], *command[1:]]
        with project.run(command, **project.keeping_the_lock()) as output:
            if output.code in _NOT_FOUND:
                unstarted.append(f"`{line}` could not start: {output.tail(300)}")
            elif output.code:
                message = f"exit {output.code}\n{output.tail()}"
                findings.append(Finding(NAME, "", 0, line, message, f"Repeat: {line}"))
    if unstarted and not findings:
        remedy = "Install it, or correct `extra_checks` in .agents/gate.toml."
        raise NotVerifiedError("\n".join([*unstarted, remedy]))
    return findings
