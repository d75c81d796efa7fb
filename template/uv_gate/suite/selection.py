"""Choose the tests that a change can reach. When in doubt, that is all of them."""

import posixpath
import re
from contextlib import suppress
from typing import NamedTuple

from uv_gate.base import files, paths
from uv_gate.base.slots import Slot
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change, Tree
from uv_gate.git.repository import GitError
from uv_gate.project import debt
from uv_gate.project.settings import SelectTests
from uv_gate.suite import inputs, reach, runs
from uv_gate.suite.function_edits import Outline, outline
from uv_gate.suite.pytest_run import Part

SLOW_SECONDS = 10
_SECONDS = Slot("runs/seconds", float)


class Selection(NamedTuple):
    part: Part
    since_record: Change
    earlier: runs.Run
    """On the record's tree."""


class Reached(NamedTuple):
    functions: set[str]
    edited_files: set[str]
    """Test files to collect, for their new and skipped tests."""
    whole_files: set[str]


def whole_seconds(project: PreparedProject) -> float | None:
    """What the latest whole run took."""
    return _SECONDS.read(project.checkout.store, project.name, project.settings.pytest_args)


def note_whole_seconds(project: PreparedProject, seconds: float) -> None:
    _SECONDS.write(project.checkout.store, seconds, project.name, project.settings.pytest_args)


def is_allowed(project: PreparedProject) -> bool:
    mode, run_options = project.settings.select_tests, project.checkout.options
    if mode is not SelectTests.AUTO:
        return mode is SelectTests.ALWAYS and run_options.may_reuse
    seconds = whole_seconds(project) or 0
    is_whole_due = run_options.has_committed and seconds < project.settings.timeout
    return run_options.may_reuse and seconds > SLOW_SECONDS and not is_whole_due


def choose(project: PreparedProject, change: Change) -> Selection | None:
    """None for the whole suite."""
    record = reach.header(project) if is_allowed(project) else None
    if not record or reach.ALWAYS in record.lasting or inputs.why_stale(project):
        return None
    since = Change(Tree(project.checkout.repository, record.files), change.after)
    earlier = runs.recorded(project, since.before)
    with suppress(GitError, *reach.DAMAGED):
        if earlier and (reached := _reached(project, since, set(record.lasting), earlier)):
            uncommitted = project.checkout.uncommitted().paths
            measured = sorted(filter(paths.is_python, {*since.paths, *change.paths, *uncommitted}))
            return Selection(_part(project, reached)._replace(measured=measured), since, earlier)
    return None


def _reached(
    project: PreparedProject, since: Change, lasting: set[str], earlier: runs.Run
) -> Reached | None:
    reached = Reached(set(), set(), set())
    with_tests = {test.partition("::")[0] for test in earlier.outcomes}
    for path in since.paths:
        has_tests = path in with_tests
        if paths.is_python(path):
            if not _add_module(project, since, path, lasting, reached, has_tests=has_tests):
                return None
        elif has_tests or not (paths.matches(path, project.settings.ignore) or path == debt.PATH):
            return None
    return reached


def _add_module(
    project: PreparedProject,
    since: Change,
    path: str,
    lasting: set[str],
    reached: Reached,
    *,
    has_tests: bool,
) -> bool:
    """Whether it is known what the edit to this Python file can reach."""
    if not (outlines := _outlines(since, path)):
        return False
    old, new = outlines
    if paths.is_test_module(path) and (has_tests or path not in since.before.files):
        if not _add_test_file(project, path, old, new, reached):
            return False
        if path in reached.whole_files:
            return True
    # A file that was never seen to load may have run in a way that cannot be seen.
    elif old.rest != new.rest or reach.function_id(path, "<module>") not in lasting:
        return False
    functions = {reach.function_id(path, name) for name in new.edited_since(old)}
    if functions & lasting:
        if not paths.is_test_module(path) or _is_imported(project, path):
            return False
        reached.whole_files.add(path)
    reached.functions.update(functions)
    return True


def _outlines(since: Change, path: str) -> tuple[Outline, Outline] | None:
    """The file before and after. None if that cannot tell what the edit reaches."""
    trees = (since.before, since.after)
    old, new = (outline(tree.read(path)) for tree in trees)
    is_stored = all(tree.holds_content(path) for tree in trees if path in tree.files)
    if not old or not new or not is_stored or posixpath.basename(path) == "conftest.py":
        return None
    return old, new


def _add_test_file(
    project: PreparedProject, path: str, old: Outline, new: Outline, reached: Reached
) -> bool:
    """Whether the edit can reach this file's tests alone."""
    reached.edited_files.add(path)
    if old.rest == new.rest:
        return True
    names = [[line.rpartition("name=")[2] for line in side.imports] for side in (old, new)]
    is_only_added = set(old.imports) <= set(new.imports) and len(set(names[1])) == len(names[1])
    if old.rest_without_tests != new.rest_without_tests or not is_only_added:
        reached.whole_files.add(path)
    return old.effects == new.effects and not _is_imported(project, path)


def _is_imported(project: PreparedProject, path: str) -> bool:
    stem = re.escape(posixpath.basename(path).removesuffix(".py"))
    mention = re.compile(rf"(?m)^\s*(from|import|pytest_plugins)\b[^\n#]*\b{stem}\b|^\s+{stem},$")
    others = (other for other in project.python_files() if other != path)
    return any(mention.search(files.read_text(project.root / other)) for other in others)


def _part(project: PreparedProject, reached: Reached) -> Part:
    wanted = {reach.ALWAYS, *reached.functions}
    collected = reached.edited_files | reached.whole_files
    unaffected: dict[str, list[str]] = {}
    for test, outcome, functions in reach.tests(project):
        file = test.partition("::")[0]
        is_due = outcome == "failed" or (outcome != "passed" and file in reached.edited_files)
        if is_due or any(function in functions for function in wanted):
            collected.add(file)
        elif file not in reached.whole_files:
            unaffected.setdefault(file, []).append(test)
    leave_out = [test for file in collected for test in unaffected.get(file, ())]
    return Part(sorted(collected), leave_out=leave_out)
