"""The hooks of pre-commit and prek."""

import itertools
import posixpath
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from uv_gate.base import files
from uv_gate.commands.adopt.reading import launchers
from uv_gate.commands.adopt.reading.tasks import listed, table, text_of, yaml_of
from uv_gate.project import requirements
from uv_gate.project.checkout import Project

_OF_THE_TEMPLATE = "also-in-the-gate"


class Hook(NamedTuple):
    id: str
    file: str
    version: str
    """From its repository's `rev`; empty for a local hook."""
    words: list[str]
    """A local hook's command, or else just its arguments."""
    packages: list[str]
    only: str
    never: list[str]
    is_local: bool


def of(project: Project) -> list[Hook]:
    """From the project's folder, or else from the root."""
    checkout = project.checkout
    for folder, name in itertools.product(
        (project.name, ""), ("prek.toml", ".pre-commit-config.yaml")
    ):
        if text := text_of(checkout, path := posixpath.join(folder, name)):
            is_toml = name.endswith(".toml")
            config = files.parse_toml(path, text.encode()) if is_toml else yaml_of(checkout, path)
            return list(_hooks(path, config, text))
    return []


def _hooks(path: str, config: dict[str, Any], text: str) -> Iterator[Hook]:
    for repository in map(table, listed(config.get("repos"))):
        rev = str(repository.get("rev", ""))
        frozen = re.search(rf"{re.escape(rev)}.*frozen:\s*(\S+)", text) if rev else None
        version = re.fullmatch(r"v?(\d+\.\w+(?:\.\w+)*)", frozen[1] if frozen else rev)
        for hook in map(table, listed(repository.get("hooks"))):
            if hook.get("stages") == ["manual"] or hook.get("alias") == _OF_THE_TEMPLATE:
                continue
            is_local = repository.get("repo") == "local"
            entry: list[str] = []
            with suppress(ValueError):
                entry = launchers.taken_off(shlex.split(str(hook.get("entry", "")))).words
            arguments = [
                w for each in requirements.texts_in(hook.get("args")) for w in _words(each)
            ]
            yield Hook(
                str(hook.get("id")),
                path,
                version[1] if version else "",
                [*entry, *arguments] if is_local else arguments,
                requirements.texts_in(hook.get("additional_dependencies")),
                _pattern(hook.get("files") or config.get("files")),
                list(filter(None, map(_pattern, (config.get("exclude"), hook.get("exclude"))))),
                is_local,
            )


def _words(argument: str) -> list[str]:
    return argument.split(maxsplit=1) if re.match(r"-[\w-]+ ", argument) else [argument]


def _pattern(value: object) -> str:
    """Empty for one that Python cannot read, such as prek's globs."""
    with suppress(re.error):
        return re.compile(value.strip()).pattern if isinstance(value, str) else ""
    return ""
