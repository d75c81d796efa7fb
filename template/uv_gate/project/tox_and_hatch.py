"""What tox and Hatch put into their environments."""

import itertools
import os
import re
from collections.abc import Iterator
from typing import Any

from uv_gate.base import files
from uv_gate.project.manifest import Manifest
from uv_gate.project.requirements import (
    FOR_TESTS,
    Source,
    declared,
    flattened,
    lines_in,
    package_of,
    texts_in,
)

PROJECT_FOLDER = "{toxinidir}"
_RUNNERS = ("tox", "nox", "poetry", "pdm", "pip", "uv")
_HATCH_FOR_TESTS = ("default", "hatch-test", *FOR_TESTS)


def sources(manifest: Manifest) -> Iterator[Source]:
    folder = manifest.folder
    sections = files.read_ini(folder / "tox.ini")
    tox = _tox_toml(manifest)
    hatch = manifest.get("tool", "hatch", "envs") or {}
    # Each with its origin, and whether it runs the tests. Another may hold a checker's stubs.
    tables = [
        *((t, "tox", True) for t in (sections.get("testenv"), tox.get("env_run_base"))),
        *(
            (t, f"tox's {re.sub('{.*}-?', '', n[8:])}", False)
            for n, t in sections.items()
            if n.startswith("testenv:")
        ),
        *((t, f"tox's {n}", False) for n, t in tox.get("env", {}).items()),
        *((t, f"Hatch's {n}", n in _HATCH_FOR_TESTS) for n, t in hatch.items()),
    ]

    def taken_in(found: re.Match[str]) -> str:
        """A condition before `{[section]key}` holds for each line of that key."""
        condition, section, key = found.groups()
        return "\n".join(
            condition + line for line in lines_in(sections.get(section, {}).get(key, ""))
        )

    def listed(table: Any, *keys: str) -> list[str]:
        text = "\n".join(line for key in keys for line in texts_in(files.lookup(table, key)))
        text = re.sub(r"(?m)^(.*?){\[(.+?)\](\w+)}", taken_in, text)
        return [line for line in lines_in(re.sub(r"{tox\w+}", ".", text)) if "{" not in line]

    lists = {(s.kind or "extra", s.name): s.lines for s in declared(manifest) if s.name}
    for table, origin, is_default in tables:
        lines = listed(table, "deps", "dependencies", "extra-dependencies")
        for kind, keys in (("extra", ("extras", "features")), ("group", ("dependency_groups",))):
            for name in re.findall(
                r"(?m)(?:^|,)\s*([\w.-]+)(?=,|$)", "\n".join(listed(table, *keys))
            ):
                lines += lists.get((kind, name), [])
        # `dj52: Django<5.3` is for some of the environments only.
        split = [re.split(r"^[\w.,!-]+:\s+", line) for line in lines]
        for parts in split:
            if len(parts) > 1 and package_of(parts[1]):
                yield Source("", "", f"{parts[1]} for tox", parts[1:], False)
        plain = flattened([parts[0] for parts in split if len(parts) == 1], folder)
        plain = [line for line in plain if package_of(line) not in _RUNNERS]
        yield Source("", "", origin, plain, is_default)


def variables(manifest: Manifest) -> dict[str, str]:
    """Those set for every run of the tests. A value may hold `PROJECT_FOLDER`."""
    ini = files.read_ini(manifest.folder / "tox.ini").get("testenv", {})
    text = ini.get("setenv") or ini.get("set_env", "")
    found = dict(re.findall(r"(?m)^\s*(\w+)[ \t]*=[ \t]*(.*)", text))
    for table in (
        files.lookup(_tox_toml(manifest), "env_run_base", "set_env"),
        *(manifest.get("tool", "hatch", "envs", name, "env-vars") for name in _HATCH_FOR_TESTS),
    ):
        found |= table if isinstance(table, dict) else {}
    filled = {name: _filled_in(value) for name, value in found.items() if isinstance(value, str)}
    return {n: value for n, value in filled.items() if "{" not in value.replace(PROJECT_FOLDER, "")}


def _filled_in(value: str) -> str:
    value = re.sub(r"{(tox_root|root(:real)?)}", PROJECT_FOLDER, value)
    value = value.replace("{/}", os.sep).replace("{:}", os.pathsep)
    return re.sub(r"{env:(\w+):([^{}]*)}", lambda found: os.getenv(found[1], found[2]), value)


def _tox_toml(manifest: Manifest) -> dict[str, Any]:
    tox = files.parse_toml("tox.toml", files.read(manifest.folder / "tox.toml"))
    return tox or manifest.get("tool", "tox") or {}


def ceilings(manifest: Manifest) -> list[str]:
    """Of a package that tox tests in several versions, as `dj52: Django<5.3`, none newer."""
    sections = files.read_ini(manifest.folder / "tox.ini")
    text = "\n".join(lines_in(sections.get("testenv", {}).get("deps", "")))
    conditional = re.findall(r"(?m)^(?!py3|py2|pypy)([\w.,-]+):\s+(.*)", text)
    factors = {factor for condition, _ in conditional for factor in re.split("[,-]", condition)}
    listed = sections.get("tox", {}).get("envlist") or sections.get("tox", {}).get("env_list", "")
    for name in _expanded(listed):
        # That one tests the newest of everything, and the others only the oldest.
        if re.match(r"py(py)?[\d.]*(-|$)", name) and factors.isdisjoint(name.split("-")):
            return []
    limits: dict[str, list[tuple[int, ...]]] = {}
    for factor, line in conditional:
        if package_of(line) and "://" not in line:
            limits.setdefault(package_of(line), []).append(
                _limit(line) if re.search(r"\d$", factor) else ()
            )
    return [
        f"{name}<{'.'.join(map(str, max(found)))}"
        for name, found in limits.items()
        if len(found) > 1 and all(found)
    ]


def _expanded(names: str) -> Iterator[str]:
    """`py{311,312}-dj52, docs` names three environments."""
    for name in re.findall(r"(?:[^\s,{}]|{[^{}]*})+", names):
        parts = [each.split(",") for each in re.split("[{}]", re.sub(r"\s", "", name))]
        yield from map("".join, itertools.product(*parts))


def _limit(line: str) -> tuple[int, ...]:
    """The first version that a requirement does not allow; empty where it has no such."""
    found = re.search(r"(<=?|~=|==)\s*(\d+(?:\.\d+)*)", line.partition(";")[0])
    if not found:
        return ()
    numbers = [int(number) for number in found[2].split(".")]
    kept = numbers[:-1] if found[1] == "~=" and numbers[1:] else numbers
    return tuple(numbers) if found[1] == "<" else (*kept[:-1], kept[-1] + 1)
