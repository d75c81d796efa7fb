"""Coverage's three rules: total, patch and ratchet. All read the one run of pytest."""

import ast
import itertools
import math
import posixpath
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from uv_gate.base import files, paths
from uv_gate.base.errors import NotVerifiedError
from uv_gate.base.finding import CHECK_AGAIN, Finding, Severity
from uv_gate.base.slots import Slot
from uv_gate.base.wording import counted
from uv_gate.git.change import Change
from uv_gate.project import layout
from uv_gate.project import settings as settings_file
from uv_gate.project.checkout import Project
from uv_gate.source import functions
from uv_gate.testrun import history

NAME = "coverage"
_FILES_OF_THE_TOTAL = 5
_FILES_OF_A_CHANGE = 50
_RANGES_OF_A_FILE = 12
_WAS_TOLD = Slot("coverage-told", bool)


class FileLines(NamedTuple):
    """The first line of each statement in a file, by whether a test ran it."""

    executed: set[int]
    missing: set[int]


Lines = Mapping[str, FileLines]


class Tally(NamedTuple):
    covered: int
    missing: int

    @classmethod
    def of(cls, measured: Iterable[FileLines]) -> "Tally":
        return cls.sum(cls(len(file.executed), len(file.missing)) for file in measured)

    @classmethod
    def sum(cls, tallies: Iterable["Tally"]) -> "Tally":
        parts = list(tallies)
        return cls(sum(part.covered for part in parts), sum(part.missing for part in parts))

    @property
    def statements(self) -> int:
        return self.covered + self.missing

    @property
    def percent(self) -> float:
        return 100 * self.covered / self.statements if self.missing else 100

    def __str__(self) -> str:
        return f"{int(self.percent * 10) / 10:g}%"  # It is rounded down, so 89.99 is not 90.

    def is_worse_than(self, earlier: "Tally") -> bool:
        """Deleting tested code lowers the percentage alone, and that is fine."""
        return self.percent < earlier.percent and self.missing > earlier.missing


def run(project: Project, change: Change) -> list[Finding]:
    """A turn answers for what it left uncovered itself. `check` also answers for the total."""
    lines = _measured(project, change)
    if not lines:
        return []
    uncovered = _left_uncovered(project, lines, change)
    if change.since is None:
        return uncovered or _short_in_all(project, lines)
    if not uncovered and project.checkout.mode.is_of_a_turn:
        return _tell_once_that_check_is_red(project, lines)
    return [finding._replace(remedy=f"{finding.remedy} --changed") for finding in uncovered]


def source_lines(project: Project, run: history.Run | None) -> Lines:
    """Return what a run measured of the project's source. One without tests measures nothing."""
    if not run or not run.outcomes or not run.coverage:
        return {}
    return {
        path: FileLines(set(executed), set(missing))
        for path, (executed, missing) in run.coverage.items()
        if project.owns(path) and not _is_test(project, path)
    }


def by_directory(lines: Lines) -> dict[str, Tally]:
    measured = defaultdict(list)
    for path, file in lines.items():
        measured[_folder(path)].append(file)
    return {folder: Tally.of(inside) for folder, inside in measured.items()}


def _measured(project: Project, change: Change) -> Lines:
    run = history.recorded(project, change.after) or history.Run(outcomes={})
    if run.coverage_error:
        raise NotVerifiedError(f"coverage failed: {run.coverage_error} Check its config.")
    lines = source_lines(project, run)
    if not lines and run.outcomes and run.coverage is not None and layout.shipped(project):
        raise NotVerifiedError(
            "coverage measured no file of the project. Correct `source`, `include` or `omit` in "
            f"its config, or put coverage = 0 into {settings_file.PATH}."
        )
    return lines


def _is_test(project: Project, path: str) -> bool:
    """`src/shop/ab_test.py` has the name of a test, but may hold none."""
    if paths.is_test_module(path) and not paths.is_test_code(posixpath.dirname(path) + "/"):
        return b"def test" in files.read(project.checkout.root / path)
    return paths.is_test_code(path)


def _tell_once_that_check_is_red(project: Project, lines: Lines) -> list[Finding]:
    """Small gaps that no turn was blocked for can add up."""
    checkout = project.checkout
    red = _short_in_all(project, lines) or _left_uncovered(project, lines, checkout.uncommitted())
    was_told = _WAS_TOLD.read(checkout.store, project.name)
    _WAS_TOLD.write(checkout.store, bool(red), project.name)
    if was_told:
        return []
    opening = "this turn passes, but coverage has become too low for `check`."
    return [
        finding._replace(message=f"{opening} {finding.message}", severity=Severity.NOTICE)
        for finding in red
    ]


def _floor(project: Project) -> dict[str, Tally]:
    """Return the figures that the debt file records for the project's directories."""
    return {
        folder: Tally(*figures)
        for folder, figures in project.checkout.debt.coverage.items()
        if project.owns(posixpath.normpath(f"{folder}/any.py"))
    }


def _shortfall(project: Project, lines: Lines) -> tuple[int, str]:
    """Return how many more statements must run, and the words that say why.

    The total must reach the goal, or the recorded floor where that is lower.
    """
    total = Tally.of(lines.values())
    floor = Tally.sum(_floor(project).values())
    goal = project.settings.coverage
    needed = math.ceil(round(min(goal, floor.percent) * total.statements / 100, 6)) - total.covered
    if floor.percent < goal:
        return min(needed, total.missing - floor.missing), f"{total}, below the recorded {floor}"
    return needed, f"{total}, below {goal:g}%"


def _short_in_all(project: Project, lines: Lines) -> list[Finding]:
    """Judge the project as a whole: by its total, and by the debt file's directories."""
    slack = project.settings.coverage_slack
    needed, comparison = _shortfall(project, lines)
    if needed > slack:
        listed = _listing(lines, _FILES_OF_THE_TOTAL)
        message = f"The total is {comparison}. Most missing statements:\n{listed}"
        return [_finding(project.name, 0, "total", message)]
    now = by_directory(lines)
    floor = _floor(project)
    has_more_missing = Tally.sum(now.values()).missing > Tally.sum(floor.values()).missing
    if not project.settings.ratchet or not has_more_missing:
        return []
    lost = {}
    for folder in floor.keys() & now.keys():
        # New code adds to what is missing, and deleted code takes from what is covered. Only code
        # that has lost its tests does both.
        more_missing = now[folder].missing - floor[folder].missing
        less_covered = floor[folder].covered - now[folder].covered
        if (count := min(more_missing, less_covered)) > 0:
            lost[folder] = count
    if sum(lost.values()) <= slack:
        return []
    inside = {path: file for path, file in lines.items() if _folder(path) in lost}
    message = (
        f"{sum(lost.values())} statements that were tested at the last `baseline` no longer are:\n"
        f"{_listing(inside, _FILES_OF_THE_TOTAL)}"
    )
    return [_finding(project.name, 0, "ratchet", message)]


def _left_uncovered(project: Project, lines: Lines, change: Change) -> list[Finding]:
    """Judge a change: by its own statements, and by the old ones that no test runs any more."""
    settings = project.settings
    changed = {path: _changed_statements(change, path, file) for path, file in lines.items()}
    patch = Tally.of(changed.values())
    needed, comparison = _shortfall(project, lines)
    reasons = []
    uncovered: dict[str, set[int]] = defaultdict(set)
    if patch.percent < settings.patch_coverage:
        goal = f"{settings.patch_coverage:g}%"
        reasons.append(f"{patch} of the changed ones are covered, below {goal}")
    if reasons or (needed > 0 and patch.percent < settings.coverage):
        for path, file in changed.items():
            uncovered[path] |= file.missing
    lost = _lost_coverage(project, lines, change, changed)
    if lost and (settings.ratchet or needed > 0):
        reasons.append(f"{len(lost)} did not change, and were covered before")
        for path, line in lost:
            uncovered[path].add(line)
    if needed > 0:
        reasons.append(f"the total is {comparison}")

    places = [(path, line) for path, missing in uncovered.items() for line in missing]
    if len(places) <= settings.coverage_slack:
        return []
    listed = {path: FileLines(lines[path].executed, missing) for path, missing in uncovered.items()}
    message = (
        f"No test runs {counted(len(places), 'statement')} ({'; '.join(reasons)}):\n"
        f"{_listing(listed, _FILES_OF_A_CHANGE)}"
    )
    first_path, first_line = min(places)
    return [_finding(first_path, first_line, "uncovered", message)]


def _changed_statements(change: Change, path: str, file: FileLines) -> FileLines:
    written = change.new_lines.get(path)
    changed = _with_first_lines(change.after.read(path), written) if written else set()
    return FileLines(file.executed & changed, file.missing & changed)


def _with_first_lines(source: bytes, changed: set[int]) -> set[int]:
    """coverage knows a statement by its first line, wherever in it the change was."""
    try:
        nodes = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.stmt)]
    except (SyntaxError, ValueError):
        return changed  # The project's Python may be newer than the gate's.
    first_line: dict[int, int] = {}
    for node in nodes:
        if not isinstance(node, ast.Match):  # Each `case` counts as a statement of its own.
            _first, *later_lines = functions.lines_of(node)
            first_line |= dict.fromkeys(later_lines, node.lineno)
    return changed | {first_line.get(line, line) for line in changed}


def _lost_coverage(
    project: Project, lines: Lines, change: Change, changed: Lines
) -> list[tuple[str, int]]:
    """Return the unchanged statements that no longer run, in directories whose coverage fell.

    With no recorded run on the earlier code, none is known.
    """
    before = source_lines(project, history.of_same_code(project, change.before))
    was_covered = {(path, line) for path, file in before.items() for line in file.executed}
    then = by_directory(before)
    now = by_directory(lines)
    fallen = {folder for folder in then.keys() & now if now[folder].is_worse_than(then[folder])}
    return [
        (path, line)
        for path, file in lines.items()
        if _folder(path) in fallen
        for line in file.missing - changed[path].missing
        if change.earlier_place(path, line) in was_covered
    ]


def _folder(path: str) -> str:
    return posixpath.dirname(path) or "."


def _finding(path: str, line: int, rule: str, message: str) -> Finding:
    remedy = f"Add tests that run these lines, or delete the lines. {CHECK_AGAIN}"
    return Finding(NAME, path, line, rule, message, remedy)


def _listing(lines: Lines, most: int) -> str:
    """List the files with the most missing statements."""
    worst_first = sorted(lines, key=lambda path: (-len(lines[path].missing), path))
    return "\n".join(
        f"{path}: {len(lines[path].missing)} missing, lines {_ranges(lines[path])}"
        for path in worst_first[:most]
        if lines[path].missing
    )


def _ranges(file: FileLines) -> str:
    """Return a text such as `4-9, 12`. A range runs on until an executed line breaks it."""
    ranges = []
    statements = sorted(file.executed | file.missing)
    for is_missing, group in itertools.groupby(statements, lambda line: line in file.missing):
        if is_missing:
            first, *others = group
            ranges.append(f"{first}-{others[-1]}" if others else str(first))
    if len(ranges) > _RANGES_OF_A_FILE:
        ranges = [*ranges[:_RANGES_OF_A_FILE], "..."]
    return ", ".join(ranges)
