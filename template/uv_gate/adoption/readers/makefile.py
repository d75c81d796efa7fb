"""Makefiles. They are read here, since even `make -n` runs some of their lines."""

import os
import posixpath
import re
from collections.abc import Iterator

from uv_gate.adoption.readers.documents import Folder
from uv_gate.adoption.tasks import ROOT, Task
from uv_gate.shell.syntax import UNKNOWN

_ASSIGNMENT = re.compile(r"(?:override )?(export )?\s*([\w.]+)\s*(:{0,3}=|\?=|\+=|!=)\s*(.*)")
_RULE = re.compile(
    r"(?m)^([^\s:=#][^:=#\n]*)::?(?!=)([^\n#]*).*((?:\n(?:\t.*|#.*|(?:if|else|endif).*|[ \t]*))*)$"
)
_INCLUDE = re.compile(r"(?m)^[ \t]*[-s]?include[ \t]+(.*?)[ \t]*(?:#.*)?$")


def tasks(folder: Folder) -> Iterator[Task]:
    for path in folder.matching(r"(gnu)?makefile"):
        text = _with_includes(folder, folder.text(path))
        text = re.sub(r"(?ms)^define (\w+).*?^endef", rf"\1 = {UNKNOWN}", text)
        text = re.sub(r"\\\n\s*", " ", text)
        rules: dict[str, list[tuple[str, str]]] = {}
        for names, head, body in _RULE.findall(text):
            for name in re.findall(r"(?<!\S)\w\S*", names):
                rules.setdefault(name, []).append((head.strip(), body))
        for name, parts in rules.items():
            yield _target(Task("make", path, name, folder.name, ()), text, parts)


def _with_includes(folder: Folder, text: str) -> str:
    """A file of variables, or one that git does not hold, stays an `include`."""

    def included(found: re.Match[str]) -> str:
        path = folder.path_of(found[1])
        return folder.text(path) if path in folder.visible and ".env" not in path else found[0]

    return _INCLUDE.sub(included, text)


def _target(task: Task, text: str, parts: list[tuple[str, str]]) -> Task:
    """`parts` holds the head and the body of each of its rules."""
    heads, bodies = zip(*parts, strict=True)
    top = [re.sub(r"(?<!\\)#.*", "", line).strip() for line in re.findall(r"(?m)^(?!\t).*", text)]
    includes = [posixpath.join(task.folder, name) for name in _INCLUDE.findall(text)]
    variables = _Variables(task.folder, has_unread_ones=bool(includes))
    variables.assign([*top, *heads])
    exports_all = "export" in top or ".EXPORT_ALL_VARIABLES:" in top
    # make also passes on its own value of a variable that it got from the shell.
    inherited = [name for name in variables.assigned if exports_all or name in os.environ]
    exported = [*variables.exported, *inherited]
    env_files = [name for name in includes if exports_all and re.search(r"^[^$ ]*\.env\S*$", name)]
    unread = [name for name in includes if name not in env_files]
    lines = [variables.expanded(line) for line in _recipe("".join(bodies))]
    return task._replace(
        scripts=["\n".join(lines)] if ".ONESHELL:" in top else lines,
        variables={name: variables.expanded(f"$({name})") for name in exported},
        env_files=env_files,
        needs=" ".join(variables.expanded(head) for head in heads if "=" not in head).split(),
        doubt=f"it includes {unread[0]}" if unread else "",
    )


def _recipe(body: str) -> list[str]:
    """A line that starts with `-` may fail."""
    return [
        f"{line} || true" if "-" in signs else line
        for signs, line in re.findall(r"(?m)^\t\s*([@+-]*)(.+)", body)
    ]


class _Variables:
    def __init__(self, folder: str, *, has_unread_ones: bool) -> None:
        self.assigned: dict[str, str] = {}
        self.exported: list[str] = []
        self._built_in = {"MAKE": "make", "CURDIR": posixpath.join(ROOT, folder).rstrip("/")}
        self._has_unread_ones = has_unread_ones

    def assign(self, lines: list[str]) -> None:
        """Which side of an `ifeq` holds is not worked out."""
        depth = 0
        for line in lines:
            depth += bool(re.match(r"ifn?(eq|def)\b", line)) - line.startswith("endif")
            if found := _ASSIGNMENT.fullmatch(line):
                _, name, sign, value = found.groups()
                self._set(name, sign, UNKNOWN if depth or sign == "!=" else value)
            if line.startswith("export "):
                self.exported += re.findall(r"\w+", line.partition("=")[0])[1:]

    def _set(self, name: str, sign: str, value: str) -> None:
        if name in self.assigned:  # As in `ARGS := $(ARGS) -v`.
            value = re.sub(rf"\$[({{]{re.escape(name)}[)}}]", lambda _: self.assigned[name], value)
        if sign == "+=":
            self.assigned[name] = f"{self.assigned.get(name, '')} {value}".strip()
        elif sign == "?=":
            self.assigned.setdefault(name, value)
        else:
            self.assigned[name] = value

    def expanded(self, text: str, within: tuple[str, ...] = ()) -> str:
        """As the shell gets it. make takes a variable that is not set from the environment."""
        values = self._built_in | self.assigned

        def value(found: re.Match[str]) -> str:
            name = found[1] or found[2]
            if not name:
                return "$"
            if name in values and name not in within:
                return self.expanded(values[name], (*within, name))
            return f"${{{name}}}" if self._has_unread_ones else f"${{{name}:-}}"

        text = re.sub(r"\$\$|\$\((\w+)\)|\$\{(\w+)\}", value, text.replace("$@", UNKNOWN))
        return text.replace("$(shell pwd)", "$(pwd)")
