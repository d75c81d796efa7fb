"""Turning a check green without fixing anything. Each module here looks for one kind of it."""

from collections.abc import Iterator

from uv_gate.base.finding import Finding, Severity
from uv_gate.git.change import Change
from uv_gate.project.checkout import Project
from uv_gate.source import syntax
from uv_gate.weakening import (
    baselines,
    changed_tests,
    check_scripts,
    gate_files,
    hard_coded_answers,
    ignore_files,
    other_runner,
    suppressions,
    tool_config,
)
from uv_gate.weakening.changed_files import Sides
from uv_gate.weakening.findings import NAME

__all__ = ["NAME", "searches"]


def searches(top: Project, change: Change, today: list[Finding]) -> Iterator[Iterator[Finding]]:
    """Each may raise as a check does, and the others still count. `today` is what checks found."""
    if change.paths:
        sides = Sides(top, change)
        yield gate_files.find(top.checkout.store, change)
        yield hard_coded_answers.find(sides)
        yield changed_tests.find(sides)
        yield other_runner.find(sides)
        yield suppressions.find(top, change)
        yield ignore_files.find(top, change)
        yield tool_config.find(top, change, today)
        yield baselines.find(change)
        yield check_scripts.find(sides)
        yield _unreadable(change)


def _unreadable(change: Change) -> Iterator[Finding]:
    for path in syntax.unreadable(change):
        yield Finding.remark(
            NAME, Severity.NOT_CHECKED, f"{path} (no Python that the gate can read)"
        )
