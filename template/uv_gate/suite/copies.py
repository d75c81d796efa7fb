"""A copy of the checkout with some files as they were, and a fenced pytest run in it."""

import contextlib
import hashlib
import json
import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from uv_gate.base import files
from uv_gate.base.errors import NotVerifiedError
from uv_gate.base.slots import Slot
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change
from uv_gate.project.checkout import Project
from uv_gate.suite import copying, pytest_run, selection
from uv_gate.suite.copying import Contents
from uv_gate.suite.pytest_run import Part, Report

_PLUGIN_FOLDER = Path(__file__).with_name("copy_plugin")
SECONDS_TO_START, _TIMES_THE_SUITE = 30, 3


class Run(NamedTuple):
    report: Report
    unbound: dict[str, str]
    """Each name that a test file could not bind, and the error."""
    met_watched: list[str]
    """The tests that ran a watched line."""


_RUNS = Slot("runs/in-copies", Run)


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


def run_tests(
    project: PreparedProject,
    change: Change,
    wanted: Collection[str],
    contents: Contents,
    watched: dict[str, list[int]] | None = None,
) -> Run:
    """`wanted` holds folders, files and test functions. Stop reuses a run on the same files."""
    checkout = project.checkout
    earlier = {
        p: code is not None and hashlib.sha256(code).hexdigest() for p, code in contents.items()
    }
    given = (project.name, project.environment.fingerprint, checkout.settings)
    key = (*given, change.after.id, sorted(wanted), earlier, watched)
    if checkout.options.is_stop and (stored := _RUNS.read(checkout.store, key)):
        return stored
    patient = _with_little_patience(project)
    try:
        done = _run_tests(patient, change, wanted, contents, watched)
    except pytest_run.OutOfTimeError as error:
        if patient is project:
            raise
        raise NotVerifiedError(
            f"{error.test} did not end in a copy with some files as they were before. "
            "Review the changes to the tests yourself."
        ) from None
    if done.report.is_written and not done.report.not_run:
        _RUNS.write(checkout.store, done, key)
    return done


def _with_little_patience(project: PreparedProject) -> PreparedProject:
    """An earlier test may wait for ever for what today's code no longer does."""
    if (usual := selection.whole_seconds(project)) is None:
        return project
    sooner = project.checkout.for_seconds(SECONDS_TO_START + _TIMES_THE_SUITE * usual)
    is_sooner = (sooner.deadline or 0) < (project.checkout.deadline or math.inf)
    return replace(project, checkout=sooner) if is_sooner else project


def _run_tests(
    project: PreparedProject,
    change: Change,
    wanted: Collection[str],
    contents: Contents,
    watched: dict[str, list[int]] | None,
) -> Run:
    with copy(project, change, contents) as root, project.checkout.store.scratch() as scratch:
        (notes := scratch / "notes").mkdir()
        job = {
            "copy": str(root),
            "watched": {str(root / path): lines for path, lines in (watched or {}).items()},
            "notes": str(notes),
            "met_watched": str(scratch / "met-watched"),
        }
        (scratch / "job.json").write_text(json.dumps(job))
        moved = [p for p, code in contents.items() if code is None or p not in change.after.files]
        report = pytest_run.run(
            project,
            change.after.with_files_of(change.before, moved),
            arguments=["-p", "uv_gate_earlier"],
            part=Part.of(wanted),
            copy=root,
            search_first=[_PLUGIN_FOLDER],
            variables={"UV_GATE_EARLIER": str(scratch / "job.json")},
        )
        noted = [json.loads(path.read_bytes()) for path in notes.iterdir()]
        met_watched = files.read_text(scratch / "met-watched").splitlines()
    return Run(report, {name: why for each in noted for name, why in each.items()}, met_watched)
