"""`run`: a command in the project's environment, as the gate would run it."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from gate.checks import pytest_run
from gate.workspace import building, settings, tools
from gate.workspace.git import Repository
from gate.workspace.projects import Checkout, Project
from gate.workspace.root import HOME


def run(words: list[str]) -> int:
    if not words:
        print("usage: uv run .agents/gate.py run COMMAND ...", file=sys.stderr)
        return 2
    checkout = Checkout(Repository.open(HOME), settings.load(HOME), seconds=None)
    here = Path.cwd().resolve()
    is_inside = here.is_relative_to(HOME)
    project = checkout.owner((here.relative_to(HOME) / "_").as_posix() if is_inside else "")
    for notice in building.prepare_to_run(project):
        print(notice, file=sys.stderr, flush=True)
    command, variables = _as_the_gate_would(project, words)
    # An interactive program handles Ctrl-C itself. A handler, unlike ignoring, is not inherited.
    signal.signal(signal.SIGINT, lambda *_: None)
    if len(words) == 1 and " " in words[0] and not os.path.exists(words[0]):
        return subprocess.call(words[0], shell=True, env=variables)
    program = shutil.which(command[0], path=variables["PATH"])
    if not program:
        print(f"`{words[0]}` is not in the project's environment, or on PATH.", file=sys.stderr)
        return 127
    if sys.platform != "win32":
        os.execve(program, [program, *command[1:]], variables)
    return subprocess.call([program, *command[1:]], env=variables)


def _as_the_gate_would(project: Project, words: list[str]) -> tuple[list[str], dict[str, str]]:
    if words[:3] == ["python", "-m", "pytest"]:
        words = words[2:]
    if words[0] == "pytest":
        command, variables = pytest_run.provide(project)
        return [*command, *words[1:]], variables
    for tool in tools.everything():
        if tuple(words[: 1 + len(tool.verb)]) == (tool.name, *tool.verb):
            command, variables = project.provide(tool)
            rest = words[1 + len(tool.verb) :]
            names_files = any(os.path.exists(word) or word in ("-p", "-m", "-c") for word in rest)
            return [*command, *rest, *([] if names_files else tool.targets(project))], variables
    # Such as a language server, or another subcommand.
    owners = [
        tool for tool in tools.everything() if tool.name in (words[0], words[0].split("-")[0])
    ]
    variables = project.environment.provide(owners[0])[1] if owners else {}
    variables = variables or project.environment.variables()
    return words, pytest_run.with_import_path(project, variables)
