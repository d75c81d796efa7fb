"""Whether the files held still while the checks ran. A stash may have come and gone meanwhile."""

import os
import time

from uv_gate.git.change import Change
from uv_gate.testrun import inputs
from uv_gate.verdict.work import Checked


def files_written_since(ready: Checked, began: float) -> list[str]:
    """A result is true of a tree only if no file was written while the checks ran."""
    checkout = ready.checkout
    at_work = {*ready.change.paths, *checkout.uncommitted().paths}
    found = set(Change(ready.change.after, checkout.refreshed().tree).paths)
    for project in ready.prepared:
        read = (inputs.recorded(project) or inputs.Inputs()).files
        # Whoever only reads a SQLite database touches its log, too.
        read = [path for path in read if not path.endswith("-wal")]
        own = {*read, *filter(project.owns, at_work)}
        if written := [path for path in own if _was_written(f"{checkout.root}/{path}", began)]:
            inputs.note_unsteady(project, written[0])
            found.update(written)
    return sorted(found)


def were_written_by_the_tests(ready: Checked, written: list[str]) -> bool:
    if not written:
        return True
    records = filter(None, map(inputs.recorded, ready.prepared))
    return {path for record in records for path in record.written}.issuperset(written)


def _was_written(file: str, since: float) -> bool:
    """A time in the future is another machine's."""
    try:
        status = os.stat(file)
    except OSError:
        return False
    return any(since <= moment <= time.time() + 1 for moment in (status.st_mtime, status.st_ctime))
