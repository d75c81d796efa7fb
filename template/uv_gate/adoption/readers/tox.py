"""tox's environments. `tox config` would print the user's secrets, or `****` in their place."""

import posixpath
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from uv_gate.adoption.readers.documents import Folder, as_list, as_words
from uv_gate.adoption.tasks import ROOT, Task
from uv_gate.base import files
from uv_gate.base.documents import as_table
from uv_gate.project.requirements import lines_in
from uv_gate.project.variables import TEMP
from uv_gate.shell.syntax import UNKNOWN

Sections = dict[str, dict[str, str]]
_BASE = "testenv"
_WITH_A_FACTOR = re.compile(r"[\w!{},.-]+: +(.*)")
"""A line such as `py311: ipython` holds only where the environment's name has that factor."""
_SUBSTITUTION = re.compile(r"(?<![\\$])\{([^{}]*)\}")
_OF_ANOTHER_SECTION = re.compile(r"\{\[([^\]]*)\](\w+)\}")


def tasks(folder: Folder) -> Iterator[Task]:
    for path in folder.matching(r"tox\.ini|tox\.toml|pyproject\.toml"):
        sections = _sections(folder, path)
        for name, section in sections.items():
            if not name.startswith(_BASE):
                continue
            config: dict[str, list[str]] = defaultdict(list)
            for key, text in (sections.get(_BASE, {}) | section).items():
                # tox takes `set_env` as well as `setenv`.
                config[key.replace("_", "")] = lines_in(_filled_in(text, folder, sections))
            yield from _environment(Task("tox", path, name.rpartition(":")[2], folder.name), config)


def _environment(task: Task, config: dict[str, list[str]]) -> Iterator[Task]:
    """`config` holds the lines under each key."""
    wanted, sometimes_wanted = [], []
    for line in config["deps"]:
        if with_a_factor := _WITH_A_FACTOR.fullmatch(line):
            sometimes_wanted.append(with_a_factor[1])
        else:
            wanted.append(line)
    wanted += [f".[{extra}]" for extra in config["extras"]]
    wanted += [f"--group={group}" for group in config["dependencygroups"]]
    variables, env_files = _variables(config["setenv"], task.folder)
    change_folder = "".join(f"cd {shlex.quote(place)}\n" for place in config["changedir"])
    commands = [change_folder + _as_a_shell_line(line) for line in config["commands"]]
    is_varied = any(map(_WITH_A_FACTOR.fullmatch, [*config["setenv"], *config["commands"]]))
    yield task._replace(
        name=task.name if commands else "",
        scripts=[_pip_install(wanted), *config["commandspre"], *commands],
        variables=variables,
        env_files=env_files,
        doubt="it differs from one of tox's environments to another" if is_varied else "",
    )
    # A test that lacks a package may yet get it from one of these.
    yield task._replace(name="", scripts=[_pip_install([line]) for line in sometimes_wanted])


def _variables(setenv: list[str], folder: str) -> tuple[dict[str, str], list[str]]:
    """Return the variables, and the files of variables as paths from the root."""
    variables, env_files = {}, []
    for line in setenv:
        if line.startswith("file|"):
            path = line.removeprefix("file|").removeprefix(posixpath.join(ROOT, folder, ""))
            env_files.append(posixpath.join(folder, path))
        else:
            name, _, value = line.partition("=")
            variables[name.strip()] = value.strip()
    return variables, env_files


def _as_a_shell_line(command: str) -> str:
    """A command that starts with `-` may fail."""
    return f"{command[1:]} || true" if command.startswith("-") else command


def _pip_install(lines: list[str]) -> str:
    return shlex.join(["pip", "install", *as_words(lines)])


def _filled_in(text: str, folder: Folder, sections: Sections) -> str:
    here = posixpath.join(ROOT, folder.name).rstrip("/")
    known = {"toxinidir": here, "toxroot": here, "envtmpdir": TEMP, "/": "/", ":": ":"}
    known |= {"envpython": "python", "envbindir": "bin"}

    def from_another_section(reference: re.Match[str]) -> str:
        section, key = reference.groups()
        return sections.get(section, {}).get(key, UNKNOWN)

    def value_of(substitution: re.Match[str]) -> str:
        inside = substitution[1]
        kind, _, rest = inside.partition(":")
        if kind == "posargs":
            return rest
        if kind == "env":
            return f"${{{rest.replace(':', ':-', 1)}}}"
        if "," in inside:  # These are factors, as in `py3{8,9}: idna<3`.
            return substitution[0]
        return known.get(inside.replace("_", ""), UNKNOWN)

    text = _OF_ANOTHER_SECTION.sub(from_another_section, text)
    return _SUBSTITUTION.sub(value_of, text.replace(" []", ""))


def _sections(folder: Folder, path: str) -> Sections:
    """Return the config as `tox.ini` would have it."""
    if path.endswith(".ini"):
        return files.read_ini(folder.root / path)
    config = folder.document(path)
    if path.endswith("pyproject.toml"):
        config = as_table(files.lookup(config, "tool", "tox"))
    tables = {_BASE: config.get("env_run_base")}
    tables |= {f"{_BASE}:{name}": each for name, each in as_table(config.get("env")).items()}
    return {
        name: {key: "\n".join(_as_lines(value)) for key, value in as_table(table).items()}
        for name, table in tables.items()
    }


def _as_lines(value: Any) -> list[str]:
    if not isinstance(value, dict):
        return list(map(_as_text, as_list(value)))
    return [
        f"file|{each}" if name == "file" else f"{name} = {_as_text(each)}"
        for name, each in value.items()
    ]


def _as_text(value: Any) -> str:
    match value:
        case str():
            return value
        case list():
            return " ".join(shlex.quote(v) if isinstance(v, str) else _as_text(v) for v in value)
        case {"replace": "posargs"}:
            return _as_text(value.get("default", []))
        case {"replace": "env", "name": name}:
            return f"${{{name}:-{_as_text(value.get('default', ''))}}}"
    return UNKNOWN
