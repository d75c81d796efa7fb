"""What a project declares in its `pyproject.toml`."""

from functools import cached_property
from pathlib import Path
from typing import Any

from uv_gate.base import files


class Manifest:
    """Making one raises BrokenConfigError when the file does not parse."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._document = files.parse_toml("pyproject.toml", files.read(folder / "pyproject.toml"))

    def get(self, *keys: str) -> Any:
        return files.lookup(self._document, *keys)

    @property
    def name(self) -> str:
        """As `[project]` has it. `Habits.package` also knows the older places."""
        return str(self.get("project", "name") or "")

    @property
    def has_project_table(self) -> bool:
        return self.get("project") is not None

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
