"""The table of tools. Each is one module here, and no other code names one."""

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gate.workspace.tools.base import Tool

# Each with its own config files. Where a repository shows equal signs of two, the first wins.
TYPE_CHECKERS: dict[str, tuple[str, ...]] = {
    "mypy": ("mypy.ini", ".mypy.ini"),
    "pyright": ("pyrightconfig.json",),
    "ty": ("ty.toml",),
    "pyrefly": ("pyrefly.toml", ".pyrefly.toml"),
}
FORMATTERS: dict[str, tuple[str, ...]] = {"ruff": (".ruff.toml", "ruff.toml"), "black": ()}
CONFIGS = TYPE_CHECKERS | FORMATTERS
WALKING_INTO_HIDDEN_FOLDERS = ("black", "flake8", "isort", "pylint")
"""Run by the repository's own commands, these would check the gate too."""


def named(name: str, role: str = "TOOL") -> "Tool":
    """Imported on demand: every prompt reads the settings, and those need only the names."""
    module = f"{__name__}.{name.replace('-', '_')}"
    __import__(module)
    tool: Tool = getattr(sys.modules[module], role)
    return tool


def linter() -> "Tool":
    return named("ruff", "LINTER")


def everything() -> list["Tool"]:
    return [linter(), *map(named, (*FORMATTERS, *TYPE_CHECKERS, "pre-commit"))]
