"""What a project declares in its `pyproject.toml`."""

from functools import cached_property
from pathlib import Path
from typing import Any

from gate.workspace import files


class Manifest:
    """Making one raises BrokenConfigError when the file does not parse."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._document = files.parse_toml("pyproject.toml", files.read(folder / "pyproject.toml"))

    def get(self, *keys: str) -> Any:
        return files.lookup(self._document, *keys)

    @property
    def name(self) -> str:
        return str(self._in_any_style(("name",), ("name",), ("metadata", "name")) or "")

    @property
    def other_python(self) -> object:
        """The Pythons that a project without `requires-python` allows."""
        return self._in_any_style((), ("dependencies", "python"), ("options", "python_requires"))

    @property
    def has_project_table(self) -> bool:
        return self.get("project") is not None

    @property
    def is_installable(self) -> bool:
        """As uv has it: `[project]` alone is an application, and only its dependencies install."""
        for keys in (("uv", "package"), ("poetry", "package-mode"), ("pdm", "distribution")):
            if (switch := self.get("tool", *keys)) is not None:
                return bool(switch)
        return self.get("build-system") is not None or (self.folder / "setup.py").exists()

    @property
    def is_workspace(self) -> bool:
        return self.get("tool", "uv", "workspace") is not None

    @cached_property
    def member_folders(self) -> set[Path]:
        def listed(key: str) -> set[Path]:
            globs = self.get("tool", "uv", "workspace", key) or []
            return {found for glob in globs if glob.strip("./") for found in self.folder.glob(glob)}

        return listed("members") - listed("exclude")

    def members(self) -> list["Manifest"]:
        return [Manifest(folder) for folder in sorted(self.member_folders) if folder.is_dir()]

    def local_dependencies(self) -> list[Path]:
        tables = [self.get("tool", "uv", "sources"), self.get("tool", "poetry", "dependencies")]
        places = (files.lookup(s, "path") for table in tables for s in (table or {}).values())
        return [(self.folder / place).resolve() for place in places if isinstance(place, str)]

    def redirected_lines(self) -> list[str]:
        """`tool.uv.sources`, as lines of a requirements file."""
        lines = []
        for name, source in (self.get("tool", "uv", "sources") or {}).items():
            if path := files.lookup(source, "path"):
                lines.append("-e " * (self.folder / path).is_dir() + f"./{path}")
            elif address := files.lookup(source, "git"):
                ref = source.get("rev") or source.get("tag") or source.get("branch")
                lines.append(f"{name} @ git+{address}" + (f"@{ref}" if ref else ""))
        return lines

    def _in_any_style(self, *keys: tuple[str, ...]) -> Any:
        """By its keys in `[project]`, in Poetry's table, and in `setup.cfg`."""
        standard, poetry, setuptools = keys
        return (
            (standard and self.get("project", *standard))
            or self.get("tool", "poetry", *poetry)
            or files.lookup(files.read_ini(self.folder / "setup.cfg"), *setuptools)
        )
