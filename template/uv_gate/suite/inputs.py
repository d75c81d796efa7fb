"""What a project's tests were seen to read. It decides which changes start them."""

import os
import posixpath
from collections.abc import Collection, Sequence
from typing import NamedTuple

from uv_gate.base import paths
from uv_gate.base.slots import Slot
from uv_gate.project.checkout import Project


class Inputs(NamedTuple):
    files: Sequence[str] = ()
    """From the root. Some may be missing, and were looked for."""
    variables: Sequence[str] = ()
    """In capitals. `*` stands for all."""

    def among(self, changed: Collection[str], new: Collection[str]) -> list[str]:
        """A new file counts where others of its kind were read, as `*.md` finds one more."""
        known = set(self.files)
        kinds = set(map(_kind, known)) if new else set()
        return [path for path in changed if path in known or (path in new and _kind(path) in kinds)]


_INPUTS = Slot("runs/inputs", Inputs)


def record(
    project: Project, read: Collection[str], variables: Collection[str], *, is_whole: bool
) -> None:
    earlier = (None if is_whole else of(project)) or Inputs()
    kept = {path for path in read if _is_input(project, path)}.union(earlier.files)
    found = Inputs(sorted(kept), sorted({*variables, *earlier.variables}))
    _INPUTS.write(project.checkout.store, found, project.name)


def of(project: Project) -> Inputs | None:
    """None before the first run."""
    return _INPUTS.read(project.checkout.store, project.name)


def _is_input(project: Project, path: str) -> bool:
    """Outside the checkout, what is gone again was a test's own temporary file."""
    if path.endswith("/") or paths.is_tool_output(path) or path.startswith(".git/"):
        return False
    is_outside = path.startswith("../") or os.path.isabs(path)
    return not is_outside or ("/pytest-of-" not in path and (project.root / path).is_file())


def _kind(path: str) -> tuple[str, str]:
    return path.partition("/")[0] if "/" in path else "", posixpath.splitext(path)[1]
