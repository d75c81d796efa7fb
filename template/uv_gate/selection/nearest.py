"""Choose the tests that are the likeliest to show a fault in a change, as many as fit the time."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterable
from enum import IntEnum

from uv_gate.base import paths
from uv_gate.base.node_id import NodeId
from uv_gate.git.change import Change, Tree
from uv_gate.project.checkout import Project
from uv_gate.selection import impact
from uv_gate.selection.impact import Impact
from uv_gate.source import diff
from uv_gate.testrun import history
from uv_gate.testrun.launcher import Selection

_SECONDS_TO_COLLECT_A_FILE = 0.04
_MOST_FILES_UNSEEN = 5


class Rank(IntEnum):
    FAILED_OR_EDITED = 0
    RAN_IT_IN_ITS_OWN_FILE = 1
    RAN_IT = 2
    OF_THE_MODULE = 3


def choose(project: Project, change: Change, seconds: float) -> Selection:
    record, edits, files = impact.load(project), diff.of(change), _test_files(project, change.after)
    functions = [each for each in edits.functions if not each.is_new]
    data = [path for path in change.paths if not paths.is_python(path)]
    reached = record.tests_of([*(each.entry for each in functions), *data])
    # The record has no test for a function that runs only at import, or that is newer than it.
    modules = edits.otherwise_edited | {
        each.path
        for each in functions
        if each.path not in files and not record.tests_of([each.entry])
    }
    own_files = namesakes({each.path for each in edits.functions} | modules, files)
    whole_files, wider = _of_the_modules(modules, files, record, change.after)
    ranks: dict[str, int] = dict.fromkeys(whole_files, Rank.OF_THE_MODULE)
    for test in _that_fit(project, record, [reached, wider - reached], own_files, seconds):
        is_own = test.path in own_files
        rank = Rank.RAN_IT_IN_ITS_OWN_FILE if is_own else Rank.RAN_IT
        ranks[test] = rank if test in reached else Rank.OF_THE_MODULE
    first = [each.node_id for each in edits.functions if each.path in files]
    first += history.FAILING.read(project.checkout.store, project.name) or ()
    ranks |= dict.fromkeys(first, Rank.FAILED_OR_EDITED)
    return Selection({name: rank for name, rank in ranks.items() if _exists(name, change.after)})


def namesakes(modules: Iterable[str], test_files: Collection[str]) -> set[str]:
    """The files of tests that are named after one of these modules."""
    stems = {_stem(module).strip("_") for module in modules}
    names = {name for stem in stems for name in (f"test_{stem}.py", f"{stem}_test.py")}
    return {file for file in test_files if posixpath.basename(file) in names}


def _of_the_modules(
    modules: set[str], test_files: set[str], record: Impact, tree: Tree
) -> tuple[set[str], set[NodeId]]:
    """Each one's own files of tests, or else the tests that ran it, or some that import it."""
    files, tests = set[str](), set[NodeId]()
    for module in modules:
        if own := {module} & test_files or namesakes([module], test_files):
            files |= own
        elif recorded := record.tests_of_module(module):
            tests |= recorded
        else:
            files |= _importers(module, test_files, tree)
    # Where the record knows a file's tests, its slow ones can be left out.
    timed = {test for test in record.seconds if test.path in files}
    return files - {test.path for test in timed}, tests | timed


def _test_files(project: Project, tree: Tree) -> set[str]:
    """By their names, and by the last whole run, since a project may call them anything."""
    run = history.latest_run(project)
    collected = {test.path for test in run.outcomes} if run else set()
    return collected.union(filter(paths.is_test_module, project.python_files(tree)))


def _importers(module: str, test_files: set[str], tree: Tree) -> set[str]:
    importing = re.compile(rf"(?m)^\s*(from|import) .*\b{re.escape(_stem(module))}\b".encode())
    tree.fetch(sorted(test_files))
    found = sorted(file for file in test_files if importing.search(tree.read(file)))
    return set(found[:_MOST_FILES_UNSEEN])


def _that_fit(
    project: Project,
    record: Impact,
    groups: list[set[NodeId]],
    own_files: set[str],
    seconds: float,
) -> list[NodeId]:
    """Group by group. Quick tests go first, and one case of each function before its others."""
    # The tracer has slowed the recorded run, so its times are scaled to those of a plain one.
    recorded = sum(record.seconds.values())
    scale = min(1, history.latest(project).seconds / recorded) if recorded else 1
    chosen, files, cases = [], set[str](), Counter[NodeId]()
    for group in groups:
        order: list[tuple[int, bool, int, NodeId]] = []
        for test in sorted(group, key=lambda test: (record.seconds[test], test)):
            cases[test.function] += 1
            order.append((cases[test.function], test.path not in own_files, len(order), test))
        for *_, test in sorted(order):
            cost = record.seconds[test] * scale
            cost += 0 if test.path in files else _SECONDS_TO_COLLECT_A_FILE
            if cost <= seconds:
                seconds -= cost
                chosen.append(test)
                files.add(test.path)
    return chosen


def _stem(module: str) -> str:
    return posixpath.basename(module.removesuffix("/__init__.py")).partition(".")[0]


def _exists(name: str, tree: Tree) -> bool:
    return NodeId(name).path in tree.files
