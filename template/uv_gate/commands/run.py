"""`run`: a command in the project's environment, as the gate would run it."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from uv_gate import tools
from uv_gate.envs.prepared import PreparedProject
from uv_gate.project.checkout import Checkout
from uv_gate.suite import pytest_run
from uv_gate.tools import building, providing


def run(root: Path, words: list[str]) -> int:
    if not words:
        print("usage: uv run .agents/gate.py run COMMAND ...", file=sys.stderr)
        return 2
    here = Path.cwd().resolve()
    folder = "/".join(here.relative_to(root).parts) if here.is_relative_to(root) else ""
    project, notices = building.prepare_to_run(Checkout.open(root).project_at(folder))
    for notice in notices:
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


def _as_the_gate_would(
    project: PreparedProject, words: list[str]
) -> tuple[list[str], dict[str, str]]:
    if words[:3] == ["python", "-m", "pytest"]:
        words = words[2:]
    if words[0] == "pytest":
        command, variables = pytest_run.provide(project)
        return [*command, *words[1:]], variables
    for tool in tools.everything():
        if tuple(words[: 1 + len(tool.verb)]) == (tool.name, *tool.verb):
            command, variables = providing.command(project, tool)
            rest = words[1 + len(tool.verb) :]
            names_files = any(os.path.exists(word) or word in ("-p", "-m", "-c") for word in rest)
            return [*command, *rest, *([] if names_files else tool.targets(project))], variables
    # Such as a language server, or another subcommand.
    owners = [
        tool for tool in tools.everything() if tool.name in (words[0], words[0].split("-")[0])
    ]
    variables = providing.program(project, owners[0])[1] if owners else {}
    variables = variables or project.environment.variables()
    return words, pytest_run.with_import_path(project, variables)
