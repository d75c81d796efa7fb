"""Turning a check green without fixing anything. Each module here looks for one kind of it."""

from collections.abc import Iterator

from gate.checks import Finding
from gate.checks.weakening import (
    changed_tests,
    gate_files,
    ignore_files,
    other_runner,
    special_cases,
    suppressions,
    tool_config,
)
from gate.checks.weakening.findings import NAME
from gate.checks.weakening.sides import Sides
from gate.workspace.change import Change
from gate.workspace.projects import Project

__all__ = ["NAME", "searches"]


def searches(top: Project, change: Change, today: list[Finding]) -> Iterator[Iterator[Finding]]:
    """Each may raise as a check does, and the others still count. `today` is what checks found."""
    if change.paths:
        sides = Sides(top, change)
        yield gate_files.find(change)
        yield special_cases.find(sides)
        yield changed_tests.find(sides)
        yield other_runner.find(sides)
        yield suppressions.find(top, change)
        yield ignore_files.find(top, change)
        yield tool_config.find(top, change, today)
