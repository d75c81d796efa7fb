"""tox's environments. `tox config` would print the user's secrets, or `****` in their place."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from typing import Any

from uv_gate.adoption.readers.documents import Folder, listed, table
from uv_gate.adoption.tasks import ROOT, Task
from uv_gate.base import files
from uv_gate.project.requirements import lines_in
from uv_gate.project.variables import TEMP
from uv_gate.shell.syntax import UNKNOWN

Sections = dict[str, dict[str, str]]
_BASE = "testenv"
_FOR_SOME_RUNS = re.compile(r"[\w!{},.-]+: +(.*)")
"""A line such as `py311: ipython` holds only where the environment's name has that factor."""
_SUBSTITUTION = re.compile(r"(?<![\\$])\{([^{}]*)\}")


def tasks(folder: Folder) -> Iterator[Task]:
    for path in folder.matching(r"tox\.ini|tox\.toml|pyproject\.toml"):
        sections = _sections(folder, path)
        for name in filter(lambda name: name.startswith(_BASE), sections):
            own = sections.get(_BASE, {}) | sections[name]
            lines = {
                key.replace("_", ""): lines_in(_filled_in(text, folder, sections))
                for key, text in own.items()
            }
            yield from _environment(
                Task("tox", path, name.rpartition(":")[2], folder.name, ()), lines
            )


def _environment(task: Task, lines: dict[str, list[str]]) -> Iterator[Task]:
    def of(key: str) -> list[str]:
        return lines.get(key, [])

    for_some = [found[1] for found in map(_FOR_SOME_RUNS.fullmatch, of("deps")) if found]
    wanted = [line for line in of("deps") if not _FOR_SOME_RUNS.fullmatch(line)]
    wanted += [f".[{extra}]" for extra in of("extras")]
    wanted += [f"--group={group}" for group in of("dependencygroups")]
    settings = [line.partition("=") for line in of("setenv") if not line.startswith("file|")]
    env_files = re.findall(rf"(?m)^file\|(?:{ROOT}/)?(.*)", "\n".join(of("setenv")))
    move = "".join(f"cd {shlex.quote(place)}\n" for place in of("changedir"))
    commands = [re.sub(r"^-\s*(.*)", r"\1 || true", line) for line in of("commands")]
    is_varied = any(map(_FOR_SOME_RUNS.fullmatch, [*of("setenv"), *commands]))
    yield task._replace(
        name=task.name if commands else "",
        scripts=[_installing(wanted), *of("commandspre"), *(move + line for line in commands)],
        variables={name.strip(): value.strip() for name, _, value in settings},
        env_files=[posixpath.join(task.folder, name) for name in env_files],
        doubt="it differs from one of tox's environments to another" if is_varied else "",
    )
    # A test that lacks a package may yet get it from one of these.
    yield task._replace(name="", scripts=[_installing([line]) for line in for_some])


def _installing(lines: list[str]) -> str:
    words = (word for line in lines for word in re.split(r"(?<=^-\w) +", line))
    return shlex.join(["pip", "install", *words])


def _filled_in(text: str, folder: Folder, sections: Sections) -> str:
    here = posixpath.join(ROOT, folder.name).rstrip("/")
    known = {"toxinidir": here, "toxroot": here, "envtmpdir": TEMP, "/": "/", ":": ":"}
    known |= {"envpython": "python", "envbindir": "bin"}

    def of_another_section(found: re.Match[str]) -> str:
        return sections.get(found[1], {}).get(found[2], UNKNOWN)

    def value(found: re.Match[str]) -> str:
        kind, _, rest = found[1].partition(":")
        if kind == "posargs":
            return rest
        if kind == "env":
            return f"${{{rest.replace(':', ':-', 1)}}}"
        # Braces around a list are the factors of a line for some runs.
        return found[0] if "," in found[1] else known.get(found[1].replace("_", ""), UNKNOWN)

    text = re.sub(r"\{\[([^\]]*)\](\w+)\}", of_another_section, text)
    return _SUBSTITUTION.sub(value, text.replace(" []", ""))


def _sections(folder: Folder, path: str) -> Sections:
    """As `tox.ini` has them."""
    if path.endswith(".ini"):
        return files.read_ini(folder.root / path)
    document = folder.document(path)
    config = document if path.endswith("tox.toml") else table(files.lookup(document, "tool", "tox"))
    tables = {f"{_BASE}:{name}": each for name, each in table(config.get("env")).items()}
    return {
        name: {key: "\n".join(_as_lines(value)) for key, value in table(each).items()}
        for name, each in ({_BASE: config.get("env_run_base")} | tables).items()
    }


def _as_lines(value: Any) -> list[str]:
    if isinstance(value, dict):
        return [f"file|{v}" if k == "file" else f"{k} = {_as_text(v)}" for k, v in value.items()]
    return list(map(_as_text, listed(value)))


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
