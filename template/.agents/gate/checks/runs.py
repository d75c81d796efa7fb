"""What each pytest run found, kept by the tree it ran on, for coverage and weakening to read."""

import contextlib
from typing import NamedTuple

from gate.workspace.change import Tree
from gate.workspace.projects import Project
from gate.workspace.store import digest

KEPT = 20


class Run(NamedTuple):
    outcomes: dict[str, str]
    """For each `path/from/root.py::name`: passed, failed, skipped or xfailed.

    A file that failed or was skipped while being collected stands as its path alone.
    """
    coverage: dict[str, tuple[list[int], list[int]]] | None = None
    """For each source file, its executed and missing lines."""
    coverage_error: str = ""


def record(project: Project, tree: Tree, run: Run) -> None:
    store = project.checkout.store
    store.write(_name(project, tree), run._asdict())
    with contextlib.suppress(OSError):
        stored = (store.folder / _folder(project)).iterdir()
        for old in sorted(stored, key=lambda path: path.stat().st_mtime)[:-KEPT]:
            old.unlink()


def recorded(project: Project, tree: Tree) -> Run | None:
    """The last complete run on exactly this tree, if there was one."""
    return _read(project, _name(project, tree))


def failed_since(project: Project, moment: float) -> set[str]:
    """The tests that the gate has seen fail since then, at a Stop or in `check`."""
    failed = set()
    for path in (project.checkout.store.folder / _folder(project)).glob("*.json"):
        with contextlib.suppress(OSError):
            if path.stat().st_mtime >= moment:
                run = _read(project, f"{_folder(project)}/{path.stem}") or Run({})
                failed |= {test for test, outcome in run.outcomes.items() if outcome == "failed"}
    return failed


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
