"""Whether the files held still while the checks ran. A stash may have come and gone meanwhile."""

import os
import stat
import time

from uv_gate.git.change import Change
from uv_gate.project.checkout import Checkout
from uv_gate.testrun import inputs
from uv_gate.verdict.work import Checked


def files_written_since(ready: Checked, now: Checkout, began: float) -> list[str]:
    """A result is true of a tree only if no file was written while the checks ran."""
    at_work = {*ready.change.paths, *ready.checkout.uncommitted().paths}
    found = set(Change(ready.change.after, now.tree).paths)
    for project in ready.prepared:
        record = inputs.recorded(project) or inputs.Inputs()
        read = set(record.files) - set(record.written)
        own = {*read, *filter(project.owns, at_work)}
        if written := [path for path in own if _was_written(f"{now.root}/{path}", began)]:
            inputs.note_unsteady(project)
            found.update(written)
    return sorted(found)


def were_written_by_the_tests(ready: Checked, written: list[str]) -> bool:
    if not written:
        return True
    records = filter(None, map(inputs.recorded, ready.prepared))
    return {path for record in records for path in record.written}.issuperset(written)


def _was_written(file: str, since: float) -> bool:
    """A time in the future is another machine's. A folder's time changes with each new cache."""
    try:
        status = os.stat(file)
    except OSError:
        return False
    moments = () if stat.S_ISDIR(status.st_mode) else (status.st_mtime, status.st_ctime)
    return any(since <= moment <= time.time() + 1 for moment in moments)
