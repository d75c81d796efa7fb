"""`.agents/plan.toml`: how each project of an adopted repository is installed and checked."""

import functools
import itertools
import posixpath
import re
import typing
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from uv_gate.base import files, records, tool_names
from uv_gate.base.errors import BrokenConfigError
from uv_gate.base.wording import nearest
from uv_gate.project.command import Command

PATH = ".agents/plan.toml"
VERSION = 1
ADOPT = "Run: uv run .agents/gate.py adopt"
MANAGERS = ("uv", "pip", "poetry", "pdm", "pipenv", "conda", "pixi", "venv")
FOR_TESTS = ("test", "tests", "testing")
PROGRAMS: dict[str, Collection[str]] = {
    "test": ("pytest",),
    "lint": ("ruff",),
    "format": tool_names.FORMATTERS,
    "types": tool_names.TYPE_CHECKERS,
}
"""Each key that holds commands maps to the programs that they may run."""


class ProjectPlan(NamedTuple):
    """docs/reference/plan.md explains each key. The defaults are a rendered project's plan."""

    path: str = ""
    manager: str = "uv"
    python: str = ""
    environment: str = ""
    editable: bool = True
    groups: Sequence[str] = ("dev", *FOR_TESTS)
    extras: Sequence[str] = FOR_TESTS
    requirements: Sequence[str] = ()
    packages: Sequence[str] = ()
    pip_options: Sequence[str] = ()
    test: str = "pytest"
    env: Mapping[str, str] = {}
    env_files: Sequence[str] = ()
    optional_env_files: Sequence[str] = ()
    covers: Sequence[str] = ()
    lint: Sequence[str] = ()
    format: Sequence[str] = ()
    types: Sequence[str] = ()
    tools: Mapping[str, Sequence[str]] = {}
    only: Mapping[str, str] = {}
    never: Mapping[str, Sequence[str]] = {}
    hooks: str = "pre-commit"
    not_run: Sequence[str] = ()

    def commands(self, key: str) -> list[Command]:
        """An empty `test` is no command. It is a question that `adopt` has left open."""
        lines = [self.test] if key == "test" else getattr(self, key, ())
        return [Command.parse(line, PROGRAMS[key]) for line in lines if line]


class Plan(NamedTuple):
    projects: Mapping[str, ProjectPlan] = {}
    sources: Mapping[str, str] = {}
    """Each file that commands came from maps to a fingerprint of its commands at that time."""
    problem: str = ""
    """This says why the plan cannot be followed, if it cannot."""


@functools.lru_cache(maxsize=4)
def parse(text: str) -> Plan:
    try:
        return _read(files.parse_toml(PATH, text.encode()))
    except (BrokenConfigError, ValueError) as error:
        cause = str(error).removesuffix(" Fix the config.")
        cause = cause if cause.startswith(PATH) else f"{PATH}: {cause}."
        return Plan(problem=f"{cause} Correct that, or delete the file and run `adopt` again.")


def _read(document: dict[str, Any]) -> Plan:
    document = {key.lower(): value for key, value in document.items()}
    if (version := document.pop("version", None)) != VERSION:
        raise ValueError(
            f"`version` is {version!r}, and this gate reads {VERSION}. If a newer gate wrote it, "
            "run `copier update`"
        )
    tables = document.pop("project", [])
    sources = document.pop("sources", {})
    if document:
        raise ValueError(f"`{min(document)}` must stand under a [[project]] heading")
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise ValueError("each project needs the heading [[project]], with two pairs of brackets")
    projects = {each.path: each for each in map(_project, tables)}
    if len(projects) < len(tables):
        raise ValueError("two projects have the same `path`")
    return Plan(projects, _value("sources", Mapping[str, str], sources))


def _project(table: dict[str, Any]) -> ProjectPlan:
    kinds = typing.get_type_hints(ProjectPlan)
    values = {}
    for written, value in table.items():
        if (key := written.lower()) not in kinds:
            raise ValueError(f"`{written}` is not a key. Did you mean `{nearest(key, kinds)}`?")
        values[key] = _value(key, kinds[key], value)
    found = ProjectPlan(**values)
    found = found._replace(path=folder_name(found.path), manager=found.manager.lower())
    for key, choices in (("manager", MANAGERS), ("hooks", tool_names.HOOK_RUNNERS)):
        if getattr(found, key) not in choices:
            raise ValueError(f"`{key}` must be one of {', '.join(choices)}")
    for key in PROGRAMS:
        try:
            if len({command.program for command in found.commands(key)}) > 1:
                raise ValueError("names two tools")
        except ValueError as error:
            remedy = "Other commands belong in `extra_checks`, in .agents/gate.toml"
            raise ValueError(f"`{key}` cannot be run ({error}). {remedy}") from None
    for pattern in (*found.only.values(), *itertools.chain(*found.never.values())):
        try:
            re.compile(pattern)
        except re.error as error:
            raise ValueError(f"{pattern!r} is no regular expression ({error})") from None
    return found


def folder_name(path: str) -> str:
    """Spell a folder as projects are named: from the root, and empty for the root itself."""
    tidy = posixpath.normpath(path.replace("\\", "/"))
    return "" if tidy == "." else tidy


def _value(key: str, kind: Any, value: Any) -> Any:
    if kind == Sequence[str] and isinstance(value, str):
        value = [value]
    if key == "env" and isinstance(value, dict):
        value = {name: str(each) if type(each) is int else each for name, each in value.items()}
    try:
        return records.from_json(kind, value)
    except ValueError:
        raise ValueError(f"`{key}` is {value!r}, and must be {_FORMS[kind]}") from None


_FORMS: dict[object, str] = {
    str: "a quoted text",
    bool: "true or false",
    Sequence[str]: 'a list of quoted texts, such as ["one", "two"]',
    Mapping[str, str]: 'a table of quoted texts, such as { NAME = "value" }',
    Mapping[str, Sequence[str]]: 'a table of lists, such as { mypy = ["one"] }',
}
