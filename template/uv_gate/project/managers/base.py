"""What the gate needs to know of a package manager. As it stands, that is pip with no lock."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from uv_gate.base import files
from uv_gate.project.manifest import Manifest
from uv_gate.project.requirements import Source, normal


class Locked(NamedTuple):
    name: str
    version: str
    marker: str = ""
    address: str = ""
    """For a package that comes from no index."""

    @property
    def line(self) -> str:
        # A manager's marker may speak of extras and groups, which mean nothing in a plain list.
        is_plain = self.marker and "extra" not in self.marker and "groups" not in self.marker
        pin = f" @ {self.address}" if self.address else f"=={self.version}"
        return self.name + pin + (f" ; {self.marker}" if is_plain else "")


class Package(NamedTuple):
    """What a manager's own tables say of the project itself."""

    name: str = ""
    pythons: str = ""
    is_installable: bool | None = None
    local_dependencies: Sequence[str] = ()
    """Paths from the project's folder."""


class Manager:
    name = "pip"
    lock_file = ""
    add = ""
    """The command that adds a dependency. Without one, a person edits a file."""
    add_for_tests = ""
    remove = ""
    relock = ""
    installs_itself = False
    """Whether the manager keeps the environment, rather than the gate in its cache."""

    def __init__(self, manifest: Manifest) -> None:
        self.manifest = manifest

    @property
    def has_lock(self) -> bool:
        return bool(self.lock_file) and (self.manifest.folder / self.lock_file).is_file()

    @property
    def is_configured(self) -> bool:
        """Whether the project uses this manager, even with no lock."""
        return False

    @cached_property
    def lock(self) -> dict[str, Any]:
        content = files.read(self.manifest.folder / self.lock_file) if self.has_lock else b""
        return files.parse_toml(self.lock_file, content)

    @property
    def package(self) -> Package:
        config = files.read_ini(self.manifest.folder / "setup.cfg")
        name = config.get("metadata", {}).get("name", "")
        return Package(name, config.get("options", {}).get("python_requires", ""))

    def locked(self) -> Iterator[Locked]:
        for package in self.lock.get("package", []):
            yield Locked(normal(package["name"]), package.get("version", ""))

    def sources(self) -> Iterator[Source]:
        """The lists of requirements in the manager's own tables."""
        return iter(())

    def indexes(self) -> list[str]:
        return []

    def hash_matches(self) -> bool:
        """Whether the lock shows by itself that it is current."""
        return False

    def lock_checks(self) -> list[list[str]]:
        """The manager's own commands that judge the lock, to try in turn."""
        return []

    def says_stale(self, said: str) -> bool:
        return False


def paths_in(requirements: dict[str, Any] | None) -> list[str]:
    places = (files.lookup(each, "path") for each in (requirements or {}).values())
    return [place for place in places if isinstance(place, str)]


def content_hash(content: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True, default=str).encode()).hexdigest()
