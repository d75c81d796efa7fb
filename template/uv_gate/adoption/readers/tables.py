"""Tasks that stand in a table: a Taskfile's, and those of PDM, poe, taskipy and pixi."""

import re
from collections.abc import Iterator
from typing import Any

from uv_gate.adoption.readers.documents import Folder, as_list, variables_in
from uv_gate.adoption.tasks import Task
from uv_gate.base import files
from uv_gate.base.documents import as_table
from uv_gate.project.requirements import texts_in
from uv_gate.shell.syntax import UNKNOWN

_COMMANDS = ("cmd", "cmds", "shell", "composite", "sequence")
_NEEDS = ("deps", "depends-on")
_ENV_FILES = ("env_file", "envfile", "dotenv")
_FOLLOWED = {*_COMMANDS, *_NEEDS, *_ENV_FILES, "env", "desc", "description", "help", "silent"}
_THE_USERS_ARGUMENTS = re.compile(r"\{args:?(?P<default>.*?)\}|\{\{\s*\.CLI_ARGS\s*\}\}")
_PLACEHOLDER = re.compile(r"\{\{.*?\}\}|(?<!\$)\{\w+\}")


def of_a_taskfile(folder: Folder) -> Iterator[Task]:
    for path in folder.matching(r"taskfile\.ya?ml"):
        document = folder.document(path)
        yield from _tasks(folder, "task", path, document.get("tasks"), shared=document)


def of_manifests(folder: Folder) -> Iterator[Task]:
    for path in folder.matching(r"pyproject\.toml"):
        tool = folder.document(path).get("tool")
        pdm = files.lookup(tool, "pdm", "scripts")
        poe = files.lookup(tool, "poe")
        yield from _tasks(folder, "pdm", path, pdm, shared=files.lookup(pdm, "_"))
        yield from _tasks(folder, "poe", path, files.lookup(poe, "tasks"), shared=poe)
        yield from _tasks(folder, "task", path, files.lookup(tool, "taskipy", "tasks"))
        yield from _tasks(folder, "pixi", path, files.lookup(tool, "pixi", "tasks"))
    for path in folder.matching(r"pixi\.toml"):
        yield from _tasks(folder, "pixi", path, folder.document(path).get("tasks"))


def _tasks(
    folder: Folder, runner: str, path: str, by_name: object, *, shared: object = None
) -> Iterator[Task]:
    """`shared` is the table that holds the variables of all the tasks."""
    common = as_table(shared)
    for name, written in as_table(by_name).items():
        own = as_table(written) or {"cmds": written}
        commands = _entries(own, _COMMANDS)
        needs = _entries(own, _NEEDS)
        env_files = _entries(common, _ENV_FILES) + _entries(own, _ENV_FILES)
        variables = variables_in(common.get("env")) | variables_in(own.get("env"))
        scripts = list(map(_filled_in, texts_in(commands)))
        is_followed = (
            own.keys() <= _FOLLOWED
            and all(isinstance(entry, str) for entry in (*commands, *needs, *env_files))
            and not isinstance(own.get("cmd"), list)  # Such a list holds the words of one command.
        )
        yield Task(
            runner,
            path,
            name,
            folder.name,
            scripts=scripts,
            variables={key: _filled_in(value) for key, value in variables.items()},
            env_files=[folder.path_of(_filled_in(file)) for file in texts_in(env_files)],
            # An entry of a sequence may be the name of another task.
            needs=[*texts_in(needs), *scripts],
            doubt="" if is_followed else "the task has a form that `adopt` does not read",
        )


def _entries(table: dict[str, Any], keys: tuple[str, ...]) -> list[Any]:
    return [entry for key in keys for entry in as_list(table.get(key))]


def _filled_in(text: str) -> str:
    return _PLACEHOLDER.sub(UNKNOWN, _THE_USERS_ARGUMENTS.sub(r"\g<default>", text))
