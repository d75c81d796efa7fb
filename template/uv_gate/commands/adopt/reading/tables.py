"""Tasks that stand in a table: Hatch's, PDM's, poe's, taskipy's, pixi's, and a Taskfile's."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from typing import Any

from uv_gate.base import files
from uv_gate.commands.adopt.reading.tasks import (
    ROOT,
    Task,
    listed,
    matching,
    table,
    variables_in,
    yaml_of,
)
from uv_gate.project import requirements
from uv_gate.project.checkout import Checkout
from uv_gate.project.plan import FOR_TESTS, folder_name

_HATCH_FOR_TESTS = ("default", "hatch-test", *FOR_TESTS)


def in_manifests(checkout: Checkout, folder: str) -> Iterator[Task]:
    def document(name: str) -> tuple[str, dict[str, Any]]:
        path = posixpath.join(folder, name)
        return path, files.parse_toml(path, files.read(checkout.root / path))

    (path, pyproject), (of_pixi, pixi), (of_hatch, hatch) = map(
        document, ("pyproject.toml", "pixi.toml", "hatch.toml")
    )
    tool = table(pyproject.get("tool"))
    poe = table(tool.get("poe"))
    for runner, file, tasks, shared in (
        (
            "pdm",
            path,
            files.lookup(tool, "pdm", "scripts"),
            files.lookup(tool, "pdm", "scripts", "_"),
        ),
        ("poe", path, poe.get("tasks"), poe),
        ("task", path, files.lookup(tool, "taskipy", "tasks"), None),
        ("pixi", path, _pixi_tasks(table(tool.get("pixi"))), None),
        ("pixi", of_pixi, _pixi_tasks(pixi), None),
    ):
        for name, given in table(tasks).items():
            yield _task(Task(runner, file, name, folder, ()), given, table(shared))
    yield from _hatch(path, folder, table(files.lookup(tool, "hatch", "envs")))
    yield from _hatch(of_hatch, folder, table(hatch.get("envs")))


def taskfile(checkout: Checkout, folder: str) -> Iterator[Task]:
    for path in matching(checkout, folder, r"taskfile\.ya?ml"):
        document = yaml_of(checkout, path)
        for name, given in table(document.get("tasks")).items():
            task = _task(Task("task", path, name, folder, ()), given, document)
            yield task._replace(
                scripts=[re.sub(r"\{\{.*?\}\}", "${UNKNOWN}", x) for x in task.scripts]
            )


def _task(task: Task, given: object, shared: dict[str, Any]) -> Task:
    own = table(given) or {"cmds": given}
    scripts = (
        [shlex.join(own["cmd"])] if isinstance(own.get("cmd"), list) else listed(own.get("cmd"))
    )
    for key in ("cmds", "shell", "composite", "sequence"):
        scripts += [table(each).get("cmd", each) for each in listed(own.get(key))]
    scripts = [re.sub(r"\{args:?(.*?)\}", r"\1", each) for each in scripts if isinstance(each, str)]
    env_files = [
        posixpath.join(task.folder, name)
        for each in (shared, own)
        for key in ("env_file", "envfile", "dotenv")
        for name in requirements.texts_in(each.get(key))
    ]
    needs = (n for key in ("depends-on", "deps") for n in requirements.texts_in(own.get(key)))
    return task._replace(
        folder=folder_name(
            posixpath.join(task.folder, str(own.get("cwd") or own.get("dir") or "."))
        ),
        scripts=scripts,
        variables=variables_in(shared.get("env")) | variables_in(own.get("env")),
        env_files=env_files,
        needs=[*needs, *scripts],
    )


def _pixi_tasks(manifest: dict[str, Any]) -> dict[str, Any]:
    holders = [manifest, *map(table, table(manifest.get("feature")).values())]
    return {name: task for each in holders for name, task in table(each.get("tasks")).items()}


def _hatch(file: str, folder: str, environments: dict[str, Any]) -> Iterator[Task]:
    def filled_in(text: str) -> str:
        text = re.sub(r"\{root(:\w+)?\}", posixpath.join(ROOT, folder).rstrip("/"), text)
        return re.sub(r"\{(?:args|env:\w+):?(.*?)\}", r"\1", text)

    for name, given in environments.items():
        own = table(given)
        if name != "hatch-test" and not own.get("detached"):
            own = table(environments.get(own.get("template", "default"))) | own
        wanted = [*listed(own.get("dependencies")), *listed(own.get("extra-dependencies"))]
        wanted += [f".[{extra}]" for extra in listed(own.get("features"))]
        install = shlex.join(["pip", "install", *requirements.texts_in(wanted)])
        scripts = table(table(given).get("scripts"))
        if name in _HATCH_FOR_TESTS and "pytest" not in str(scripts):
            scripts = scripts | {"hatch-test": "pytest"}
        variables = {
            key: filled_in(value) for key, value in variables_in(own.get("env-vars")).items()
        }
        # One with no scripts still tells what its tools need.
        for script, lines in (scripts or {"": []}).items():
            commands = [
                filled_in(x) for x in requirements.texts_in(lines) if not x.startswith("- ")
            ]
            title = script if name in _HATCH_FOR_TESTS else f"{name}:{script}"
            yield Task("hatch", file, title, folder, [install, *commands], variables)
