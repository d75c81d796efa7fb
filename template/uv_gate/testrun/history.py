"""The runs of today's tests, kept for coverage, weakening, proof and `doctor` to read."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from uv_gate.base.finding import Cause
from uv_gate.base.node_id import NodeId
from uv_gate.base.slots import Slot
from uv_gate.base.store import digest
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Tree
from uv_gate.project import debt
from uv_gate.project.checkout import Project, RunMode
from uv_gate.testrun.report import Coverage, Outcome, Report

_KEPT = 20


class Run(NamedTuple):
    """What is kept of one run on one tree."""

    outcomes: dict[NodeId, Outcome]
    coverage: Coverage | None = None
    coverage_error: str = ""
    traced_files: Sequence[str] = ()
    tests_of: Mapping[str, Sequence[NodeId]] = {}
    """Each `path::function` of the traced files has the tests that ran it."""
    deselected: Sequence[NodeId] = ()
    """pytest collected these tests, and the project's own options left them out."""


class Summary(NamedTuple):
    """The figures of a project's latest whole run."""

    tree: str = ""
    state: str = ""
    counts: Mapping[Outcome, int] = {}
    causes: Sequence[Cause] = ()
    """These are the reasons why some tests could not run."""
    seconds: float = 0
    servers: Sequence[str] = ()


_RUNS = Slot("runs/by-tree", Run)
_TREE_OF_CODE = Slot("runs/by-code", str)
_LATEST = Slot("runs/latest", Summary)
FAILING = Slot("runs/failing", list[NodeId])
"""Each project has the tests here that were red when they last ran."""


def record(project: Project, tree: Tree, run: Run) -> None:
    """Keep a run of the whole suite."""
    store = project.checkout.store
    _runs(project).write(store, run, tree.id)
    _TREE_OF_CODE.write(store, tree.id, _code(project, tree))
    _runs(project).keep_newest(store, _KEPT)


def recorded(project: Project, tree: Tree) -> Run | None:
    """Return the last whole run on exactly this tree, if there was one."""
    return _runs(project).read(project.checkout.store, tree.id)


def record_part(project: Project, tree: Tree, outcomes: dict[NodeId, Outcome]) -> None:
    """Keep what a quick look at this tree collected."""
    _runs(project).write(project.checkout.store, Run(outcomes), tree.id, "part")
    _runs(project).keep_newest(project.checkout.store, _KEPT)


def recorded_part(project: Project, tree: Tree) -> Run | None:
    """Return what the last quick look at this tree collected."""
    return _runs(project).read(project.checkout.store, tree.id, "part")


def of_same_code(project: Project, tree: Tree) -> Run | None:
    """Return a whole run on this tree, or else on one with the same Python files."""
    store = project.checkout.store
    tree_with_that_code = _TREE_OF_CODE.read(store, _code(project, tree))
    return recorded(project, tree) or _runs(project).read(store, tree_with_that_code)


def failed_since(project: Project, moment: float) -> set[NodeId]:
    """Return the tests that the gate has seen fail since that moment, at a Stop or in `check`."""
    found = _runs(project).values(project.checkout.store, since=moment)
    return {test for run in found for test, how in run.outcomes.items() if how is Outcome.FAILED}


def summarize(project: PreparedProject, tree: Tree, report: Report) -> None:
    failures = filter(None, [*report.failures.values(), report.abort])
    causes = sorted({failure.cause for failure in failures if failure.cause})
    earlier = latest(project)
    counts = Counter(report.outcomes.values())
    seconds = usual_seconds(project, earlier.seconds, report.seconds)
    if report.abort or any(not test.name for test in report.failures):
        seconds = max(seconds, earlier.seconds)  # Some tests did not get to run.
    summary = Summary(tree.id, state(project, tree), counts, causes, seconds, report.servers)
    _LATEST.write(project.checkout.store, summary, project.name)


def note_seconds(project: Project, seconds: float) -> None:
    """Keep an estimate of the suite's time, from a run that the timeout has cut short."""
    _LATEST.write(project.checkout.store, latest(project)._replace(seconds=seconds), project.name)


def latest(project: Project) -> Summary:
    return _LATEST.read(project.checkout.store, project.name) or Summary()


def latest_run(project: Project) -> Run | None:
    return _runs(project).read(project.checkout.store, latest(project).tree)


def usual_seconds(project: Project, earlier: float, now: float) -> float:
    """Return the seconds that a check usually takes, given the last figure and this run's.

    Behind a turn it is traced and has a low priority, so such a run can only lower the figure.
    """
    return min(earlier or now, now) if project.checkout.mode is RunMode.BACKGROUND else now


def state(project: PreparedProject, tree: Tree) -> str:
    """Return a digest of the files and packages, without what `adopt` writes after its run."""
    contents = {p: entry for p, entry in tree.files.items() if p not in (debt.PATH, "AGENTS.md")}
    return digest(contents, project.environment.fingerprint)


def _code(project: Project, tree: Tree) -> object:
    code = {path: tree.files[path] for path in project.python_files(tree)}
    return project.name, project.settings.pytest_args, code


def _runs(project: Project) -> Slot[Run]:
    """Runs with other arguments select other tests, and so cannot be compared."""
    return _RUNS.within(project.name, project.settings.pytest_args, project.plan.test)
