"""basedpyright, which is called and answers as pyright is and does."""

from pathlib import Path

from uv_gate.tools import pyright
from uv_gate.tools.base import has_text


class BasedPyright(pyright.Pyright):
    name, newest = "basedpyright", "1.40.2"
    companions = ()
    hooks = ("basedpyright",)
    suppressions = ()  # They are pyright's.

    def config_in(self, folder: Path) -> str:
        """It reads pyright's config too, which is no sign of it."""
        has_table = has_text(folder / "pyproject.toml", r"(?m)^\s*\[+\s*tool\.basedpyright")
        return "pyproject.toml" if has_table else ""


TOOL = BasedPyright()
