"""PDM. Its tables and its lock are read here, and uv installs what they say."""

import re
from collections.abc import Iterator
from typing import Any

from uv_gate.base import files
from uv_gate.base.process import uv
from uv_gate.project.managers.base import Locked, Manager, Package, content_hash
from uv_gate.project.requirements import FOR_TESTS, Source, normal


class Pdm(Manager):
    name = "PDM"
    lock_file = "pdm.lock"
    add, add_for_tests, remove, relock = "pdm add", "pdm add --dev", "pdm remove", "pdm lock"

    @property
    def is_configured(self) -> bool:
        """Its build backend reads other keys of that table, under any manager."""
        return not {"dev-dependencies", "distribution", "source"}.isdisjoint(self._table)

    @property
    def package(self) -> Package:
        return Package(is_installable=self._table.get("distribution"))

    def locked(self) -> Iterator[Locked]:
        for package in self.lock.get("package", []):
            address = package.get("url", "")
            if "git" in package:
                address = f"git+{package['git']}@{package.get('revision')}"
            if "path" not in package and "extras" not in package:
                name, marker = normal(package["name"]), package.get("marker", "")
                yield Locked(name, package.get("version", ""), marker, address)

    def sources(self) -> Iterator[Source]:
        for name, given in self._table.get("dev-dependencies", {}).items():
            lines = [re.sub(r"(\S+ @ )?file:///\${PROJECT_ROOT}|#egg=.*", ".", i) for i in given]
            yield Source("", name, f"PDM's group {name}", lines, name in ("dev", *FOR_TESTS))

    def indexes(self) -> list[str]:
        return [source["url"] for source in self._table.get("source", []) if "url" in source]

    def hash_matches(self) -> bool:
        groups: dict[str, list[object]] = {}
        for table in (self.manifest.get("dependency-groups"), self._table.get("dev-dependencies")):
            for name, lines in (table or {}).items():
                groups.setdefault(normal(name), []).extend(lines)
        project = self.manifest.get("project") or {}
        content = {
            "sources": self._table.get("source", []),
            "dependencies": project.get("dependencies", []),
            "dev-dependencies": groups,
            "optional-dependencies": project.get("optional-dependencies", {}),
            "requires-python": project.get("requires-python", ""),
        }
        resolution = self._table.get("resolution", {})
        # Older versions hashed only the overrides.
        ages = [{"resolution": resolution}, {"overrides": resolution.get("overrides", {})}]
        hashes = [f"sha256:{content_hash(content | age)}" for age in ages]
        return files.lookup(self.lock, "metadata", "content_hash") in hashes

    def lock_checks(self) -> list[list[str]]:
        return [[*start, "pdm", "lock", "--check"] for start in ([], [uv(), "tool", "run"])]

    def says_stale(self, said: str) -> bool:
        return "out of date" in said

    @property
    def _table(self) -> dict[str, Any]:
        return self.manifest.get("tool", "pdm") or {}
