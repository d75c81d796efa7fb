"""Try the planted bugs on one project's tests, in a copy behind the system's fence."""

import posixpath
import time
from collections.abc import Sequence
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from uv_gate.base import paths
from uv_gate.base.node_id import NodeId
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change, Tree
from uv_gate.mutation.dependency_map import DependencyMap
from uv_gate.mutation.operators import Kind
from uv_gate.mutation.targets import Target
from uv_gate.selection import nearest
from uv_gate.source import diff
from uv_gate.testrun import copies, history
from uv_gate.testrun.copying import Contents
from uv_gate.testrun.launcher import Bugs, Request, Selection
from uv_gate.testrun.report import OUTSIDE, Notes, Report

_MOST_DISTANT_TESTS = 40


class _Rank(IntEnum):
    """Tests of a lower rank run first."""

    EDITED = 0
    IN_A_NAMESAKE = 1
    """The test's file is named after a changed module."""
    TRACED = 2
    OTHER = 3


class Module(NamedTuple):
    name: str
    import_folder: str
    """The module has its name when this folder is on `sys.path`."""


class Evidence(NamedTuple):
    """What a run has shown. A bug goes by the number of its probe."""

    sound_tests: set[NodeId]
    """These passed in the copy with no bug on, so only these can catch one."""
    visitors: dict[int, set[NodeId]]
    """This gives each probe the tests that came by."""
    receivers: dict[int, set[NodeId]]
    """This gives each result the tests that got it themselves, or through a library."""
    caught: set[int]
    missed: set[int]
    inconclusive: set[int]
    """These bugs show nothing, say because the fence stopped the test, or the result varies."""
    is_cut_short: bool


def run(
    project: PreparedProject,
    change: Change,
    targets: Sequence[Target],
    dependencies: DependencyMap,
    contents: Contents,
) -> Evidence:
    """`contents` holds the files with the bugs written in."""
    seconds = max(0.1, (project.checkout.deadline or 0) - time.monotonic())
    modules = [module_of(path, change.after) for path in contents]
    request = Request(
        _tests_to_run(project, change, targets, dependencies, seconds),
        seconds,
        bugs=Bugs(_bugs_in_order(targets, dependencies), [module.name for module in modules]),
        import_first=import_folders(project, modules),
    )
    return _evidence(project, copies.run(project, change, contents, request))


def module_of(path: str, tree: Tree) -> Module:
    folder = posixpath.dirname(path)
    while folder and f"{folder}/__init__.py" in tree.files:
        folder = posixpath.dirname(folder)
    relative = path.removeprefix(folder).strip("/")
    name = relative.removesuffix(".py").replace("/", ".").removesuffix(".__init__")
    return Module(name, folder or ".")


def import_folders(project: PreparedProject, modules: list[Module]) -> list[Path]:
    """Only the project's folder and `src` may go first on `sys.path`.

    Any other may be a namespace package, whose modules would then hide others of the same name.
    """
    allowed = {project.path_of("."), project.path_of("src")}
    return sorted(map(Path, allowed & {module.import_folder for module in modules}))


def _tests_to_run(
    project: PreparedProject,
    change: Change,
    targets: Sequence[Target],
    dependencies: DependencyMap,
    seconds: float,
) -> Selection:
    """Select all tests that may run a target if they fit into half the time, else the nearest."""
    possible = {test for each in targets for test in dependencies.possible_tests(each.function)}
    traced = {test for each in targets for test in dependencies.traced_tests(each.function)}
    edited = {function.node_id for function in diff.of(change).functions}
    modules = {target.function.path for target in targets}
    namesakes = nearest.namesakes(modules, {test.path for test in possible})

    def rank_of(test: NodeId) -> _Rank:
        if test.function in edited:
            return _Rank.EDITED
        if test.path in namesakes:
            return _Rank.IN_A_NAMESAKE
        return _Rank.TRACED if test in traced else _Rank.OTHER

    tests = sorted(sorted(possible), key=rank_of)
    needed = history.latest(project).seconds * len(possible) / len(dependencies.passing)
    if needed >= seconds / 2:
        near = [test for test in tests if rank_of(test) < _Rank.TRACED]
        distant = tests[len(near) :]
        # With no trace, a few out of many distant tests would be picked blindly.
        is_blind = not traced and len(distant) > _MOST_DISTANT_TESTS
        tests = near if is_blind else near + distant[:_MOST_DISTANT_TESTS]
    return Selection({test: rank_of(test) for test in tests})


def _bugs_in_order(
    targets: Sequence[Target], dependencies: DependencyMap
) -> list[tuple[int, bool]]:
    """List each function's first bug, then each one's second, and so on.

    With each probe goes whether the bug's effect may last beyond the test that met it.
    """
    ranked = []
    for target in targets:
        # A decorator may keep a result for later tests, as a shared fixture does.
        function = target.function
        may_last = bool(function.node.decorator_list) or dependencies.is_shared(function)
        for rank, (probe, bug) in enumerate(target.bugs.items()):
            ranked.append((rank, probe, may_last or bug.kind is Kind.EVERY_RESULT))
    return [(probe, may_last) for _, probe, may_last in sorted(ranked)]


def _evidence(project: PreparedProject, report: Report) -> Evidence:
    notes = report.notes
    sound_tests = {NodeId(note["test"]) for note in notes["sound"]} - report.failures.keys()
    if not all(note["are_of_the_copy"] for note in notes["imports"]):
        sound_tests = set()  # The tests have imported the real source, which has no bugs in it.
    visitors: dict[int, set[NodeId]] = {}
    receivers: dict[int, set[NodeId]] = {}
    for note in notes["visit"]:
        if note["bug"]:
            continue
        visitors.setdefault(note["probe"], set()).add(NodeId(note["test"]))
        if note.get("caller") and not _is_shipped_code(project, note["caller"]):
            receivers.setdefault(note["probe"], set()).add(NodeId(note["test"]))
    tried = {note["bug"]: note["is_caught"] for note in notes["tried"]}
    caught = {bug for bug, is_caught in tried.items() if is_caught}
    never_on = tried.keys() - {note["bug"] for note in notes["visit"]}
    fenced = {note["bug"] for note in notes["reach"] if note["is_stopped"]}
    excused = {note["probe"] for note in notes["stayed right"]} | _with_varying_results(notes)
    # What a module computed as it loaded is older than the fork, and so had no bug.
    excused |= {probe for probe, tests in visitors.items() if OUTSIDE in tests}
    inconclusive = never_on | fenced | (excused - caught)
    return Evidence(
        sound_tests,
        visitors,
        receivers,
        caught=caught - inconclusive,
        missed=tried.keys() - caught - inconclusive,
        inconclusive=inconclusive,
        is_cut_short=report.ending.is_timed_out or bool(notes["out of time"]),
    )


def _is_shipped_code(project: PreparedProject, file: str) -> bool:
    """`file` is an absolute path. The copy lies two levels below the gate's scratch folder."""
    scratch = (project.checkout.store.folder / "scratch").resolve()
    if not Path(file).is_relative_to(scratch):
        return False
    _copy, _checkout, *parts = Path(file).relative_to(scratch).parts
    return not paths.is_test_code("/".join(parts))


def _with_varying_results(notes: Notes) -> set[int]:
    """The right value is computed with the bug on too, so each test has run the function twice."""
    values: dict[tuple[int, str], set[str]] = {}
    for note in notes["visit"]:
        if "value" in note:
            values.setdefault((note["probe"], note["test"]), set()).add(note["value"])
    return {probe for (probe, _), seen in values.items() if len(seen) > 1}
