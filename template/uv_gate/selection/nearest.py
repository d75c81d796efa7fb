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
_MOST_IMPORTERS = 5


class Rank(IntEnum):
    """Tests of a lower rank run first."""

    FAILED_OR_EDITED = 0
    RAN_IT_FROM_A_NAMESAKE = 1
    """The test ran the changed code, and its file is named after the changed module."""
    RAN_IT = 2
    OF_THE_MODULE = 3


def choose(project: Project, change: Change, seconds: float) -> Selection:
    record = impact.load(project)
    edits = diff.of(change)
    test_files = _test_files(project, change.after)

    edited = [function for function in edits.functions if not function.is_new]
    data_files = [path for path in change.paths if not paths.is_python(path)]
    ran_it = record.tests_of([*(function.entry for function in edited), *data_files])
    # The record has no test for a function that runs only at import, or that is newer than it.
    unrecorded = {function.path for function in edited if not record.tests_of([function.entry])}
    modules = edits.otherwise_edited | (unrecorded - test_files)
    untimed_files, of_the_modules = _tests_of_modules(modules, test_files, record, change.after)
    own_files = namesakes({function.path for function in edits.functions} | modules, test_files)

    ranks: dict[str, int] = dict.fromkeys(untimed_files, Rank.OF_THE_MODULE)
    candidates = _best_first([ran_it, of_the_modules - ran_it], record, own_files)
    for test in _that_fit(project, record, candidates, seconds):
        if test not in ran_it:
            ranks[test] = Rank.OF_THE_MODULE
        elif test.path in own_files:
            ranks[test] = Rank.RAN_IT_FROM_A_NAMESAKE
        else:
            ranks[test] = Rank.RAN_IT
    edited_tests = [each.node_id for each in edits.functions if each.path in test_files]
    failed_last = history.FAILING.read(project.checkout.store, project.name) or []
    ranks |= dict.fromkeys([*edited_tests, *failed_last], Rank.FAILED_OR_EDITED)
    return Selection({name: rank for name, rank in ranks.items() if _exists(name, change.after)})


def namesakes(modules: Iterable[str], test_files: Collection[str]) -> set[str]:
    """Return the test files that are named after one of these modules."""
    stems = {_stem(module).strip("_") for module in modules}
    names = {name for stem in stems for name in (f"test_{stem}.py", f"{stem}_test.py")}
    return {file for file in test_files if posixpath.basename(file) in names}


def _tests_of_modules(
    modules: set[str], test_files: set[str], record: Impact, tree: Tree
) -> tuple[set[str], set[NodeId]]:
    """Return the test files that the record does not know, and the single tests that it does.

    A module's tests are those of its namesake, or else those that ran it, or some that import it.
    """
    files: set[str] = set()
    tests: set[NodeId] = set()
    for module in modules:
        if module in test_files:
            files.add(module)
        elif own := namesakes([module], test_files):
            files |= own
        elif recorded := record.tests_of_module(module):
            tests |= recorded
        else:
            files |= _importers(module, test_files, tree)
    # Where the record knows a file's tests, its slow ones can be left out.
    timed = {test for test in record.seconds if test.path in files}
    return files - {test.path for test in timed}, tests | timed


def _test_files(project: Project, tree: Tree) -> set[str]:
    """Go by the names and by the last whole run, since a project may call its tests anything."""
    run = history.latest_run(project)
    collected = {test.path for test in run.outcomes} if run else set()
    return collected.union(filter(paths.is_test_module, project.python_files(tree)))


def _importers(module: str, test_files: set[str], tree: Tree) -> set[str]:
    importing = re.compile(rf"(?m)^\s*(from|import) .*\b{re.escape(_stem(module))}\b".encode())
    tree.fetch(sorted(test_files))
    found = sorted(file for file in test_files if importing.search(tree.read(file)))
    return set(found[:_MOST_IMPORTERS])


def _best_first(groups: list[set[NodeId]], record: Impact, own_files: set[str]) -> list[NodeId]:
    """Order the tests group by group.

    Within a group, one case of each function comes before any second case. Then the tests in
    `own_files` come before the others, and quick tests before slow ones.
    """
    ordered: list[NodeId] = []
    cases_seen = Counter[NodeId]()
    for group in groups:
        keys = {}
        for test in sorted(group, key=lambda test: (record.seconds[test], test)):
            cases_seen[test.function] += 1
            keys[test] = cases_seen[test.function], test.path not in own_files
        ordered += sorted(keys, key=keys.__getitem__)
    return ordered


def _that_fit(
    project: Project, record: Impact, candidates: list[NodeId], seconds: float
) -> list[NodeId]:
    # The tracer has slowed the recorded run, so its times are scaled to those of a plain one.
    recorded = sum(record.seconds.values())
    scale = min(1, history.latest(project).seconds / recorded) if recorded else 1
    chosen = []
    collected_files = set()
    for test in candidates:
        cost = record.seconds[test] * scale
        if test.path not in collected_files:
            cost += _SECONDS_TO_COLLECT_A_FILE
        if cost <= seconds:
            seconds -= cost
            chosen.append(test)
            collected_files.add(test.path)
    return chosen


def _stem(module: str) -> str:
    return posixpath.basename(module.removesuffix("/__init__.py")).partition(".")[0]


def _exists(name: str, tree: Tree) -> bool:
    return NodeId(name).path in tree.files
