"""What the checks found, kept by the tree they ran on, for coverage and weakening to read."""

import os
from typing import NamedTuple

from uv_gate.base import files
from uv_gate.base.finding import Finding
from uv_gate.base.slots import Slot
from uv_gate.git.change import Change, Tree
from uv_gate.project.checkout import Checkout, Project

KEPT = 20
MOST_REPORTED = 500


class Run(NamedTuple):
    outcomes: dict[str, str]
    """For each `path/from/root.py::name`: passed, failed, skipped or xfailed.

    A file that failed or was skipped while being collected stands as its path alone.
    """
    coverage: dict[str, tuple[list[int], list[int]]] | None = None
    """For each source file, its executed and missing lines."""
    coverage_error: str = ""
    is_selected: bool = False
    """Only some tests ran. The others' outcomes and coverage are carried over."""
    ran: int = 0
    """How many did, where it is selected."""


class _Reported(NamedTuple):
    finding: Finding
    text: str
    """Of its line."""


_RUNS = Slot("runs/by-tree", Run)
_TREE_OF_CODE = Slot("runs/by-code", str)
_IS_IN_PART = Slot("runs/in-part", bool)
_REPORTED = Slot("runs/reported", list[_Reported])
AT_STOP = Slot("runs/reported-at-stop", list[_Reported])


def record(project: Project, tree: Tree, run: Run) -> None:
    store = project.checkout.store
    _runs(project).write(store, run, tree.id)
    _TREE_OF_CODE.write(store, tree.id, _code(project, tree))
    _IS_IN_PART.write(store, run.is_selected, project.name)
    _runs(project).keep_newest(store, KEPT)


def recorded(project: Project, tree: Tree) -> Run | None:
    """The last complete run on exactly this tree, if there was one."""
    return _runs(project).read(project.checkout.store, tree.id)


def is_latest_in_part(project: Project) -> bool:
    return bool(_IS_IN_PART.read(project.checkout.store, project.name))


def of_same_code(project: Project, tree: Tree) -> Run | None:
    """A run on this tree, or else on one with the same Python files."""
    store = project.checkout.store
    twin = _TREE_OF_CODE.read(store, _code(project, tree))
    return recorded(project, tree) or _runs(project).read(store, twin)


def _code(project: Project, tree: Tree) -> object:
    code = {path: tree.files[path] for path in project.python_files(tree)}
    return project.name, project.settings.pytest_args, code


def failed_since(project: Project, moment: float) -> set[str]:
    """The tests that the gate has seen fail since then, at a Stop or in `check`."""
    found = _runs(project).values(project.checkout.store, since=moment)
    return {test for run in found for test, how in run.outcomes.items() if how == "failed"}


def record_reported(checkout: Checkout, findings: list[Finding], tree: Tree | None = None) -> None:
    """Keep what the agent was told, each finding with the text of its line."""
    told = findings[:MOST_REPORTED]
    lines = {path: files.read(checkout.root / path).splitlines() for path in {f.path for f in told}}
    entries = [
        _Reported(f, b"".join(lines[f.path][f.line - 1 : f.line]).decode(errors="replace"))
        for f in told
    ]
    if entries:
        for slot in (_REPORTED, AT_STOP) if checkout.options.is_stop else (_REPORTED,):
            slot.write(checkout.store, entries, tree.id if tree else os.urandom(8).hex())


def reported(
    project: Project, change: Change, slot: Slot[list[_Reported]] = _REPORTED
) -> list[tuple[Finding, str]]:
    """What the gate reported in this turn or on the tree that it began with."""
    store = project.checkout.store
    lists = [slot.read(store, change.before.id) or []]
    if change.since:
        lists += slot.values(store, since=change.since)
    return list(dict.fromkeys(entry for entries in lists for entry in entries))


def _runs(project: Project) -> Slot[Run]:
    """Runs with other arguments select other tests, and so cannot be compared."""
    return _RUNS.within(project.name, project.settings.pytest_args, project.plan.test)
