"""Justfiles. They are read here, since `just --dry-run` leaves out the exported variables."""

import re
from collections.abc import Iterator

from uv_gate.adoption.readers.documents import Folder
from uv_gate.adoption.tasks import Task
from uv_gate.shell.syntax import UNKNOWN

_RECIPE = re.compile(
    r"(?m)^@?([\w-]+)((?:[^:\n\"']|\"[^\"\n]*\"|'[^'\n]*')*):(?!=)(.*)((?:\n(?:[ \t]+.*)?)*)$"
)
_PARAMETER = re.compile(r"""(\$?)([\w-]+)(?:=("[^"]*"|'[^']*'|\S+))?""")
_NOT_FOLLOWED = re.compile(
    r"(?m)^(import|mod|set (export|working-directory|dotenv-(filename|path))|\[(env|working))\b.*"
)


def tasks(folder: Folder) -> Iterator[Task]:
    for path in folder.matching(r"\.?justfile"):
        text = re.sub(r"\\\n\s*", " ", folder.text(path))
        assigned = re.findall(r"(?m)^(export )?([\w-]+)\s*:=\s*(.*)", text)
        loads = re.search(r"(?m)^set dotenv-load(?!\s*:=\s*false)", text)
        for name, parameters, needs, body in _RECIPE.findall(text):
            unread = _NOT_FOLLOWED.search(text) or re.search(r"^[^#(]*\(.*\)", needs)
            given = [*assigned, *_PARAMETER.findall(parameters)]
            values = {each: _value(value) for _, each, value in given}
            lines = [_filled_in(line, values) for line in re.findall(r"(?m)^\s+@?(.+)", body)]
            yield Task(
                "just",
                path,
                name,
                folder.name,
                ["\n".join(lines)] if body.lstrip().startswith("#!") else lines,
                {each: values[each] for is_exported, each, _ in given if is_exported},
                [folder.path_of(".env")] if loads else [],
                re.findall(r"[\w-]+", needs.partition("#")[0]),
                f"it has `{unread[0]}`" if unread else "",
            )


def _value(text: str) -> str:
    """Anything but a quoted text is computed. A parameter with no default is empty."""
    plain = re.fullmatch(r"""(?:"([^"]*)"|'([^']*)')?\s*(?:#.*)?""", text)
    return "".join(plain.groups("")) if plain else UNKNOWN


def _filled_in(line: str, values: dict[str, str]) -> str:
    return re.sub(r"\{\{\s*(.*?)\s*\}\}", lambda found: values.get(found[1], UNKNOWN), line)
