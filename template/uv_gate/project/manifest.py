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
        in_setup_cfg = files.lookup(files.read_ini(self.folder / "setup.cfg"), "metadata", "name")
        named = self.get("project", "name") or self.get("tool", "poetry", "name") or in_setup_cfg
        return str(named or "")

    @property
    def is_installable(self) -> bool:
        """To uv, `[project]` alone is an application, of which only the dependencies install."""
        for keys in (("uv", "package"), ("poetry", "package-mode"), ("pdm", "distribution")):
            if (switch := self.get("tool", *keys)) is not None:
                return bool(switch)
        return self.get("build-system") is not None or (self.folder / "setup.py").exists()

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
