"""Choose the tests that a change can reach. When in doubt, that is all of them."""

import posixpath
import re
from typing import NamedTuple

from uv_gate.base import paths, tool_names
from uv_gate.base.slots import Slot
from uv_gate.envs import building, own_environment
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change, Tree
from uv_gate.git.repository import GitError
from uv_gate.project.settings import SelectTests
from uv_gate.suite import inputs, module_edits, reach, runs
from uv_gate.suite.code_index import DoubtError, Index
from uv_gate.suite.pytest_run import Part
from uv_gate.suite.reach import MODULE, Record
from uv_gate.suite.spread import Spread

SLOW_SECONDS = 10
_MOST_MODULES = 300
_OF_OTHER_TOOLS = r"(?ms)^\[+tool\.(ruff|black|isort|mypy|(based)?pyright|ty)\b.*?(?=^\[|\Z)"
_SECONDS = Slot("runs/seconds", float)


class Selection(NamedTuple):
    part: Part
    since_record: Change
    earlier: runs.Run
    """On the record's tree."""
    record: Record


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


def choose(project: PreparedProject, change: Change) -> tuple[Selection | None, str]:
    """None for the whole suite. Also returns why, where a part of it would have been allowed."""
    if not is_allowed(project):
        is_slow = (whole_seconds(project) or 0) > SLOW_SECONDS
        return None, "the turn made a commit or a push" * (is_slow and _has_committed(project))
    try:
        return _choose(project, change), ""
    except (DoubtError, GitError, RecursionError) as error:
        return None, str(error)


def spread_in(project: PreparedProject, record: Record, tree: Tree, more: list[str]) -> Spread:
    """What no test loads cannot carry a change to one."""
    loaded = {entry.partition("::")[0] for entry in record.entries if entry.endswith(MODULE)}
    return Spread(Index(project.checkout.store, tree, {*loaded, *more}, more), record)


def _has_committed(project: PreparedProject) -> bool:
    is_auto = project.settings.select_tests is SelectTests.AUTO
    return is_auto and project.checkout.options.has_committed


def _choose(project: PreparedProject, change: Change) -> Selection:
    if not (record := reach.load(project)):
        raise DoubtError("there is no record for today's packages and options")
    if record.is_lasting(reach.ALWAYS):
        raise DoubtError("a process starts, or a profiler runs, before the first test")
    if why := inputs.why_stale(project):
        raise DoubtError(why)
    since = Change(Tree(project.checkout.repository, record.files), change.after)
    if not (earlier := runs.recorded(project, since.before)):
        raise DoubtError("the outcomes of the recorded run are gone")
    part = _part(_spread_of(project, record, since), since, earlier)
    uncommitted = project.checkout.uncommitted().paths
    measured = sorted(filter(paths.is_python, {*since.paths, *change.paths, *uncommitted}))
    return Selection(part._replace(measured=measured), since, earlier, record)


def _spread_of(project: PreparedProject, record: Record, since: Change) -> Spread:
    modules = [p for p in since.paths if p.endswith(".py") and not paths.is_gates_code(p)]
    if len(modules) > _MOST_MODULES:
        raise DoubtError(f"{len(modules)} modules changed")
    spread = spread_in(project, record, since.after, modules)
    before = Index(project.checkout.store, since.before, (), modules)
    built = set(building.sources(project))
    for path in since.paths:
        if path in built or _steers_the_tests(project, since, path):
            raise DoubtError(f"{path} changed")
        _follow_reads(project, spread, since, path)
    for tree in since.sides:
        tree.fetch(modules)
    for path in modules:
        module_edits.follow(spread, before, path)
    spread.settle()
    return spread


def _steers_the_tests(project: PreparedProject, since: Change, path: str) -> bool:
    name = posixpath.basename(path)
    if name == "pyproject.toml":
        was, now = (re.sub(_OF_OTHER_TOOLS, "", "\n".join(t.lines(path))) for t in since.sides)
        return was.split() != now.split()
    others = {".gitignore", ".ignore", *(n for names in tool_names.CONFIGS.values() for n in names)}
    is_config = name in paths.TOOL_CONFIGS - others or name.startswith(".env")
    return is_config or own_environment.is_made_from(project.home, path)


def _follow_reads(project: PreparedProject, spread: Spread, since: Change, path: str) -> None:
    record, entries = spread.record, [path]
    if not all(path in tree.files for tree in since.sides):
        folder = posixpath.dirname(path)
        while folder and not record.has(f"{folder}/") and not record.has_files_in(folder):
            folder = posixpath.dirname(folder)  # It may be new as well.
        entries.append(f"{folder or '.'}/")
    for entry in filter(record.has, entries):
        if record.is_lasting(entry):
            raise DoubtError(f"{entry} is read once, for all the tests")
        spread.ran.add(entry)
        for reading in (each for each in record.entries if each.startswith(f"{entry}|")):
            spread.kept_from(reading.partition("|")[2])
    if paths.is_python(path) or record.has(path) or paths.matches(path, project.settings.ignore):
        return
    if any(
        path in t.files and (not t.holds_content(path) or b"\0" in t.read(path))
        for t in since.sides
    ):
        raise DoubtError(f"{path} may be read by code that is not Python")
    spread.mention(f".{posixpath.basename(path)}")  # Code may only ask whether it is there.


def _part(spread: Spread, since: Change, earlier: runs.Run) -> Part:
    by_file: dict[str, list[str]] = {}
    for test in earlier.outcomes:
        by_file.setdefault(test.partition("::")[0], []).append(test)
    touched = _to_collect(spread, since, by_file)
    loaded_later = (f"{p}::{MODULE}" for p in spread.loaded - spread.record.loaders.keys())
    due = spread.record.tests_with([*spread.ran, *loaded_later])
    for file, tests in by_file.items():
        is_whole = any(paths.is_within(file, place) for place in spread.whole)
        is_whole |= not paths.is_test_code(file) and _may_be_in_a_doctest(spread, since, file)
        for test in tests:
            outcome = earlier.outcomes[test]
            is_open = outcome == "failed" or (outcome != "passed" and file in touched)
            if is_whole or is_open or not spread.classes.isdisjoint(test.split("::")[1:-1]):
                due.add(test)
    collected = touched | {test.partition("::")[0] for test in due}
    leave_out = [test for file in collected for test in by_file.get(file, ()) if test not in due]
    return Part(sorted(collected), leave_out=leave_out)


def _to_collect(spread: Spread, since: Change, by_file: dict[str, list[str]]) -> set[str]:
    """Files that may have new tests, and for each changed module one that loads it."""
    new = [path for path in since.paths if path not in since.before.files]
    found = {path for path in (*spread.loaded, *since.paths) if path in by_file}.union(new)
    # pytest refuses two files of one name outside packages.
    names = set(map(posixpath.basename, new))
    found.update(file for file in by_file if posixpath.basename(file) in names)
    for module in spread.loaded & spread.record.loaders.keys():
        loader = spread.record.loaders[module]
        within = (f for f in by_file if paths.is_within(f, loader) and f in since.after.files)
        if not (file := next(within, "")) and module in since.after.files:
            raise DoubtError(f"no test file is known to load {module}")
        found.update([file] * bool(file))
    return found


def _may_be_in_a_doctest(spread: Spread, since: Change, file: str) -> bool:
    text = since.after.read(file).decode(errors="replace")
    return file in since.paths or not spread.words.isdisjoint(re.findall(r"\w+", text))
