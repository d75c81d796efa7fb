"""Which findings the recorded debt covers."""

from collections import Counter

from gate.checks import Finding
from gate.workspace.change import Change
from gate.workspace.projects import Checkout


def kind(finding: Finding) -> str:
    return f"{finding.check} {finding.rule}"


def rules(owed: dict[str, int], check: str) -> list[str]:
    """The rules of this check among a file's debt."""
    return [each.partition(" ")[2] for each in owed if each.startswith(f"{check} ")]


def can_be_debt(finding: Finding) -> bool:
    """Not one that hides others. Coverage has a floor instead."""
    return finding.rule not in ("config", "fatal", "markers") and finding.check != "coverage"


def set_debt_aside(
    checkout: Checkout, found: list[Finding], change: Change | None = None
) -> tuple[list[Finding], list[Finding]]:
    """The findings beyond the debt, and those within it."""
    allowed = checkout.debt.allowances(checkout.root, (finding.path for finding in found))
    alike: dict[str, list[Finding]] = {}
    for finding in found:
        alike.setdefault(finding.key, []).append(finding)
    red: list[Finding] = []
    in_debt: list[Finding] = []
    for group in alike.values():
        first = group[0]
        owed = allowed.get(first.path, {}).get(kind(first), 0) if can_be_debt(first) else 0
        if len(group) <= owed:
            in_debt += group
        elif not owed:
            red += group
        else:
            # A count cannot say which is the new one, but a line just written usually does.
            written = change.new_lines.get(first.path, set()) if change else set()
            suspects = [finding for finding in group if finding.line in written]
            note = f" ({len(group)} of these in this file, and the debt covers {owed})"
            shown = suspects if len(suspects) >= len(group) - owed else group
            red += [finding._replace(message=finding.message + note) for finding in shown]
            in_debt += group[:owed]
    return sorted(red, key=lambda finding: (finding.path, finding.line)), in_debt


def paid(checkout: Checkout, in_debt: list[Finding], checks: set[str]) -> int:
    """How many recorded findings of these checks are gone."""
    recorded: Counter[str] = Counter()
    for counts in checkout.debt.counts.values():
        recorded.update({k: n for k, n in counts.items() if k.split(" ")[0] in checks})
    return (recorded - Counter(map(kind, in_debt))).total()
