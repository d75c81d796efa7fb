"""Whether the files held still while the checks ran. A stash may have come and gone meanwhile."""

import os
import stat
import time
from typing import NamedTuple

from uv_gate.git import ignored, watched
from uv_gate.git.change import Change
from uv_gate.project.checkout import Checkout
from uv_gate.testrun import inputs
from uv_gate.verdict.work import Checked


class Writes(NamedTuple):
    now: Checkout
    """The checks have left the files like this."""
    paths: list[str]
    """A result is true of a tree only if none of these was written while the checks ran."""
    are_by_the_tests: bool
    ignored_fingerprint: str
    """This is empty if ignored data changed meanwhile, since a check may have read it before."""
    began: float


class Watch:
    """A watch begins before the checks do."""

    def __init__(self, ready: Checked) -> None:
        self._ready = ready
        self._began = time.time()
        self._ignored_files = ready.checkout.ignored_files

    def end(self) -> Writes:
        now = self._ready.checkout.refreshed()
        written = _files_written_since(self._ready, now, self._began)
        records = filter(None, map(inputs.recorded, self._ready.prepared))
        by_the_tests = {path for record in records for path in record.written}
        changed = watched.differing(self._ignored_files, now.ignored_files)
        is_steady = all(map(ignored.is_made_by_a_tool, set(changed) - by_the_tests))
        fingerprint = now.ignored_fingerprint if is_steady else ""
        if len(self._ready.prepared) >= len(now.projects):
            watched.IGNORED_WHEN_CHECKED.write(now.store, now.ignored_files)
        return Writes(now, written, by_the_tests.issuperset(written), fingerprint, self._began)


def _files_written_since(ready: Checked, now: Checkout, began: float) -> list[str]:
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


def _was_written(file: str, since: float) -> bool:
    """A time in the future is another machine's. A folder's time changes with each new cache."""
    try:
        status = os.stat(file)
    except OSError:
        return False
    moments = () if stat.S_ISDIR(status.st_mode) else (status.st_mtime, status.st_ctime)
    return any(since <= moment <= time.time() + 1 for moment in moments)
