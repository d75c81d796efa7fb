"""basedpyright, which takes pyright's options and answers in its format."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from uv_gate.base import files
from uv_gate.project.checkout import Project
from uv_gate.project.manifest import Manifest
from uv_gate.tools import pyright
from uv_gate.tools.base import Call

_BASELINE = ".basedpyright/baseline.json"


class BasedPyright(pyright.Pyright):
    name = "basedpyright"
    newest = "1.40.2"
    companions = ()
    also_configured_as = ("pyright",)
    hooks = ("basedpyright",)
    suppressions = ()  # It has pyright's, and those are listed once.

    @contextmanager
    def undoing_its_writes(self, project: Project, call: Call) -> Iterator[None]:
        """It drops each mended error from its baseline, and before 1.37 no option stops that."""
        before = {file: files.read(file) for file in _baselines(project, call)}
        try:
            yield
        finally:
            for file, content in before.items():
                # A baseline that has grown or is gone is somebody else's work.
                if 0 < len(files.read(file)) < len(content):
                    files.write(file, content)


def _baselines(project: Project, call: Call) -> list[Path]:
    folder = project.folder / call.folder
    configured = Manifest(folder).get("tool", "basedpyright", "baselineFile") or _BASELINE
    # With `--project`, it lies beside the config that this option names.
    others = [path for path in project.checkout.tree.files if path.endswith(_BASELINE)]
    return [folder / str(configured), *(project.root / path for path in others)]


TOOL = BasedPyright()
