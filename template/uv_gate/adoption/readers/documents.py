"""The files that the readers look at, and the values in them."""

import posixpath
import re
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from uv_gate.base import files
from uv_gate.base.errors import BrokenConfigError
from uv_gate.shell.syntax import UNKNOWN


class Folder(NamedTuple):
    root: Path
    name: str
    visible: list[str]
    """The checkout's files that git holds or would add."""

    def matching(self, pattern: str) -> list[str]:
        """The files whose path from this folder matches, in any letter case."""
        prefix = re.escape(posixpath.join(self.name, ""))
        return list(filter(re.compile(f"{prefix}(?i:{pattern})").fullmatch, self.visible))

    def path_of(self, name: str) -> str:
        return posixpath.normpath(posixpath.join(self.name, name))

    def text(self, path: str) -> str:
        return files.read_text(self.root / path)

    def document(self, path: str) -> dict[str, Any]:
        """A TOML or YAML file. In YAML every value is a text, as a shell gets it."""
        if path.endswith(".toml"):
            return files.parse_toml(path, files.read(self.root / path))
        try:
            return table(yaml.load(self.text(path), yaml.BaseLoader))
        except (yaml.YAMLError, RecursionError) as error:
            raise BrokenConfigError(f"{path} is not valid YAML: {error}") from None


def table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def listed(value: object) -> list[Any]:
    if isinstance(value, list):
        return value
    return [value] if value else []


def variables_in(value: object) -> dict[str, str]:
    """A value that is a table says how to compute it."""
    return {
        name: str(each) if isinstance(each, str | int) else UNKNOWN
        for name, each in table(value).items()
    }
