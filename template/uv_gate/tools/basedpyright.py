"""basedpyright, which is called and answers as pyright is and does."""

from pathlib import Path

from uv_gate.envs.prepared import PreparedProject
from uv_gate.tools import pyright
from uv_gate.tools.base import Call, has_text, with_options


class BasedPyright(pyright.Pyright):
    name, newest = "basedpyright", "1.40.2"
    companions = ()
    hooks = ("basedpyright",)
    suppressions = ()  # They are pyright's.

    def config_in(self, folder: Path) -> str:
        """It reads pyright's config too, which is no sign of it."""
        has_table = has_text(folder / "pyproject.toml", r"(?m)^\s*\[+\s*tool\.basedpyright")
        return "pyproject.toml" if has_table else ""

    def completed(self, project: PreparedProject, call: Call) -> Call:
        """Left to itself, it rewrites its baseline whenever an error in that is gone."""
        has_baseline = (project.folder / call.folder / ".basedpyright").is_dir()
        if has_baseline and self.version(project) >= (1, 37):
            return with_options(call, "--baselinemode=discard")
        return call


TOOL = BasedPyright()
