"""What a project declares in its `pyproject.toml`."""

import re
from functools import cached_property
from pathlib import Path
from typing import Any

from gate.workspace import BrokenConfigError, files

_FOR_TESTS = ("test", "tests", "testing")


class Manifest:
    """Making one raises BrokenConfigError when the file does not parse."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._document = files.parse_toml("pyproject.toml", files.read(folder / "pyproject.toml"))

    def get(self, *keys: str) -> Any:
        return files.lookup(self._document, *keys)

    @property
    def has_project_table(self) -> bool:
        return self.get("project") is not None

    @property
    def is_installable(self) -> bool:
        """As uv has it: `[project]` alone is an application, and only its dependencies install."""
        for switch in (
            self.get("tool", "uv", "package"),
            self.get("tool", "poetry", "package-mode"),
        ):
            if switch is not None:
                return bool(switch)
        return self.get("build-system") is not None or (self.folder / "setup.py").exists()

    @property
    def has_lock(self) -> bool:
        """Where uv has no project, `uv run` still leaves a lock, but an empty one."""
        is_other_tools = bool(self._document) and not (self.has_project_table or self.is_workspace)
        return (self.folder / "uv.lock").exists() and not is_other_tools

    @property
    def is_workspace(self) -> bool:
        return self.get("tool", "uv", "workspace") is not None

    @property
    def expects_lock(self) -> bool:
        """True of a rendered project, and of any other that only uv can install."""
        return self.is_workspace or self.get("build-system", "build-backend") == "uv_build"

    @cached_property
    def member_folders(self) -> set[Path]:
        def listed(key: str) -> set[Path]:
            globs = self.get("tool", "uv", "workspace", key) or []
            return {found for glob in globs if glob.strip("./") for found in self.folder.glob(glob)}

        return listed("members") - listed("exclude")

    def members(self) -> list["Manifest"]:
        return [Manifest(folder) for folder in self.member_folders if folder.is_dir()]

    def local_dependencies(self) -> list[Path]:
        sources = (self.get("tool", "uv", "sources") or {}).values()
        places = (files.lookup(source, "path") for source in sources)
        return [(self.folder / place).resolve() for place in places if isinstance(place, str)]

    def declares(self, package: str) -> bool:
        lists = [
            self.get("project", "dependencies"),
            self.get("tool", "uv", "dev-dependencies"),
            *self._groups.values(),
            *self._extras.values(),
        ]
        return any(package in self._names(requirements) for requirements in lists)

    def needs(self, tools: list[str]) -> tuple[list[str], list[str]]:
        """The dependency groups and extras that hold these tools and what the tests import."""
        groups = [name for name in self._groups if name in ("dev", *_FOR_TESTS)]
        extras = [name for name in self._extras if name in _FOR_TESTS]
        if any(name.startswith("pytest") for name in self._names(self._extras.get("dev"))):
            extras.append("dev")
        for tool in tools:
            holding = [
                (names, name)
                for table, names in ((self._groups, groups), (self._extras, extras))
                for name in table
                if tool in self._names(table[name])
            ]
            if holding and not any(name in names for names, name in holding):
                names, name = holding[0]
                names.append(name)
        return groups, extras

    def foreign_needs(self) -> tuple[list[str], list[str]]:
        """Packages and extras for the tests, where setuptools or Poetry declares them."""
        tables = [self.get("tool", "poetry", "dev-dependencies")]
        tables += [
            self.get("tool", "poetry", "group", g, "dependencies") for g in ("dev", *_FOR_TESTS)
        ]
        packages = [
            name
            for table in tables
            for name, source in (table or {}).items()
            if isinstance(source, str) or files.lookup(source, "version")
        ]
        return packages, list(_FOR_TESTS)  # uv passes over an extra that does not exist.

    @property
    def _groups(self) -> dict[str, Any]:
        return self.get("dependency-groups") or {}

    @property
    def _extras(self) -> dict[str, Any]:
        return self.get("project", "optional-dependencies") or {}

    def _names(self, requirements: Any, seen: tuple[str, ...] = ()) -> set[str]:
        names = set()
        for item in requirements or []:
            if isinstance(item, str):
                names.add(re.split(r"[^\w.-]", item.strip())[0].lower().replace("_", "-"))
            elif (group := files.lookup(item, "include-group")) not in seen:
                names |= self._names(self._groups.get(group), (*seen, group))
        return names


def is_in_uv_project(cwd: str, root: Path) -> bool:
    """Whether `uv run` in this folder would find a `[project]` table."""
    start = Path(cwd).resolve() if cwd and Path(cwd).is_dir() else root
    for folder in (start, *start.parents):
        if (folder / "pyproject.toml").is_file():
            try:
                return Manifest(folder).has_project_table
            except BrokenConfigError:
                return False
    return False
