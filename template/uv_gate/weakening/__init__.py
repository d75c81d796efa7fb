"""Weakening is turning a check green without fixing anything. Each search finds one kind of it."""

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
    ignore_files,
    suppressions,
    test_aware_source,
    tool_config,
)
from uv_gate.weakening.changed_files import ChangedFiles
from uv_gate.weakening.findings import NAME

__all__ = ["NAME", "searches"]


def searches(top: Project, change: Change, today: list[Finding]) -> Iterator[Iterator[Finding]]:
    """Yield each search as a lazy iterator, so that one may raise and the others still count.

    `today` holds what the checks have found on today's files.
    """
    if not change.paths:
        return
    files = ChangedFiles(top, change)
    yield gate_files.find_tampering(top.checkout.store, change)
    yield test_aware_source.find_special_cases(files)
    yield changed_tests.find_weakened_tests(files)
    yield suppressions.find_new_suppressions(top, change)
    yield ignore_files.find_hidden_files(top, change)
    yield tool_config.find_changed_settings(top, change, today)
    yield baselines.find_grown_baselines(change)
    yield check_scripts.find_shortened_scripts(top, change)
    yield _unreadable_files(change)


def _unreadable_files(change: Change) -> Iterator[Finding]:
    for path in syntax.unreadable(change):
        yield Finding.remark(NAME, Severity.NOT_CHECKED, f"{path} (the gate cannot parse it)")
