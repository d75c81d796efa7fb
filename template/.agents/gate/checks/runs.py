"""What the checks found, kept by the tree they ran on, for coverage and weakening to read."""

import contextlib
import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from gate.checks import Finding
from gate.workspace import files
from gate.workspace.change import Change, Tree
from gate.workspace.projects import Checkout, Project
from gate.workspace.store import digest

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


def record(project: Project, tree: Tree, run: Run) -> None:
    store = project.checkout.store
    store.write(_name(project, tree), run._asdict())
    store.write(_name_by_code(project, tree), _name(project, tree))
    with contextlib.suppress(OSError):
        stored = (store.folder / _folder(project)).iterdir()
        for old in sorted(stored, key=lambda path: path.stat().st_mtime)[:-KEPT]:
            old.unlink()


def recorded(project: Project, tree: Tree) -> Run | None:
    """The last complete run on exactly this tree, if there was one."""
    return _read(project, _name(project, tree))


def of_same_code(project: Project, tree: Tree) -> Run | None:
    """A run on this tree, or else on one with the same Python files."""
    name = project.checkout.store.read(_name_by_code(project, tree))
    return recorded(project, tree) or (_read(project, name) if isinstance(name, str) else None)


def _name_by_code(project: Project, tree: Tree) -> str:
    code = {path: tree.files[path] for path in project.python_files(tree)}
    return f"runs/by-code/{digest(_folder(project), code)}"


def failed_since(project: Project, moment: float) -> set[str]:
    """The tests that the gate has seen fail since then, at a Stop or in `check`."""
    found = (_read(project, name) for name in _written_since(project, _folder(project), moment))
    return {test for run in found if run for test, how in run.outcomes.items() if how == "failed"}


def record_reported(checkout: Checkout, findings: list[Finding], tree: Tree | None = None) -> None:
    """Keep what the agent was told, each finding with the text of its line."""
    told = findings[:MOST_REPORTED]
    lines = {path: files.read(checkout.root / path).splitlines() for path in {f.path for f in told}}
    entries = [
        {
            "finding": f._asdict(),
            "text": b"".join(lines[f.path][f.line - 1 : f.line]).decode(errors="replace"),
        }
        for f in told
    ]
    if entries:
        checkout.store.write(f"runs/reported/{tree.id if tree else os.urandom(8).hex()}", entries)


def reported(project: Project, change: Change) -> list[tuple[Finding, str]]:
    """What the gate reported in this turn or on the tree that it began with."""
    store = project.checkout.store
    names = {f"runs/reported/{change.before.id}"}
    names.update(_written_since(project, "runs/reported", change.since) if change.since else ())
    try:
        stored: list[Any] = [entry for name in sorted(names) for entry in store.read(name) or ()]
        return [(Finding(**entry["finding"]), entry["text"]) for entry in stored]
    except (TypeError, LookupError):
        return []


def _written_since(project: Project, folder: str, moment: float) -> Iterator[str]:
    for path in (project.checkout.store.folder / folder).glob("*.json"):
        with contextlib.suppress(OSError):
            if path.stat().st_mtime >= moment:
                yield f"{folder}/{path.stem}"


def _read(project: Project, name: str) -> Run | None:
    try:
        return Run(**project.checkout.store.read(name))
    except TypeError:
        return None


def _folder(project: Project) -> str:
    """Runs with other arguments select other tests, and so cannot be compared."""
    return f"runs/{digest(project.name, project.settings.pytest_args)}"


def _name(project: Project, tree: Tree) -> str:
    return f"{_folder(project)}/{tree.id}"
