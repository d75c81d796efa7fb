"""Tasks that stand in a table: a Taskfile's, and those of PDM, poe, taskipy and pixi."""

import re
from collections.abc import Iterator
from typing import Any

from uv_gate.adoption.readers.documents import Folder, listed, table, variables_in
from uv_gate.adoption.tasks import Task
from uv_gate.base import files
from uv_gate.project.requirements import texts_in
from uv_gate.shell.syntax import UNKNOWN

_COMMANDS = ("cmd", "cmds", "shell", "composite", "sequence")
_NEEDS = ("deps", "depends-on")
_ENV_FILES = ("env_file", "envfile", "dotenv")
_FOLLOWED = {*_COMMANDS, *_NEEDS, *_ENV_FILES, "env", "desc", "description", "help", "silent"}


def of_a_taskfile(folder: Folder) -> Iterator[Task]:
    for path in folder.matching(r"taskfile\.ya?ml"):
        document = folder.document(path)
        yield from _tasks(folder, "task", path, document.get("tasks"), document)


def of_manifests(folder: Folder) -> Iterator[Task]:
    for path in folder.matching(r"pyproject\.toml"):
        tool = folder.document(path).get("tool")
        scripts, poe = files.lookup(tool, "pdm", "scripts"), files.lookup(tool, "poe")
        yield from _tasks(folder, "pdm", path, scripts, files.lookup(scripts, "_"))
        yield from _tasks(folder, "poe", path, files.lookup(poe, "tasks"), poe)
        yield from _tasks(folder, "task", path, files.lookup(tool, "taskipy", "tasks"), {})
        yield from _tasks(folder, "pixi", path, files.lookup(tool, "pixi", "tasks"), {})
    for path in folder.matching(r"pixi\.toml"):
        yield from _tasks(folder, "pixi", path, folder.document(path).get("tasks"), {})


def _tasks(folder: Folder, runner: str, path: str, given: object, shared: Any) -> Iterator[Task]:
    """`shared` is the table that holds the variables of all of them."""
    for name, written in table(given).items():
        own = table(written) or {"cmds": written}
        commands = [each for key in _COMMANDS for each in listed(own.get(key))]
        scripts = list(map(_filled_in, texts_in(commands)))
        holders = (table(shared), own)
        variables = {k: v for each in holders for k, v in variables_in(each.get("env")).items()}
        env_files = [
            file for each in holders for key in _ENV_FILES for file in listed(each.get(key))
        ]
        needs = [each for key in _NEEDS for each in listed(own.get(key))]
        parts = [*commands, *needs, *env_files]
        is_plain = own.keys() <= _FOLLOWED and parts == texts_in(parts)
        is_plain &= not isinstance(own.get("cmd"), list)
        yield Task(
            runner,
            path,
            name,
            folder.name,
            scripts,
            {key: _filled_in(value) for key, value in variables.items()},
            [folder.path_of(_filled_in(file)) for file in texts_in(env_files)],
            # An entry of a sequence may be the name of another task.
            [*texts_in(needs), *scripts],
            "" if is_plain else "the task has a form that `adopt` does not read",
        )


def _filled_in(text: str) -> str:
    text = re.sub(r"\{args:?(.*?)\}|\{\{\s*\.CLI_ARGS\s*\}\}", r"\1", text)
    return re.sub(r"\{\{.*?\}\}|(?<!\$)\{\w+\}", UNKNOWN, text)
