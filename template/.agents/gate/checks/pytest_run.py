"""Start pytest as the project needs it, and read the report that our plugin writes."""

import json
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from gate.checks import pytest_setup
from gate.workspace import files, paths
from gate.workspace.change import Tree
from gate.workspace.projects import Project

_PLUGIN_FOLDER = Path(__file__).with_name("plugin")


class Failure(NamedTuple):
    line: int
    message: str


class Report(NamedTuple):
    """Tests are named `path/from/root.py::name`; a file that did not load, by its path alone."""

    code: int
    said: str
    """The end of pytest's output."""
    is_written: bool
    """False when pytest ended before it could report."""
    outcomes: dict[str, str]
    """passed, failed, skipped or xfailed."""
    failures: dict[str, Failure]
    not_run: list[str]
    coverage: dict[str, tuple[list[int], list[int]]] | None = None
    coverage_error: str = ""
    stopped_early: bool = False


def provide(project: Project, folder: Path) -> tuple[list[str], dict[str, str]]:
    """Install what is missing. Returns the command that runs the tests there, and its variables."""
    setup, environment = pytest_setup.of(project), project.environment
    layers, variables = [], {}
    if setup.django.value:
        variables["DJANGO_SETTINGS_MODULE"] = setup.django.value
        if "pytest-django" not in environment.installed():
            layers.append(environment.layer("django", ["pytest-django"]))
    nested = [
        f"--ignore={project.local(other.name)}"
        for other in project.checkout.projects(project.checkout.latest_tree())
        if other is not project and other.folder.is_relative_to(project.folder)
    ]
    options = [*setup.options, *nested, *project.settings.pytest_args]
    variables = with_import_path(project, folder, environment.variables(*layers) | variables)
    return [environment.python, "-m", "pytest", *options], variables


def with_import_path(project: Project, folder: Path, variables: dict[str, str]) -> dict[str, str]:
    """For code that no install has put there."""
    own = [folder / name for name in pytest_setup.of(project).folders]
    return variables | {"PYTHONPATH": paths.search_path([*own, variables.get("PYTHONPATH")])}


def run(
    project: Project,
    tree: Tree,
    *,
    arguments: Sequence[str] = (),
    is_measuring: bool = False,
    stops_at_missing_module: bool = False,
    copy: Path | None = None,
    search_first: Sequence[Path] = (),
    variables: dict[str, str] | None = None,
) -> Report:
    """With `copy`, run in that copy of the checkout, but in the project's own environment."""
    root = copy or project.checkout.root
    folder = root / project.name
    command, given = provide(project, folder)
    with project.checkout.store.scratch() as scratch:
        job = {
            "sources": project.sources(tree) if is_measuring else None,
            "stops_at_missing_module": stops_at_missing_module,
        }
        (scratch / "job.json").write_text(json.dumps(job))
        command += [
            *("-p", "uv_gate_report", f"--uv-gate-job={scratch / 'job.json'}"),
            # An empty cache leaves `--last-failed` and `--stepwise` nothing to leave out.
            *("-o", f"cache_dir={scratch / 'cache'}", "--color=no"),
            # A failure that is debt must not hide the tests after it.
            *("--maxfail=0", "--continue-on-collection-errors"),
            *arguments,
        ]
        given |= (variables or {}) | {
            "PYTHONPATH": paths.search_path([*search_first, _PLUGIN_FOLDER, given["PYTHONPATH"]]),
            "COVERAGE_FILE": str(scratch / "coverage"),
        }
        with _showing_progress(project, scratch), project.run(command, folder, **given) as output:
            if not (scratch / "report.json").exists():
                return Report(output.code, output.tail(), False, {}, {}, [])
            written = json.loads((scratch / "report.json").read_bytes())
            return _read(written, root, output.code, output.tail())


@contextmanager
def _showing_progress(project: Project, scratch: Path) -> Iterator[None]:
    is_done = threading.Event()

    def show() -> None:
        while not is_done.wait(5):
            print(f"  tests: {files.read_text(scratch / 'progress') or 'collecting'} ...")

    if project.checkout.shows_progress:
        threading.Thread(target=show, daemon=True).start()
    try:
        yield
    finally:
        is_done.set()


def _read(written: dict[str, Any], root: Path, code: int, said: str) -> Report:
    def from_root(test: str) -> str:
        file, separator, name = test.partition("::")
        path = os.path.relpath(os.path.join(written["root"], file), root)
        return Path(path).as_posix() + separator + name

    measured = written.get("coverage")
    return Report(
        code,
        said,
        True,
        {from_root(test): outcome for test, outcome in written["outcomes"].items()},
        {from_root(test): Failure(*failure) for test, failure in written["failures"].items()},
        list(map(from_root, written["not_run"])),
        measured and {from_root(file): lines for file, lines in measured.items()},
        written.get("coverage_error", ""),
        written["stopped_early"],
    )
