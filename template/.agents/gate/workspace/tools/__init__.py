"""The table of tools. Each is one module here, and no other code names one."""

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gate.workspace.tools.base import Tool

# In order of preference, where a repository shows equal signs of two.
TYPE_CHECKERS = ("mypy", "pyright", "ty", "pyrefly")
FORMATTERS = ("ruff", "black")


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
