"""Total, patch and ratchet, all read from the one pytest run, and told as one finding."""

import ast
import math
import posixpath
from collections.abc import Mapping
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
from uv_gate.testrun import history

NAME = "coverage"
_WORST_FILES = 5
_WAS_TOLD = Slot("coverage-told", bool)

Lines = Mapping[str, tuple[list[int], list[int]]]


class Tally(NamedTuple):
    covered: int
    missing: int

    @property
    def percent(self) -> float:
        return 100 * self.covered / (self.covered + self.missing) if self.missing else 100

    def __str__(self) -> str:
        return f"{int(self.percent * 10) / 10:g}%"  # Rounded down: 89.99 must not read as 90.

    def is_worse_than(self, earlier: "Tally") -> bool:
        """Deleting tested code lowers the percentage alone, and that is fine."""
        return self.percent < earlier.percent and self.missing > earlier.missing


def run(project: Project, change: Change) -> list[Finding]:
    """A turn answers for what it left uncovered itself. `check` also answers for the total."""
    now = history.recorded(project, change.after)
    if not now or not (lines := _measured(project, now)):
        return []
    is_turn = change.since is not None
    if fault := _left_uncovered(project, lines, change):
        return [fault._replace(remedy=f"{fault.remedy} --changed") if is_turn else fault]
    fault = _short_in_all(project, lines)
    if not is_turn or not project.checkout.mode.is_of_a_turn:
        return [fault] if fault and not is_turn else []
    fault = fault or _left_uncovered(project, lines, project.checkout.uncommitted())
    was_told = _WAS_TOLD.read(project.checkout.store, project.name)
    _WAS_TOLD.write(project.checkout.store, bool(fault), project.name)
    if not fault or was_told:
        return []
    message = f"`check` is now red for coverage, though this turn alone is not. {fault.message}"
    return [fault._replace(message=message, severity=Severity.NOTICE)]


def _measured(project: Project, run: history.Run) -> Lines:
    if run.coverage_error:
        raise NotVerifiedError(f"coverage failed: {run.coverage_error} Check its config.")
    lines = source_lines(project, run)
    if not lines and run.outcomes and run.coverage is not None and layout.shipped(project):
        raise NotVerifiedError(
            "coverage measured no file of the project. Correct `source`, `include` or `omit` in "
            f"its config, or put coverage = 0 into {settings_file.PATH}."
        )
    return lines


def source_lines(project: Project, run: history.Run | None) -> Lines:
    """Nothing where no test ran: a project without tests is not asked for coverage."""
    measured = run.coverage if run and run.outcomes and run.coverage else {}
    return {p: v for p, v in measured.items() if project.owns(p) and not _is_test(project, p)}


def _is_test(project: Project, path: str) -> bool:
    """`src/shop/ab_test.py` has the name of a test, but may hold none."""
    if paths.is_test_module(path) and not paths.is_test_code(posixpath.dirname(path) + "/"):
        return b"def test" in files.read(project.checkout.root / path)
    return paths.is_test_code(path)


def by_directory(lines: Lines) -> dict[str, Tally]:
    tallies: dict[str, Tally] = {}
    for path, (executed, missing) in lines.items():
        folder = _folder(path)
        earlier = tallies.get(folder, Tally(0, 0))
        tallies[folder] = Tally(earlier.covered + len(executed), earlier.missing + len(missing))
    return tallies


def _sum(tallies: dict[str, Tally]) -> Tally:
    return Tally(sum(t.covered for t in tallies.values()), sum(t.missing for t in tallies.values()))


def _finding(path: str, line: int, rule: str, message: str) -> Finding:
    remedy = f"Add tests that run these lines, or delete the lines. {CHECK_AGAIN}"
    return Finding(NAME, path, line, rule, message, remedy)


def _floor(project: Project) -> dict[str, Tally]:
    recorded = project.checkout.debt.coverage.items()
    return {f: Tally(*n) for f, n in recorded if project.owns(posixpath.normpath(f"{f}/_"))}


def _shortfall(project: Project, lines: Lines) -> tuple[int, str]:
    """How many more statements must run to reach the goal, or the floor where that is lower."""
    total, floor, goal = _sum(by_directory(lines)), _sum(_floor(project)), project.settings.coverage
    needed = math.ceil(round(min(goal, floor.percent) * sum(total) / 100, 6)) - total.covered
    if floor.percent < goal:
        return min(needed, total.missing - floor.missing), f"{total}, below the recorded {floor}"
    return needed, f"{total}, below {goal:g}%"


def _short_in_all(project: Project, lines: Lines) -> Finding | None:
    slack, (needed, comparison) = project.settings.coverage_slack, _shortfall(project, lines)
    if needed > slack:
        message = f"The total is {comparison}. Most missing statements:\n{_worst(lines)}"
        return _finding(project.name, 0, "total", message)
    now, floor = by_directory(lines), _floor(project) if project.settings.ratchet else {}
    # New code adds to what is missing, and deleted code takes from what is covered. Lost cover
    # does both.
    lost = {
        folder: min(now[folder].missing - then.missing, then.covered - now[folder].covered)
        for folder, then in floor.items()
        if folder in now and now[folder].is_worse_than(then)
    }
    lost = {folder: count for folder, count in lost.items() if count > 0}
    if sum(lost.values()) <= slack or _sum(now).missing <= _sum(floor).missing:
        return None
    inside = {path: v for path, v in lines.items() if _folder(path) in lost}
    message = f"{sum(lost.values())} statements lost the cover that the debt file records:"
    return _finding(project.name, 0, "ratchet", f"{message}\n{_worst(inside)}")


def _left_uncovered(project: Project, lines: Lines, change: Change) -> Finding | None:
    """The changed statements that no test runs, and the unchanged ones that none runs any more."""
    settings, broken = project.settings, []
    changed = {
        path: _statements(change.after.read(path), change.new_lines[path])
        for path in lines.keys() & change.new_lines.keys()
    }
    patch = Tally(
        *(sum(len(changed[p].intersection(lines[p][i])) for p in changed) for i in (0, 1))
    )
    needed, comparison = _shortfall(project, lines)
    uncovered: dict[str, set[int]] = {}
    if patch.percent < settings.patch_coverage:
        broken.append(
            f"{patch} of the changed ones are covered, below {settings.patch_coverage:g}%"
        )
    if broken or (needed > 0 and patch.percent < settings.coverage):
        uncovered = {path: changed[path].intersection(lines[path][1]) for path in changed}
    lost = _lost_cover(project, lines, change, changed)
    if lost and (settings.ratchet or needed > 0):
        broken.append(f"{sum(map(len, lost.values()))} did not change, and were covered before")
        uncovered |= {path: uncovered.get(path, set()) | lost[path] for path in lost}
    if needed > 0:
        broken.append(f"the total is {comparison}")
    listed = {path: (lines[path][0], sorted(found)) for path, found in uncovered.items() if found}
    count = sum(len(found) for _, found in listed.values())
    if count <= settings.coverage_slack:
        return None
    message = f"No test runs {counted(count, 'statement')} ({'; '.join(broken)}):"
    first = min(listed)
    return _finding(first, listed[first][1][0], "uncovered", f"{message}\n{_worst(listed, 50)}")


def _lost_cover(
    project: Project, lines: Lines, change: Change, changed: dict[str, set[int]]
) -> dict[str, set[int]]:
    """In directories whose coverage fell. With no run on the earlier code, nothing is known."""
    before = source_lines(project, history.of_same_code(project, change.before))
    covered = {(path, line) for path, (executed, _) in before.items() for line in executed}
    then, now = by_directory(before), by_directory(lines)
    lost = {
        path: {n for n in missing if change.earlier_place(path, n) in covered}
        - changed.get(path, set())
        for path, (_, missing) in lines.items()
        if _folder(path) in then and now[_folder(path)].is_worse_than(then[_folder(path)])
    }
    return {path: found for path, found in lost.items() if found}


def _folder(path: str) -> str:
    return posixpath.dirname(path) or "."


def _statements(source: bytes, changed: set[int]) -> set[int]:
    """coverage knows a statement by its first line, wherever in it the change was."""
    try:
        nodes = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.stmt)]
    except (SyntaxError, ValueError):
        return changed  # The project's Python may be newer than the gate's.
    first_line: dict[int, int] = {}
    for node in nodes:
        body = getattr(node, "body", None)
        last = body[0].lineno - 1 if body else getattr(node, "end_lineno", node.lineno)
        if not isinstance(node, ast.Match):
            first_line |= dict.fromkeys(range(node.lineno + 1, last + 1), node.lineno)
    return changed | {first_line[line] for line in changed if line in first_line}


def _worst(lines: Lines, most: int = _WORST_FILES) -> str:
    worst = sorted(lines.items(), key=lambda item: (-len(item[1][1]), item[0]))[:most]
    return "\n".join(
        f"{path}: {len(missing)} missing, lines {_ranges(missing, executed)}"
        for path, (executed, missing) in worst
        if missing
    )


def _ranges(missing: list[int], executed: list[int], most: int = 12) -> str:
    """`4-9, 12`: a range runs on until an executed line breaks it."""
    spans: list[list[int]] = []
    is_open, wanted = False, set(missing)
    for line in sorted({*missing, *executed}):
        if line in wanted and is_open:
            spans[-1][1] = line
        elif line in wanted:
            spans.append([line, line])
        is_open = line in wanted
    texts = [f"{first}-{last}" if last > first else str(first) for first, last in spans]
    return ", ".join([*texts[:most], "..."] if len(texts) > most else texts)
