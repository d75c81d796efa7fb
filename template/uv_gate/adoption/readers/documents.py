"""The files that the readers look at, and the values in them."""

import posixpath
import re
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from uv_gate.base import files
from uv_gate.base.documents import as_table
from uv_gate.base.errors import BrokenConfigError
from uv_gate.shell.syntax import UNKNOWN

_CONTINUATION = re.compile(r"\\\n\s*")
_AFTER_A_SHORT_OPTION = re.compile(r"(?<=^-\w) +")


class Folder(NamedTuple):
    root: Path
    name: str
    visible: list[str]
    """These are the checkout's files that git holds or would add."""

    def matching(self, pattern: str) -> list[str]:
        """Return the files whose path from this folder matches the regex, in any letter case."""
        prefix = re.escape(posixpath.join(self.name, ""))
        return list(filter(re.compile(f"{prefix}(?i:{pattern})").fullmatch, self.visible))

    def path_of(self, name: str) -> str:
        return posixpath.normpath(posixpath.join(self.name, name))

    def text(self, path: str) -> str:
        return files.read_text(self.root / path)

    def document(self, path: str) -> dict[str, Any]:
        """Parse a TOML or YAML file. In YAML every value is a string, as a shell gets it."""
        if path.endswith(".toml"):
            return files.parse_toml(path, files.read(self.root / path))
        try:
            return as_table(yaml.load(self.text(path), yaml.BaseLoader))
        except (yaml.YAMLError, RecursionError) as error:
            raise BrokenConfigError(f"{path} is not valid YAML: {error}") from None


def as_list(value: object) -> list[Any]:
    if isinstance(value, list):
        return value
    return [value] if value else []


def variables_in(value: object) -> dict[str, str]:
    """A value that is a table says how to compute it, so it is UNKNOWN."""
    return {
        name: str(each) if isinstance(each, str | int) else UNKNOWN
        for name, each in as_table(value).items()
    }


def with_lines_joined(text: str) -> str:
    """Join each line that ends in a backslash to the next."""
    return _CONTINUATION.sub(" ", text)


def as_words(arguments: list[str]) -> list[str]:
    """People write a short option and its value as one argument, such as `-r base.txt`."""
    return [word for argument in arguments for word in _AFTER_A_SHORT_OPTION.split(argument)]
