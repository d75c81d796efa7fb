"""Try the planted bugs on one project's tests, in a copy behind the system's fence."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from uv_gate.base import paths
from uv_gate.base.node_id import NodeId
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change, Tree
from uv_gate.mutation.dependency_map import Reach
from uv_gate.mutation.operators import Kind
from uv_gate.mutation.targets import Target
from uv_gate.selection import nearest
from uv_gate.source import diff
from uv_gate.testrun import copies, history
from uv_gate.testrun.copying import Contents
from uv_gate.testrun.launcher import Bugs, Request, Selection
from uv_gate.testrun.report import OUTSIDE, Notes, Report

_FEW_TESTS = 40


class Evidence(NamedTuple):
    sound: set[NodeId]
    """The tests that passed in the copy with no bug on. Only these can catch one."""
    visitors: dict[int, set[NodeId]]
    """For each probe, the tests that came by."""
    direct: dict[int, set[NodeId]]
    """For each result, the tests that get it themselves or through a library."""
    caught: set[int]
    missed: set[int]
    void: set[int]
    """Bugs that show nothing: the fence stopped the test, or the result differs from run to run."""
    is_cut_short: bool


def run(
    project: PreparedProject,
    change: Change,
    targets: Sequence[Target],
    reach: Reach,
    contents: Contents,
) -> Evidence:
    seconds = max(0.1, (project.checkout.deadline or 0) - time.monotonic())
    modules = [module_of(path, change.after) for path in contents]
    request = Request(
        _tests_to_run(project, change, targets, reach, seconds),
        seconds,
        bugs=Bugs(_in_order(targets, reach), [name for name, _ in modules]),
        import_first=import_folders(project, [home for _, home in modules]),
    )
    return _evidence(project, copies.run(project, change, contents, request))


def module_of(path: str, tree: Tree) -> tuple[str, str]:
    """The module's name, and the folder from which it has that name."""
    parts = path.removesuffix(".py").split("/")
    start = len(parts) - 1
    while start and "/".join([*parts[:start], "__init__.py"]) in tree.files:
        start -= 1
    return ".".join(parts[start:]).removesuffix(".__init__"), "/".join(parts[:start]) or "."


def import_folders(project: PreparedProject, homes: list[str]) -> list[Path]:
    """Any other folder may be a namespace package, and its modules would hide their namesakes."""
    return sorted(map(Path, {project.path_of("."), project.path_of("src")}.intersection(homes)))


def _tests_to_run(
    project: PreparedProject,
    change: Change,
    targets: Sequence[Target],
    reach: Reach,
    seconds: float,
) -> Selection:
    """All that may run a function, if those fit into half of the time. The nearest go first."""
    possible = {test for target in targets for test in reach.possible(target.function)}
    known = {test for target in targets for test in reach.known(target.function)}
    edited = {each.node_id for each in diff.of(change).functions}
    modules = {target.function.path for target in targets}
    own_files = nearest.namesakes(modules, {test.path for test in possible})
    ranks: dict[str, int] = {
        test: [test.function in edited, test.path in own_files, test in known, True].index(True)
        for test in sorted(possible)
    }
    needed = history.latest(project).seconds * len(possible) / len(reach.passing)
    if needed < seconds / 2:
        return Selection(ranks)
    others = sorted((test for test in ranks if ranks[test] >= 2), key=ranks.__getitem__)
    left_out = set(others[_FEW_TESTS if known or len(others) <= _FEW_TESTS else 0 :])
    return Selection({test: rank for test, rank in ranks.items() if test not in left_out})


def _in_order(targets: Sequence[Target], reach: Reach) -> list[tuple[int, bool]]:
    """Each function's first bug, then each one's second, and so on."""
    ranked = []
    for target in targets:
        # A decorator may keep a result for later tests, as a shared fixture does.
        may_last = bool(target.function.node.decorator_list) or reach.is_shared(target.function)
        for rank, (probe, bug) in enumerate(target.bugs.items()):
            ranked.append((rank, probe, may_last or bug.kind is Kind.EVERY_RESULT))
    return [(probe, may_last) for _, probe, may_last in sorted(ranked)]


def _evidence(project: PreparedProject, report: Report) -> Evidence:
    notes = report.notes
    sound = {NodeId(note["test"]) for note in notes["sound"]} - report.failures.keys()
    if any(not note["are_of_the_copy"] for note in notes["imports"]):
        sound = set()
    visitors: dict[int, set[NodeId]] = {}
    direct: dict[int, set[NodeId]] = {}
    for note in (note for note in notes["visit"] if not note["bug"]):
        visitors.setdefault(note["probe"], set()).add(NodeId(note["test"]))
        if note.get("caller") and not _is_shipped_code(project, note["caller"]):
            direct.setdefault(note["probe"], set()).add(NodeId(note["test"]))
    tried = {note["bug"]: note["is_caught"] for note in notes["tried"]}
    caught = {bug for bug, is_caught in tried.items() if is_caught}
    never_on = tried.keys() - {note["bug"] for note in notes["visit"]}
    stopped = {note["bug"] for note in notes["reach"] if note["is_stopped"]}
    excused = {note["probe"] for note in notes["stayed right"]} | _with_unsteady_results(notes)
    # What a module computed as it loaded is older than the fork, and so had no bug.
    excused |= {probe for probe, tests in visitors.items() if OUTSIDE in tests}
    void = never_on | stopped | (excused - caught)
    return Evidence(
        sound,
        visitors,
        direct,
        caught - void,
        tried.keys() - caught - void,
        void,
        is_cut_short=report.ending.is_timed_out or bool(notes["out of time"]),
    )


def _is_shipped_code(project: PreparedProject, file: str) -> bool:
    """For a file of the copy, which lies in the gate's scratch folder."""
    scratch = (project.checkout.store.folder / "scratch").resolve()
    if not Path(file).is_relative_to(scratch):
        return False
    _copy, _checkout, *parts = Path(file).relative_to(scratch).parts
    return not paths.is_test_code("/".join(parts))


def _with_unsteady_results(notes: Notes) -> set[int]:
    """The right value is computed with the bug on too, so each test has run the function twice."""
    values: dict[tuple[int, str], set[str]] = {}
    for note in (note for note in notes["visit"] if "value" in note):
        values.setdefault((note["probe"], note["test"]), set()).add(note["value"])
    return {probe for (probe, _), seen in values.items() if len(seen) > 1}
