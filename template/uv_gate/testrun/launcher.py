"""Start pytest as the plan has it, with the gate's plugin, and behind a fence where one is due."""

import json
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from uv_gate.base import files, paths, process, records, stale_caches
from uv_gate.base.errors import NotVerifiedError, TimedOutError
from uv_gate.base.store import CODE, digest
from uv_gate.envs import loaded_packages
from uv_gate.envs.prepared import PreparedProject
from uv_gate.fence import blind_spots, leftovers, policy, system
from uv_gate.fence.blind_spots import Place
from uv_gate.fence.system import SystemFence
from uv_gate.git import worktrees
from uv_gate.project import layout
from uv_gate.project.checkout import RunMode
from uv_gate.project.variables import empty_temp_folder, temp_folder
from uv_gate.testrun import pytest_setup, report
from uv_gate.testrun.report import Report

OLDEST_PYTEST = (7,)
_PLUGIN_FOLDER = Path(__file__).parents[1] / "pytest_plugin"
_JOB = "UV_GATE_JOB"


class Selection(NamedTuple):
    """A part of the suite."""

    ranks: Mapping[str, int]
    """The keys are folders, files, test functions and cases. The lowest rank runs first."""
    collects_all: bool = False
    """The other files of tests are imported too, as in a whole run."""

    @classmethod
    def of(cls, wanted: Iterable[str]) -> "Selection":
        return cls(dict.fromkeys(wanted, 0))


class Trace(NamedTuple):
    """A request that the plugin note which functions each test runs."""

    files: Sequence[str] = ()
    """Only these files are traced. With none, all are, and so are the files that a test opens."""
    seconds: float = 0
    """On Python 3.11, where it slows the tests, tracing ends after so long. With 0 it goes on."""


class Bugs(NamedTuple):
    """The bugs that are planted in a copy."""

    order: Sequence[tuple[int, bool]]
    """Each entry is a bug's probe, and whether a test may feel it without running its line."""
    modules: Sequence[str]
    """The tests must import these modules from the copy."""


class Request(NamedTuple):
    """What a run is to do. By default it runs the whole suite, and measures nothing."""

    selection: Selection | None = None
    seconds: float = 0
    """If given, no further test starts after so many."""
    measures_coverage: bool = False
    trace: Trace | None = None
    bugs: Bugs | None = None
    import_first: Sequence[Path] = ()
    """These folders of a copy go before the installed packages."""


def provide(project: PreparedProject) -> tuple[list[str], dict[str, str]]:
    """Return the command that runs the tests, without the paths to collect, and its variables."""
    project.need_packages()
    project.environment.require("pytest", OLDEST_PYTEST)
    empty_temp_folder(project)
    setup = pytest_setup.of(project)
    nested = [
        other.name
        for other in project.checkout.projects
        if other.name != project.name and paths.is_within(other.name, project.name)
    ]
    nested += worktrees.inside(project.checkout.repository)
    command = [project.environment.python, "-m", "pytest", *setup.options]
    command += [f"--ignore={project.root / folder}" for folder in nested]
    return command, with_import_path(project, project.variables(of_a_command=setup.variables))


def with_import_path(project: PreparedProject, variables: dict[str, str]) -> dict[str, str]:
    """Add to PYTHONPATH the code that is not installed, and any plugin of ours in the plan."""
    folders = [*pytest_setup.source_folder(project), variables.get("PYTHONPATH")]
    if "uv_gate_" in f"{project.plan.test} {project.plan.env}":
        folders.append(_PLUGIN_FOLDER)
    return variables | {"PYTHONPATH": paths.search_path(folders)}


def run(project: PreparedProject, request: Request) -> Report:
    """Run pytest, in the project's copy if it has one. At the deadline, report what has run."""
    policy.require_permission_to_run(project.checkout)
    ran = _run(project, request)
    errors = [ran.ending.said, *(failure.message for failure in ran.failures.values())]
    if any(map(stale_caches.DAMAGED_BYTECODE.search, errors)):
        files.remove_tree(project.checkout.store.bytecode)
        return _run(project, request)
    return ran


def _run(project: PreparedProject, request: Request) -> Report:
    command, variables = provide(project)
    setup = pytest_setup.of(project)
    with project.checkout.store.scratch() as scratch:
        command += [
            *("-p", "uv_gate_plugin.main", "--color=no"),
            # An empty cache leaves `--last-failed` and `--stepwise` nothing to leave out.
            *("-o", f"cache_dir={scratch / 'cache'}"),
            # Showing the source of each frame can take far longer than the tests did.
            "--tb=line",
            # A failure that is debt must not hide the tests after it.
            *("--maxfail=0", "--continue-on-collection-errors"),
            *setup.places,
        ]
        variables |= {
            "PYTHONPATH": paths.search_path([_PLUGIN_FOLDER, variables["PYTHONPATH"]]),
            "COVERAGE_FILE": str(scratch / "coverage"),
            _JOB: str(scratch / "job.json"),
        }
        fence = _system_fence(project, request, scratch)
        if fence:
            command = fence.around(command)
            variables |= _own_folders(project, scratch)
        is_fenced = bool(project.copy) or policy.is_up_in_place(project.checkout)
        _write_the_job(project, request, scratch, fence, is_fenced=is_fenced)
        began = time.monotonic()
        deadline = project.checkout.deadline
        with _watching(project, scratch):
            try:
                with process.run(
                    command, setup.folder, variables, deadline, stop_file=scratch / "stop"
                ) as output:
                    if fence and (why := fence.why_down(output)):
                        raise NotVerifiedError(f"the system's fence did not come up: {why}")
                    ending = report.Ending(output.code, output.tail())
            except TimedOutError as error:
                ending = report.Ending(0, str(error), is_timed_out=True)
        seconds = time.monotonic() - began
        ran = report.read(project, scratch / "notes", ending, seconds, is_fenced=is_fenced)
    if is_fenced and not (fence and fence.stops_everything()):
        _note_what_the_fence_did_not_see(project, ran, fence)
    return ran


def _note_what_the_fence_did_not_see(
    project: PreparedProject, ran: Report, fence: SystemFence | None
) -> None:
    place = Place.REPOSITORY
    if project.copy:
        place = Place.COPY if fence else Place.COPY_WITHOUT_THE_SYSTEMS_FENCE
    packages = loaded_packages.compiled(loaded_packages.find(project.environment, ran.loaded))
    programs = [note["name"] for note in ran.notes["program"]]
    blind_spots.note(project.checkout.store, place, [*packages, *programs])


def _is_throw_away(project: PreparedProject) -> bool:
    """Tell whether the run takes place in a copy: one of its own, or that of a trial."""
    return bool(project.copy) or policy.is_a_trial(project.checkout)


def _system_fence(project: PreparedProject, request: Request, scratch: Path) -> SystemFence | None:
    """A run with planted bugs always gets one, and so never starts where that does not come up."""
    store = project.checkout.store
    is_offline = request.bugs is not None
    if not is_offline and (not _is_throw_away(project) or system.why_down(store, is_offline=False)):
        return None
    folders = [project.root, store.bytecode, _cache_folder(project), temp_folder(project)]
    for folder in folders:
        folder.mkdir(parents=True, exist_ok=True)
    return SystemFence(store, scratch, folders, is_offline=is_offline)


def _cache_folder(project: PreparedProject) -> Path:
    return project.checkout.store.folder / "runs" / "cache-of-copies"


def _own_folders(project: PreparedProject, scratch: Path) -> dict[str, str]:
    (scratch / "t").mkdir()  # The name is short, since the path of a socket has a limit.
    return {"TMPDIR": str(scratch / "t"), "XDG_CACHE_HOME": str(_cache_folder(project))}


def _write_the_job(
    project: PreparedProject,
    request: Request,
    scratch: Path,
    fence: SystemFence | None,
    *,
    is_fenced: bool,
) -> None:
    """Write the instructions that the plugin reads as `JOB`."""
    checkout = project.checkout
    job = {
        "root": str(project.root),
        "project": str(project.folder),
        "original": str(checkout.root.resolve()) if project.copy else None,
        "gates_folders": [str(checkout.store.folder.parent), str(CODE)],
        "started": time.time(),
        "seconds": request.seconds,
        "is_partial": bool(request.selection),
        "stops_at_missing_module": checkout.mode is RunMode.PLANNING,
        "import_first": list(map(str, request.import_first)),
        "trace": records.to_json(request.trace),
        "bugs": records.to_json(request.bugs),
        "coverage": None,
        "fence": None,
    }
    if request.measures_coverage:
        memo = f"statements-{digest(project.name, project.environment.fingerprint)}.json"
        folder = scratch if _is_throw_away(project) else checkout.store.folder / "runs"
        sources = layout.shipped(project, (project.copy or checkout).tree)
        job["coverage"] = {"sources": sources, "memo": str(folder / memo)}
    if is_fenced:
        job["fence"] = policy.rules_for_the_audit_hook(
            checkout, fence, is_in_a_copy=bool(project.copy)
        )
    (scratch / "notes").mkdir()
    (scratch / "job.json").write_text(json.dumps(job))
    if request.selection:
        (scratch / "selection.json").write_text(json.dumps(request.selection._asdict()))


@contextmanager
def _watching(project: PreparedProject, scratch: Path) -> Iterator[None]:
    """Show a person at a terminal how far the tests are, and clean up after a run in a copy."""
    is_done = threading.Event()

    def show() -> None:
        while not is_done.wait(5):
            print(f"  tests: {report.progress(scratch / 'notes')} ...", file=sys.stderr)

    if not project.copy and not project.checkout.mode.is_of_a_turn:
        threading.Thread(target=show, daemon=True).start()
    try:
        yield
    finally:
        is_done.set()
        if _is_throw_away(project):
            leftovers.end_processes_with(_JOB, str(scratch / "job.json"))
            empty_temp_folder(project)
