"""Whether the files held still while the checks ran. A stash may have come and gone meanwhile."""

import os
import time
from collections.abc import Sequence

from uv_gate.git.change import Change
from uv_gate.project.checkout import Checkout, Project
from uv_gate.suite import inputs


def has_held_still(
    checkout: Checkout, projects: Sequence[Project], change: Change, began: float
) -> bool:
    """If not, no later run builds on what their tests did."""
    at_work, is_steady = {*change.paths, *checkout.uncommitted().paths}, True
    for project in projects:
        read = (inputs.of(project) or inputs.Inputs()).files
        own = {*read, *filter(project.owns, at_work)}
        if moved := next((p for p in own if _was_written(f"{checkout.root}/{p}", began)), ""):
            inputs.spoil(project, moved)
            is_steady = False
    return is_steady


def _was_written(file: str, since: float) -> bool:
    """A time in the future is another machine's."""
    try:
        status = os.stat(file)
    except OSError:
        return False
    return any(since <= moment <= time.time() + 1 for moment in (status.st_mtime, status.st_ctime))
