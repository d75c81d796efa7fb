"""Total, patch and ratchet, all read from the one pytest run."""

import ast
import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from gate.checks import CHECK_AGAIN, Finding, runs
from gate.workspace import NotVerifiedError, files, paths
from gate.workspace.change import Change
from gate.workspace.projects import Project

NAME = "coverage"
_REMEDY = f"Add tests that run these lines, or delete the lines. {CHECK_AGAIN}"
_WORST_FILES = 5

Lines = dict[str, tuple[list[int], list[int]]]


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
    now = runs.recorded(project, change.after)
    if now and now.coverage_error:
        raise NotVerifiedError(f"coverage failed: {now.coverage_error} Check its config.")
    if not (lines := source_lines(project, now)):
        return []
    floor = {folder: Tally(*counts) for folder, counts in project.checkout.debt.coverage.items()}
    floor = {
        folder: tally
        for folder, tally in floor.items()
        if project.owns(posixpath.normpath(f"{folder}/_"))
    }
    findings = [*_total(project, lines, floor), *_patch(project, lines, change)]
    if project.settings.ratchet:
        before = source_lines(project, runs.recorded(project, change.before))
        findings += _ratchet(lines, by_directory(before) or floor)
    return findings


def source_lines(project: Project, run: runs.Run | None) -> Lines:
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
        folder = posixpath.dirname(path) or "."
        earlier = tallies.get(folder, Tally(0, 0))
        tallies[folder] = Tally(earlier.covered + len(executed), earlier.missing + len(missing))
    return tallies


def _sum(tallies: dict[str, Tally]) -> Tally:
    return Tally(sum(t.covered for t in tallies.values()), sum(t.missing for t in tallies.values()))


def _total(project: Project, lines: Lines, floor: dict[str, Tally]) -> Iterator[Finding]:
    total, wanted, recorded = _sum(by_directory(lines)), project.settings.coverage, _sum(floor)
    goal = f"{wanted:g}%"
    if floor and recorded.percent < wanted:
        if not total.is_worse_than(recorded):
            return
        goal = f"the recorded floor of {recorded}"
    if total.percent < wanted:
        message = f"{total} is below {goal}. Most missing statements:\n{_worst(lines)}"
        yield Finding(NAME, project.name, 0, "total", message, _REMEDY)


def _patch(project: Project, lines: Lines, change: Change) -> Iterator[Finding]:
    covered, uncovered = 0, {}
    for path in lines.keys() & change.new_lines.keys():
        executed, missing = lines[path]
        changed = _statements(change.after.read(path), change.new_lines[path])
        covered += len(changed.intersection(executed))
        if missed := sorted(changed.intersection(missing)):
            uncovered[path] = missed
    tally, wanted = (
        Tally(covered, sum(map(len, uncovered.values()))),
        project.settings.patch_coverage,
    )
    if tally.percent < wanted:
        for path, missed in sorted(uncovered.items()):
            message = (
                f"no test runs changed lines {_ranges(missed, lines[path][0])} "
                f"({tally} of all changed statements are covered; {wanted:g}% must be)"
            )
            yield Finding(NAME, path, missed[0], "patch", message, _REMEDY)


def _ratchet(lines: Lines, before: dict[str, Tally]) -> Iterator[Finding]:
    now = by_directory(lines)
    # Untested code that only moved raises one directory's count, but not the project's.
    if _sum(now).missing == _sum(before).missing:
        return
    for folder in sorted(now.keys() & before.keys()):
        if now[folder].is_worse_than(before[folder]):
            inside = {p: v for p, v in lines.items() if (posixpath.dirname(p) or ".") == folder}
            message = (
                f"fell from {before[folder]} to {now[folder]}, and its uncovered statements rose "
                f"from {before[folder].missing} to {now[folder].missing}:\n{_worst(inside)}"
            )
            yield Finding(NAME, folder, 0, "ratchet", message, _REMEDY)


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


def _worst(lines: Lines) -> str:
    worst = sorted(lines.items(), key=lambda item: (-len(item[1][1]), item[0]))[:_WORST_FILES]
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
    return ", ".join(texts[:most] + ["..."] * (len(texts) > most))
