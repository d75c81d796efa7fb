"""Whether the files held still while the checks ran. A stash may have come and gone meanwhile."""

import os
import time

from uv_gate.git.change import Change
from uv_gate.testrun import inputs
from uv_gate.verdict.work import Checked


def files_moved(ready: Checked, began: float) -> list[str]:
    """A result belongs to a tree only if there are none."""
    checkout = ready.checkout
    at_work = {*ready.change.paths, *checkout.uncommitted().paths}
    found = set(Change(ready.change.after, checkout.refreshed().tree).paths)
    for project in ready.prepared:
        read = (inputs.of(project) or inputs.Inputs()).files
        own = {*read, *filter(project.owns, at_work)}
        if moved := [path for path in own if _was_written(f"{checkout.root}/{path}", began)]:
            inputs.spoil(project, moved[0])
            found.update(moved)
    return sorted(found)


def are_the_tests_own(ready: Checked, moved: list[str]) -> bool:
    records = filter(None, map(inputs.of, ready.prepared)) if moved else ()
    return {path for record in records for path in record.written}.issuperset(moved)


def _was_written(file: str, since: float) -> bool:
    """A time in the future is another machine's."""
    try:
        status = os.stat(file)
    except OSError:
        return False
    return any(since <= moment <= time.time() + 1 for moment in (status.st_mtime, status.st_ctime))
