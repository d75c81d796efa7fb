"""Makefiles. They are read here, since even `make -n` runs some of their lines.

A variable is known if it is assigned once, outside any condition. Any other is UNKNOWN.
"""

import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from uv_gate.adoption.readers.documents import Folder, with_lines_joined
from uv_gate.adoption.tasks import ROOT, Task
from uv_gate.shell.syntax import UNKNOWN

_RULE = re.compile(
    r"""(?mx) ^(?P<targets>[^\s:=\#][^:=\#\n]*) ::?(?!=) (?P<head>[^\n\#]*) .*
    (?P<body>(?:\n(?:\t.*|\#.*|(?:if|else|endif).*|[ \t]*))*)$"""
)
_ASSIGNMENT = re.compile(r"(?:override )?(?:export )?\s*([\w.]+)\s*(:{0,3}=|[?+!]=)\s*(.*)")
_INCLUDE = re.compile(r"(?m)^[ \t]*[-s]?include[ \t]+(.*?)[ \t]*(?:#.*)?$")
_DEFINE = re.compile(r"(?ms)^define (\w+).*?^endef")
_COMMENT = re.compile(r"(?<!\\)#.*")
_REFERENCE = re.compile(r"\$\$|\$\((\w+)\)|\$\{(\w+)\}")


class _Rule(NamedTuple):
    head: str
    """What follows the colon is a list of prerequisites, or else a variable of the target's."""
    body: str


def tasks(folder: Folder) -> Iterator[Task]:
    for path in folder.matching(r"(gnu)?makefile"):
        text = _with_includes(folder, folder.text(path))
        text = with_lines_joined(_DEFINE.sub(rf"\1 = {UNKNOWN}", text))
        rules: dict[str, list[_Rule]] = {}
        for targets, head, body in _RULE.findall(text):
            for target in targets.split():
                rules.setdefault(target, []).append(_Rule(head.strip(), body))
        for target, own_rules in rules.items():
            if not target.startswith((".", "%", "$")):
                yield _target(Task("make", path, target, folder.name), text, own_rules)


def _with_includes(folder: Folder, text: str) -> str:
    """A file of variables, or one that git does not hold, stays an `include`."""

    def included(line: re.Match[str]) -> str:
        path = folder.path_of(line[1])
        return folder.text(path) if path in folder.visible and ".env" not in path else line[0]

    return _INCLUDE.sub(included, text)


def _target(task: Task, text: str, rules: list[_Rule]) -> Task:
    top_lines = _lines_outside_the_recipes(text)
    heads = [rule.head for rule in rules]
    includes = [posixpath.join(task.folder, name) for name in _INCLUDE.findall(text)]
    assigned = _assigned(top_lines) | _assigned(heads)
    values = {"MAKE": "make", "CURDIR": posixpath.join(ROOT, task.folder).rstrip("/")} | assigned

    def expanded(text: str) -> str:
        return _expanded(text, values, has_includes=bool(includes))

    exports_all = "export" in top_lines or ".EXPORT_ALL_VARIABLES:" in top_lines
    exported = _exported([*top_lines, *heads])
    # make also passes on its own value of a variable that it got from the shell.
    exported += [name for name in assigned if exports_all or name in os.environ]
    env_files = [name for name in includes if exports_all and _is_an_env_file(name)]
    unread = [name for name in includes if name not in env_files]
    commands = list(map(expanded, _commands(rules)))
    return task._replace(
        scripts=["\n".join(commands)] if ".ONESHELL:" in top_lines else commands,
        variables={name: expanded(f"$({name})") for name in exported},
        env_files=env_files,
        needs=" ".join(expanded(head) for head in heads if "=" not in head).split(),
        doubt=f"it includes {unread[0]}" if unread else "",
    )


def _lines_outside_the_recipes(text: str) -> list[str]:
    lines = (line for line in text.splitlines() if not line.startswith("\t"))
    return [_COMMENT.sub("", line).strip() for line in lines]


def _is_an_env_file(name: str) -> bool:
    """An `include` of several files, or of a computed name, is not followed."""
    return ".env" in name and " " not in name and "$" not in name


def _commands(rules: list[_Rule]) -> Iterator[str]:
    for line in "".join(rule.body for rule in rules).splitlines():
        if line.startswith("\t"):
            command = line.lstrip("\t @+-")
            may_fail = "-" in line.removesuffix(command)
            yield f"{command} || true" if may_fail else command


def _assigned(lines: list[str]) -> dict[str, str]:
    values: dict[str, str] = {}
    open_conditions = 0
    for line in lines:
        if line.startswith(("ifeq", "ifneq", "ifdef", "ifndef")):
            open_conditions += 1
        elif line.startswith("endif"):
            open_conditions -= 1
        elif assignment := _ASSIGNMENT.fullmatch(line):
            name, sign, value = assignment.groups()
            is_known = not open_conditions and name not in values and sign not in ("+=", "!=")
            values[name] = value if is_known else UNKNOWN
    return values


def _exported(lines: list[str]) -> list[str]:
    """Return the names in each line such as `export A B` or `export A := 1`."""
    exports = (line.removeprefix("export ") for line in lines if line.startswith("export "))
    return [name for line in exports for name in line.partition("=")[0].rstrip(":?+!").split()]


def _expanded(text: str, values: Mapping[str, str], *, has_includes: bool) -> str:
    """Return the text as the shell gets it."""

    def value_of(reference: re.Match[str]) -> str:
        name = "".join(reference.groups(""))
        if not name:
            return "$"
        if name in values:
            # In `PATH := bin:$(PATH)`, the reference is to the environment's variable.
            others = {other: value for other, value in values.items() if other != name}
            return _expanded(values[name], others, has_includes=has_includes)
        # make takes any other variable from the environment, unless an included file sets it.
        return f"${{{name}}}" if has_includes else f"${{{name}:-}}"

    text = _REFERENCE.sub(value_of, text.replace("$@", UNKNOWN))
    return text.replace("$(shell pwd)", "$(pwd)")
