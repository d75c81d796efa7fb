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

SECONDS_TO_START, _TIMES_THE_SUITE = 30, 3


def as_before(change: Change, wanted: Iterable[str]) -> Contents:
    """A link, or a file that was too big to keep, stays as it is today."""
    before, listed = change.before, list(wanted)
    before.fetch(listed)
    return {
        path: before.read(path) if path in before.files else None
        for path in listed
        if path not in before.files or before.holds_content(path)
    }


@contextlib.contextmanager
def copy(project: Project, change: Change, contents: Contents) -> Iterator[Path]:
    with project.checkout.store.scratch_for_a_copy() as scratch:
        target = scratch.resolve() / project.checkout.root.name
        copying.fill(target, project.checkout, change.after, contents)
        (target / project.name).mkdir(parents=True, exist_ok=True)
        yield target


def run(project: PreparedProject, change: Change, contents: Contents, request: Request) -> Report:
    """The request names its `import_first` from the root."""
    moved = [p for p, code in contents.items() if code is None or p not in change.after.files]
    with copy(project, change, contents) as root:
        there = project.in_copy(root, change.after.with_files_of(change.before, moved))
        folders = [root / folder for folder in request.import_first]
        return launcher.run(there, request._replace(import_first=folders))


def run_tests(
    project: PreparedProject, change: Change, wanted: Collection[str], contents: Contents
) -> Report:
    """`wanted` holds folders, files and test functions."""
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
