"""`run`: a command in the project's environment, as the gate would run it."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from uv_gate import tools
from uv_gate.base import files, stale_caches
from uv_gate.checks import extra
from uv_gate.envs import building
from uv_gate.envs.prepared import PreparedProject
from uv_gate.project.checkout import Checkout
from uv_gate.testrun import launcher, pytest_setup
from uv_gate.tools import install


def run(root: Path, words: list[str]) -> int:
    nth = 1
    if words and (option := re.fullmatch(r"--nth=([1-9]\d*)", words[0])):
        nth, words = int(option[1]), words[1:]
    if not words:
        print("usage: uv run .agents/gate.py run COMMAND ...", file=sys.stderr)
        return 2
    here = Path.cwd().resolve()
    folder = "/".join(here.relative_to(root).parts) if here.is_relative_to(root) else ""
    project, notices = building.prepare_to_run(Checkout.open(root).project_at(folder))
    for notice in notices:
        print(notice, file=sys.stderr, flush=True)
    project.need_packages()
    stale_caches.drop_bytecode(project.checkout.store.bytecode, root)
    command, variables, folder_to_run_in = _as_the_gate_would(project, words, nth)
    os.chdir(folder_to_run_in)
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
    project: PreparedProject, words: list[str], nth: int
) -> tuple[list[str], dict[str, str], Path]:
    """Return the command, its variables and its folder. `nth` picks one of a tool's calls."""
    here = Path.cwd()
    if words[:3] == ["python", "-m", "pytest"]:
        words = words[2:]
    if words[0] == "pytest":
        (command, variables), setup = launcher.provide(project), pytest_setup.of(project)
        options, named = pytest_setup.split(words[1:], here)
        is_moved = setup.folder != project.folder or (setup.places and not named)
        folder = setup.folder if is_moved else here
        places = [files.relative(here / path, folder) for path in named] or setup.places
        return [*command, *options, *places], variables, folder
    checks = {tool: check for check, tool in install.chosen(project).items()}
    for tool in tools.everything():
        if tuple(words[: 1 + len(tool.verb)]) == (tool.name, *tool.verb):
            calls = install.calls(project, checks.get(tool, ""), tool)
            call, rest = calls[min(nth, len(calls)) - 1], words[1 + len(tool.verb) :]
            command, variables = install.command(project, tool, call)
            if any(os.path.exists(word) or word in ("-p", "-m", "-c") for word in rest):
                return [*command, *rest], variables, here
            folder = project.folder / call.folder
            return [*command, *rest, *files.expanded(call.targets, folder)], variables, folder
    # A tool also has other subcommands, and programs such as its language server.
    owners = (
        tool for tool in tools.everything() if tool.name in (words[0], words[0].split("-")[0])
    )
    layers = install.program(project, owner)[1] if (owner := next(owners, None)) else []
    if owner or _is_a_check(project, words):
        return words, launcher.with_import_path(project, project.variables(*layers)), here
    # The plan's variables may name a test database, which a migration must not get.
    variables = project.environment.variables() | dict(project.settings.env)
    variables["PYTHONPYCACHEPREFIX"] = str(project.checkout.store.bytecode)
    return words, launcher.with_import_path(project, variables), here


def _is_a_check(project: PreparedProject, words: list[str]) -> bool:
    """Tell whether this is one of `extra_checks`, or runs the tests with another runner."""
    line, extras = " ".join(words), map(extra.as_line, project.settings.extra_checks)
    is_a_test = re.search(r"-m (unittest|pytest)\b|\b(manage\.py|django|django-admin) test\b", line)
    return bool(is_a_test) or not {line, shlex.join(words)}.isdisjoint(extras)
