"""Justfiles. They are read here, since `just --dry-run` leaves out the exported variables."""

import re
from collections.abc import Iterator

from uv_gate.adoption.readers.documents import Folder, with_lines_joined
from uv_gate.adoption.tasks import Task
from uv_gate.shell.syntax import UNKNOWN

_RECIPE = re.compile(
    r"""(?mx) ^@?(?P<name>[\w-]+)
    (?P<parameters>(?:[^:\n"']|"[^"\n]*"|'[^'\n]*')*) :(?!=) (?P<dependencies>.*)
    (?P<body>(?:\n(?:[ \t]+.*)?)*)$"""
)
_ASSIGNMENT = re.compile(r"(?m)^(export )?([\w-]+)\s*:=\s*(.*)")
_PARAMETER = re.compile(r"""(\$?)([\w-]+)(?:=("[^"]*"|'[^']*'|\S+))?""")
"""Like an assignment, it has a sign that exports it, a name and a value."""
_QUOTED_OR_NOTHING = re.compile(r"""(?:"([^"]*)"|'([^']*)')?\s*(?:#.*)?""")
_INTERPOLATION = re.compile(r"\{\{\s*(.*?)\s*\}\}")
_NOT_FOLLOWED = (
    *("import ", "import?", "mod ", "mod?", "[env", "[working"),
    *("set export", "set working-directory", "set dotenv-filename", "set dotenv-path"),
)


def tasks(folder: Folder) -> Iterator[Task]:
    for path in folder.matching(r"\.?justfile"):
        text = with_lines_joined(folder.text(path))
        top_lines = [line.partition("#")[0].rstrip() for line in text.splitlines()]
        task = Task("just", path, "", folder.name)
        if any(line.startswith("set dotenv-load") and "false" not in line for line in top_lines):
            task = task._replace(env_files=[folder.path_of(".env")])
        if unread := [line for line in top_lines if line.startswith(_NOT_FOLLOWED)]:
            task = task._replace(doubt=f"it has `{unread[0]}`")
        for recipe in _RECIPE.finditer(text):
            yield _recipe(task, recipe, _ASSIGNMENT.findall(text))


def _recipe(task: Task, recipe: re.Match[str], assignments: list[tuple[str, str, str]]) -> Task:
    given = [*assignments, *_PARAMETER.findall(recipe["parameters"])]
    values = {name: _value(text) for _, name, text in given}
    body = _INTERPOLATION.sub(lambda found: values.get(found[1], UNKNOWN), recipe["body"]).strip()
    lines = [line.strip().removeprefix("@") for line in body.splitlines()]
    dependencies = recipe["dependencies"].partition("#")[0]
    if "(" in dependencies:
        task = task._replace(doubt="it passes arguments to another recipe")
    return task._replace(
        name=recipe["name"],
        # A recipe with a shebang is one script. Otherwise each line has a shell of its own.
        scripts=["\n".join(lines)] if body.startswith("#!") else lines,
        variables={name: values[name] for is_exported, name, _ in given if is_exported},
        needs=[word.strip("()") for word in dependencies.split()],
    )


def _value(text: str) -> str:
    """Anything but a quoted text is computed. A parameter with no default is empty."""
    plain = _QUOTED_OR_NOTHING.fullmatch(text)
    return "".join(plain.groups("")) if plain else UNKNOWN
