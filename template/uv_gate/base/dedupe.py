"""Tests that fail with the very same error are told once."""

from uv_gate.base.finding import Finding
from uv_gate.base.wording import some


def folded(findings: list[Finding]) -> list[tuple[Finding, int]]:
    """Return the findings to show, each with the number of findings that it stands for.

    Equal assertions stay apart, since they may well have unlike causes.
    """
    by_cause: dict[object, list[Finding]] = {}
    for index, finding in enumerate(findings):
        is_error = finding.check == "tests" and not finding.message.lower().startswith("assert")
        by_cause.setdefault(finding.message if is_error else index, []).append(finding)
    return [(_with_the_others(*alike), len(alike)) for alike in by_cause.values()]


def _with_the_others(first: Finding, *others: Finding) -> Finding:
    if not others:
        return first
    names = [each.path if each.rule == "collection" else each.rule for each in others]
    return first._replace(rule=f"{first.rule} and {len(others)} more ({some(names)})")
