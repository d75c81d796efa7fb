"""Locks that the gate installs whole: `pylock.toml` and `Pipfile.lock`."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from uv_gate.base import files
from uv_gate.project.managers.base import Locked, Manager
from uv_gate.project.requirements import Source, normal, package_of


class Pylock(Manager):
    lock_file = "pylock.toml"
    relock = "pip lock ."

    def locked(self) -> Iterator[Locked]:
        for package in self.lock.get("packages", []):
            vcs, address = package.get("vcs"), files.lookup(package, "archive", "url") or ""
            if vcs:
                address = f"{vcs['type']}+{vcs.get('url')}@{vcs['commit-id']}"
            if address or ("version" in package and "directory" not in package):
                name, marker = normal(package["name"]), package.get("marker", "")
                yield Locked(name, package.get("version", ""), marker, address)

    def sources(self) -> Iterator[Source]:
        # Those under a group or an extra come in with the lists that name them.
        lines = [each.line for each in self.locked() if not each.marker or ";" in each.line]
        yield Source("", "", self.lock_file, lines, True)

    def hash_matches(self) -> bool:
        """It has no hash. It is stale once it lacks a dependency, or has another exact version."""
        locked = {text for each in self.locked() for text in (each.name, each[:2])}
        wanted = [line.replace(" ", "") for line in self._declared() if ";" not in line]
        return all(
            ((package_of(line), line.split("==")[1]) if _is_exact(line) else package_of(line))
            in locked
            for line in wanted
        )

    def _declared(self) -> list[str]:
        return self.manifest.get("project", "dependencies") or []


class Pipenv(Pylock):
    name = "Pipenv"
    lock_file = "Pipfile.lock"
    add, add_for_tests = "pipenv install", "pipenv install --dev"
    remove, relock = "pipenv uninstall", "pipenv lock"

    @cached_property
    def lock(self) -> dict[str, Any]:
        return files.parse_json(self.lock_file, files.read(self.manifest.folder / self.lock_file))

    def locked(self) -> Iterator[Locked]:
        for name, package in (self.lock.get("develop", {}) | self.lock.get("default", {})).items():
            if version := package.get("version", "").removeprefix("=="):
                yield Locked(normal(name), version, package.get("markers", ""))

    def _declared(self) -> list[str]:
        pipfile = files.parse_toml("Pipfile", files.read(self.manifest.folder / "Pipfile"))
        packages = pipfile.get("dev-packages", {}) | pipfile.get("packages", {})
        return [name + v * _is_exact(v) for name, v in packages.items() if isinstance(v, str)]


def _is_exact(line: str) -> bool:
    return line.count("=") == line.count("==") * 2 == 2 and "*" not in line and "," not in line
