"""Start pytest as the project needs it, and read the report that our plugin writes."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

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


def run(
    project: Project,
    tree: Tree,
    *,
    arguments: Sequence[str] = (),
    is_measuring: bool = False,
    copy: Path | None = None,
    search_first: Sequence[Path] = (),
    variables: dict[str, str] | None = None,
) -> Report:
    """With `copy`, run in that copy of the checkout, but in the project's own environment."""
    root = copy or project.checkout.root
    folder = root / project.name
    search_path = [*map(str, search_first), str(_PLUGIN_FOLDER), os.getenv("PYTHONPATH")]
    if not project.manifest.is_installable and "src" in project.sources(tree):
        search_path.append(str(folder / "src"))  # Nothing else would put it there.
    nested = [
        project.local(other.name)
        for other in project.checkout.projects(tree)
        if other is not project and other.folder.is_relative_to(project.folder)
    ]
    with project.checkout.store.scratch() as scratch:
        job = {"sources": project.sources(tree) if is_measuring else None}
        (scratch / "job.json").write_text(json.dumps(job))
        command = [
            *project.environment.python_with("pytest", *["coverage"] * is_measuring),
            *("-m", "pytest", "-p", "uv_gate_report", f"--uv-gate-job={scratch / 'job.json'}"),
            # An empty cache leaves `--last-failed` and `--stepwise` nothing to leave out.
            *("-o", f"cache_dir={scratch / 'cache'}", "--color=no"),
            *project.settings.pytest_args,
            # A failure that is debt must not hide the tests after it.
            *("--maxfail=0", "--continue-on-collection-errors"),
            *(f"--ignore={other}" for other in nested),
            *arguments,
        ]
        variables = (variables or {}) | {
            "PYTHONPATH": os.pathsep.join(filter(None, search_path)),
            "COVERAGE_FILE": str(scratch / "coverage"),
        }
        with project.run(command, folder, **variables) as output:
            if not (scratch / "report.json").exists():
                return Report(output.code, output.tail(), False, {}, {}, [])
            written = json.loads((scratch / "report.json").read_bytes())
            return _read(written, root, output.code, output.tail())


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
    )
