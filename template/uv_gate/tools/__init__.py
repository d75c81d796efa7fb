"""Each tool is one module here. `base/tool_names.py` lists them."""

import sys
from typing import TYPE_CHECKING

from uv_gate.base.tool_names import FORMATTERS, HOOK_RUNNERS, TYPE_CHECKERS

if TYPE_CHECKING:
    from uv_gate.tools.base import Tool


def named(name: str, role: str = "TOOL") -> "Tool":
    """Import the tool's module on demand, since a run needs few of them."""
    module = f"{__name__}.{name.replace('-', '_')}"
    __import__(module)
    tool: Tool = getattr(sys.modules[module], role)
    return tool


def linter() -> "Tool":
    return named("ruff", "LINTER")


def everything() -> list["Tool"]:
    return [linter(), *map(named, (*FORMATTERS, *TYPE_CHECKERS, *HOOK_RUNNERS))]
