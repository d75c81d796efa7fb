"""A task is a target, a recipe, a script or a job. A step is one command that it comes to run."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import yaml

from uv_gate.base import files
from uv_gate.base.errors import BrokenConfigError
from uv_gate.project.checkout import Checkout

ROOT = "{root}"
"""Stands for the checkout's root in a word or a value."""


class Task(NamedTuple):
    runner: str
    """The program that starts it, such as `make`. Empty for a job of the CI."""
    file: str
    name: str
    folder: str
    scripts: Sequence[str]
    """Each runs in a shell of its own."""
    variables: Mapping[str, str] = {}
    env_files: Sequence[str] = ()
    needs: Sequence[str] = ()
    """The tasks in the same file that run first."""
    has_outside_help: bool = False
    """It gets services or secrets."""

    @property
    def origin(self) -> str:
        noun = {"make": "target", "just": "recipe", "tox": "environment", "nox": "session"}
        if self.runner == "sh":
            return self.file
        return f"{self.file}, {noun.get(self.runner, 'task') if self.runner else 'job'} {self.name}"


class Step(NamedTuple):
    words: list[str]
    """From the program on, without such as `uv run` or `python -m`."""
    launcher: list[str]
    """What was taken off."""
    folder: str
    variables: Mapping[str, str]
    env_files: Sequence[str]
    """From the root."""
    task: Task
    """The one that was started."""
    written_in: Task

    @property
    def program(self) -> str:
        return self.words[0]


def text_of(checkout: Checkout, path: str) -> str:
    return files.read_text(checkout.root / path)


def matching(checkout: Checkout, folder: str, pattern: str) -> list[str]:
    """The files whose path from the folder matches, in any letter case."""
    prefix = re.escape(f"{folder}/") if folder else ""
    return sorted(filter(re.compile(f"{prefix}(?i:{pattern})").fullmatch, checkout.tree.files))


def yaml_of(checkout: Checkout, path: str) -> dict[str, Any]:
    """Every value is a text, as a shell gets it."""
    try:
        return table(yaml.load(text_of(checkout, path), yaml.BaseLoader))
    except yaml.YAMLError as error:
        said = " ".join(str(error).split())
        raise BrokenConfigError(f"{path} is not valid YAML: {said}. Fix the file.") from None


def table(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        return {}
    merged = value.get("<<", [])
    inherited = (table(each) for each in (merged if isinstance(merged, list) else [merged]))
    return {k: v for each in (*inherited, value) for k, v in each.items() if k != "<<"}


def listed(value: object) -> list[Any]:
    if isinstance(value, list):
        return value
    return [value] if value else []


def variables_in(value: object) -> dict[str, str]:
    return {name: str(each) for name, each in table(value).items() if type(each) in (str, int)}
