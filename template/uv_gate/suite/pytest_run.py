"""Start pytest as the project needs it, and read the report that our plugin writes."""

import json
import os
import sys
import threading
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from uv_gate.base import files, paths, process
from uv_gate.base.errors import TimedOutError
from uv_gate.base.store import digest
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git import worktrees
from uv_gate.git.change import Tree
from uv_gate.project import layout
from uv_gate.project.variables import temp_folder
from uv_gate.suite import fence, pytest_setup

_PLUGIN_FOLDER = Path(__file__).with_name("plugin")


OLDEST_PYTEST = (7,)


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
    passed_over: Sequence[str] = ()
    """Of the tests to leave out, those that still exist."""
    has_own_coverage: bool = False
    """The project's options have pytest-cov measure it."""
    seconds: float = 0
    read: Sequence[str] = ()
    """The files that the run opened or imported, and the folders that it listed, from the root."""
    variables: Sequence[str] = ()
    """Those that it looked up. `*` stands for all."""


class OutOfTimeError(TimedOutError):
    def __init__(self, message: str, test: str, failures: dict[str, Failure]) -> None:
        super().__init__(message)
        self.test = test
        self.failures = failures
        """Of the tests that ran until then."""


class Part(NamedTuple):
    """Some of the tests: those of `files`, cut down by `only` or by `leave_out`."""

    files: list[str]
    only: Sequence[str] = ()
    leave_out: Sequence[str] = ()
    measured: Sequence[str] = ()
    """The files whose coverage is of interest."""

    @classmethod
    def of(cls, wanted: Collection[str]) -> "Part":
        """These folders, files, test functions and cases."""
        return cls(sorted({each.partition("::")[0] for each in wanted}), only=sorted(wanted))


def provide(project: PreparedProject) -> tuple[list[str], dict[str, str]]:
    """The command that runs the tests, up to the places, and its variables."""
    project.need_packages()
    project.environment.require("pytest", OLDEST_PYTEST)
    files.remove_tree(temp_folder(project))
    setup = pytest_setup.of(project)
    nested = [
        f"--ignore={project.root / other.name}"
        for other in project.checkout.projects
        if other.name != project.name and paths.is_within(other.name, project.name)
    ]
    nested += [
        f"--ignore={project.root / p}" for p in worktrees.inside(project.checkout.repository)
    ]
    command = [project.environment.python, "-m", "pytest", *setup.options, *nested]
    return command, with_import_path(project, project.variables(of_a_command=setup.variables))


def with_import_path(project: PreparedProject, variables: dict[str, str]) -> dict[str, str]:
    """For code that no install has put there, and for the gate's plugins that a plan may name."""
    folders = [*pytest_setup.source_folder(project), variables.get("PYTHONPATH")]
    if "uv_gate_" in f"{project.plan.test} {project.plan.env}":
        folders.append(_PLUGIN_FOLDER)
    return variables | {"PYTHONPATH": paths.search_path(folders)}


def run(
    project: PreparedProject,
    tree: Tree,
    *,
    arguments: Sequence[str] = (),
    is_measuring: bool = False,
    stops_at_missing_module: bool = False,
    part: Part | None = None,
    reach: Path | None = None,
    copy: Path | None = None,
    search_first: Sequence[Path] = (),
    variables: dict[str, str] | None = None,
) -> Report:
    """With `copy`, run in that copy of the checkout, in the same environment.

    With `reach`, write into that folder which functions each test ran.
    """
    root = copy or project.checkout.root
    there = project.in_copy(copy, tree) if copy else project
    (command, given), setup = provide(there), pytest_setup.of(there)
    memo = f"statements-{digest(project.name, project.environment.fingerprint)}.json"
    started = time.monotonic()
    with project.checkout.store.scratch() as scratch:
        job = {
            "sources": layout.shipped(project, tree) if is_measuring else None,
            "reported": part and [str(root / path) for path in part.measured],
            "memo": str((scratch if copy else project.checkout.store.folder / "runs") / memo),
            "stops_at_missing_module": stops_at_missing_module,
            "root": str(root),
            "project": str(there.folder),
            "reach": reach and str(reach),
            **(part._asdict() if part else {"files": None}),
        }
        (scratch / "job.json").write_text(json.dumps(job))
        command += [
            *("-p", "uv_gate_unanswered"),
            *("-p", "uv_gate_report", f"--uv-gate-job={scratch / 'job.json'}"),
            # An empty cache leaves `--last-failed` and `--stepwise` nothing to leave out.
            *("-o", f"cache_dir={scratch / 'cache'}", "--color=no"),
            # Showing the source of each frame can take far longer than the tests did.
            "--tb=line",
            # A failure that is debt must not hide the tests after it.
            *("--maxfail=0", "--continue-on-collection-errors"),
            *arguments,
            *setup.places,
        ]
        given |= (variables or {}) | {
            "PYTHONPATH": paths.search_path([_PLUGIN_FOLDER, *search_first, given["PYTHONPATH"]]),
            "COVERAGE_FILE": str(scratch / "coverage"),
        }
        if copy or fence.is_up(project.checkout):
            given |= fence.put_up(project.checkout, copy, scratch)
        with _following(project, scratch), project.run(command, setup.folder, **given) as output:
            report = _read(scratch, output)._replace(seconds=time.monotonic() - started)
        report = _with_what_it_read(report, scratch, root)
        return _with_what_met_the_fence(project, scratch, report)


def _read(scratch: Path, output: process.Output) -> Report:
    if not (scratch / "report.json").exists():
        last = [
            f"It was at {test}." for test, *_ in files.read_json_lines(scratch / "progress")[-1:]
        ]
        return Report(output.code, "\n".join([output.tail(), *last]), False, {}, {}, [])
    written = json.loads((scratch / "report.json").read_bytes())
    written["failures"] = {test: Failure(*at) for test, at in written["failures"].items()}
    written["passed_over"] = json.loads(files.read(scratch / "passed-over.json") or "[]")
    return Report(output.code, output.tail(), True, **written)


def _with_what_it_read(report: Report, scratch: Path, root: Path) -> Report:
    notes = [note for file in scratch.glob("read-*.json") for note in files.read_json_lines(file)]
    written = {path for note in notes for path in note["written"]}
    read = {
        files.relative(path, root) + ("/" if path.endswith(os.sep) else "")
        for path in {path for note in notes for path in note["read"]} - written
    }
    variables = {name for note in notes for name in note["variables"]}
    return report._replace(read=sorted(read), variables=sorted(variables))


def _with_what_met_the_fence(project: PreparedProject, scratch: Path, report: Report) -> Report:
    """Such a test counts as failed, though it caught the error."""
    said = {test: failure.message for test, failure in report.failures.items()}
    is_cut_off = not report.is_written or bool(report.not_run)
    met = fence.stopped(project.checkout, scratch, said | ({"": report.said} if is_cut_off else {}))
    if met and is_cut_off:
        report = report._replace(said=f"{report.said}\n{next(iter(met.values()))}")
    if not report.is_written:
        return report
    lines = {test: failure.line for test, failure in report.failures.items()}
    return report._replace(
        outcomes=report.outcomes | dict.fromkeys(met, "failed"),
        failures=report.failures | {t: Failure(lines.get(t, 0), why) for t, why in met.items()},
    )


@contextmanager
def _following(project: PreparedProject, scratch: Path) -> Iterator[None]:
    """Show how far the tests are, and say so if their time runs out."""
    is_done = threading.Event()

    def show() -> None:
        while not is_done.wait(5):
            *_, (_, done, _) = [
                ("", "collecting", None),
                *files.read_json_lines(scratch / "progress"),
            ]
            print(f"  tests: {done} ...", file=sys.stderr)

    if project.checkout.options.shows_progress:
        threading.Thread(target=show, daemon=True).start()
    try:
        yield
    except TimedOutError as error:
        if not (steps := files.read_json_lines(scratch / "progress")):
            raise
        failures = {test: Failure(*failure) for test, _, failure in steps if failure}
        test, done, _ = steps[-1]
        message = f"{error} After {done} tests, it was at {test}."
        raise OutOfTimeError(message, test, failures) from None
    finally:
        is_done.set()
