"""A copy of the checkout in which some files differ, and a run of some tests in it."""

import contextlib
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from uv_gate.base.errors import NotVerifiedError
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change
from uv_gate.project.checkout import Project
from uv_gate.testrun import copying, history, launcher
from uv_gate.testrun.copying import Contents
from uv_gate.testrun.launcher import Request, Selection
from uv_gate.testrun.report import Report

SECONDS_TO_START = 30
_TIMES_THE_SUITE = 3


def as_before(change: Change, wanted: Iterable[str]) -> Contents:
    """Return the wanted files as they were. A link, or a file too big to keep, is left out."""
    before = change.before
    listed = list(wanted)
    before.fetch(listed)
    return {
        path: before.read(path) if path in before.files else None
        for path in listed
        if path not in before.files or before.holds_content(path)
    }


@contextlib.contextmanager
def copy(project: Project, change: Change, contents: Contents) -> Iterator[Path]:
    """Yield the root of a temporary copy of today's files, with these contents in their place."""
    with project.checkout.store.scratch_for_a_copy() as scratch:
        target = scratch.resolve() / project.checkout.root.name
        copying.fill(target, project.checkout, change.after, contents)
        (target / project.name).mkdir(parents=True, exist_ok=True)
        yield target


def run(project: PreparedProject, change: Change, contents: Contents, request: Request) -> Report:
    """Run pytest in a copy with these contents. The request's `import_first` starts at the root."""
    moved = [
        path
        for path, content in contents.items()
        if content is None or path not in change.after.files
    ]
    with copy(project, change, contents) as root:
        in_the_copy = project.in_copy(root, change.after.with_files_of(change.before, moved))
        folders = [root / folder for folder in request.import_first]
        return launcher.run(in_the_copy, request._replace(import_first=folders))


def run_tests(
    project: PreparedProject, change: Change, wanted: Collection[str], contents: Contents
) -> Report:
    """Run the wanted folders, files and test functions in a copy with these contents."""
    if usual := history.latest(project).seconds:
        # An earlier test may wait for ever for what today's code no longer does.
        project = project.for_seconds(SECONDS_TO_START + _TIMES_THE_SUITE * usual)
    report = run(project, change, contents, Request(Selection.of(wanted)))
    if report.ending.is_timed_out:
        raise NotVerifiedError(
            f"{report.last_started or 'pytest'} did not end in a copy with some files as they were "
            "before. Review the changes to the tests yourself."
        )
    return report
