"""The variables that the plan and the `env` setting give to a project's checks."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from uv_gate.base import files
from uv_gate.base.errors import NotVerifiedError
from uv_gate.base.store import digest
from uv_gate.project import plan as plan_file
from uv_gate.project import settings
from uv_gate.project.checkout import Project

PROJECT = "{project}"
TEMP = "{tmp}"
_REFERENCE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")
_IN_A_FILE = re.compile(
    r"""(?m)^[ \t]*(?:export )?(\w+)[ \t]*=[ \t]*(?:"(.*)"|'(.*)'|(.*?))(?:[ \t]+#.*)?[ \t]*$"""
)


class Assignment(NamedTuple):
    """A line of a `.env` file."""

    name: str
    value: str
    is_literal: bool
    """A value in single quotes refers to no other variable."""


def of(project: Project, of_a_command: Mapping[str, str] | None = None) -> dict[str, str]:
    """Return the variables of the files, the plan, one command and the setting. The later wins."""
    values = _from_env_files(project)
    for name, value in {**project.plan.env, **(of_a_command or {})}.items():
        if name in project.settings.env:
            continue
        if "$(" in value:
            raise NotVerifiedError(
                f"your commands compute {name} as `{value}`, which the gate does not do. Give "
                f"it a value under `env`, in {plan_file.PATH} or {settings.PATH}."
            )
        values[name] = filled_in(project, value, values)
    return values | dict(project.settings.env)


def _from_env_files(project: Project) -> dict[str, str]:
    for path in project.plan.env_files:
        file = project.folder / path
        # `.env` holds one machine's values. Another file may be what keeps tests from real data.
        if not file.is_file() and file.name != ".env":
            raise NotVerifiedError(
                f"{path} is missing, and the checks take variables from it. Create it, or take it "
                f"out of `env_files` in {plan_file.PATH}."
            )
    values: dict[str, str] = {}
    for path in env_files(project):
        for name, value, is_literal in in_file(project.folder / path):
            values[name] = value if is_literal else filled_in(project, value, values)
    return values


def env_files(project: Project) -> list[str]:
    """Return the files of variables, from the project's folder, in the order of their loading."""
    # `uv run pytest` loads the files in that variable too.
    of_uv = os.environ.get("UV_ENV_FILE", "").split() if project.plan.manager == "uv" else []
    return [*of_uv, *project.plan.optional_env_files, *project.plan.env_files]


def in_file(file: Path) -> list[Assignment]:
    return [
        Assignment(name, double_quoted + single_quoted + bare, is_literal=bool(single_quoted))
        for name, double_quoted, single_quoted, bare in _IN_A_FILE.findall(files.read_text(file))
    ]


def names_referred_to(text: str) -> list[str]:
    """Return the name in each `${NAME}` and `${NAME:-default}`."""
    return [name for name, _default in _REFERENCE.findall(text)]


def filled_in(project: Project, text: str, known: Mapping[str, str] | None = None) -> str:
    """Replace `{project}`, `{tmp}`, `${NAME}` and `${NAME:-default}` with their values."""
    if TEMP in text:
        temp_folder(project).mkdir(parents=True, exist_ok=True)
    text = text.replace(PROJECT, str(project.folder)).replace(TEMP, str(temp_folder(project)))
    values = {**os.environ, **(known or {})}

    def value_of(reference: re.Match[str]) -> str:
        name, default = reference.groups("")
        return values.get(name) or default

    return _REFERENCE.sub(value_of, text)


def temp_folder(project: Project) -> Path:
    return project.checkout.store.folder / "scratch" / f"temp-{digest(str(project.folder))}"


def empty_temp_folder(project: Project) -> None:
    """The folder itself stays, since the tools that run beside the tests may have been given it."""
    for entry in temp_folder(project).glob("*"):
        files.remove_tree(entry)
        with suppress(OSError):
            entry.unlink()  # A file or a link is no tree.
