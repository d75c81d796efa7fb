"""Which findings the recorded debt covers. A finding that was paid makes no room for another."""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from uv_gate.base import files
from uv_gate.base.finding import CONFIG, FATAL, MARKERS, Finding, Severity
from uv_gate.base.node_id import NodeId
from uv_gate.git.change import Change
from uv_gate.project.checkout import Checkout

_DEFINITION = re.compile(r"\s*(?:async )?(?:def|class) (\w+)")
_WITHOUT_STYLE = str.maketrans("", "", "\"',")
"""A formatter may change quotes and commas, so they are no part of a line's text."""
# A mark has these three parts, and a finding matches it by all of them, or else by two.
_MESSAGE, _TEXT, _SCOPE = range(3)
_WAYS_TO_MATCH = ((_MESSAGE, _TEXT, _SCOPE), (_MESSAGE, _TEXT), (_TEXT, _SCOPE), (_MESSAGE, _SCOPE))


class _Line(NamedTuple):
    text: str
    scope: str
    """This is the name of the function or class around the line."""


def kind(finding: Finding) -> str:
    """Return the key under which the debt file counts such findings, such as `lint F401`."""
    return f"{finding.check} {finding.rule}"


def rules(owed: dict[str, int], check: str) -> list[str]:
    """Return the rules of this check among a file's debt."""
    return [each.partition(" ")[2] for each in owed if each.startswith(f"{check} ")]


def can_be_debt(finding: Finding) -> bool:
    """A finding that hides others cannot, nor a test that never ran. Coverage has a floor."""
    if finding.cause:
        return False
    is_hiding = finding.rule in (CONFIG, FATAL, MARKERS)
    return finding.severity == Severity.RED and not is_hiding and finding.check != "coverage"


def fingerprint(root: Path, finding: Finding) -> str:
    """Return a finding's fingerprint: hashes of its message, its line, and the function around it.

    A failed test, or a finding with no line, has none.
    """
    if not finding.line or finding.check == "tests":
        return ""
    lines = _lines(files.read(root / finding.path))
    line = lines[finding.line - 1] if finding.line <= len(lines) else _Line("", "")
    without_numbers = re.sub(r"\b\d+\b", "", finding.message)
    return _hashes(without_numbers, line.text, line.scope)


def _hashes(*parts: str) -> str:
    return ".".join(f"{zlib.crc32(part.encode(errors='replace')) >> 8:06x}" for part in parts)


@lru_cache(maxsize=4)
def _lines(content: bytes) -> list[_Line]:
    lines = []
    scope = ""
    for line in (raw.decode("utf-8-sig", "replace") for raw in content.splitlines()):
        if definition := _DEFINITION.match(line):
            scope = definition[1]
        elif re.match(r"\w", line):
            scope = ""
        lines.append(_Line("".join(line.split()).translate(_WITHOUT_STYLE), scope))
    return lines


def set_debt_aside(
    checkout: Checkout, found: list[Finding], change: Change | None = None
) -> tuple[list[Finding], list[Finding]]:
    """Return the findings beyond the debt, and those within it."""
    debt = checkout.debt
    origins = debt.origins(checkout.root, (finding.path for finding in found))
    alike = defaultdict(list)
    for finding in found:
        alike[finding.key].append(finding)
    in_debt: list[Finding] = []
    notes: dict[str, str] = defaultdict(str)
    for key, group in alike.items():
        first = group[0]
        owed = debt.owed(origins.get(first.path, first.path), kind(first))
        if owed and can_be_debt(first) and (covered := _covered(checkout, group, owed, change)):
            in_debt += covered
            notes[key] = (
                f" ({len(group)} of these in this file, and the debt covers {len(covered)})"
            )
    in_debt += _moved(checkout, _without(found, in_debt), in_debt)
    red = [
        finding._replace(message=finding.message + notes[finding.key])
        for finding in _without(found, in_debt)
    ]
    return sorted(red, key=lambda finding: (finding.path, finding.line)), in_debt


def _without(findings: list[Finding], taken: list[Finding]) -> list[Finding]:
    """Two findings may be equal, and each of the `taken` then stands for one of them."""
    return list((Counter(findings) - Counter(taken)).elements())


def _covered(
    checkout: Checkout, group: list[Finding], owed: list[str], change: Change | None
) -> list[Finding]:
    """Return those of a file's findings of one kind that the `owed` marks cover."""
    path = group[0].path
    is_untouched = change is not None and path not in change.paths
    if is_untouched and len(group) <= len(owed):
        return group
    written = change.new_lines.get(path, set()) if change else set()
    # Of two findings that are alike, the one on a line just written is the new one.
    candidates = sorted(group, key=lambda finding: finding.line in written)
    if not all(owed):
        before = change.before.read(path) if change else b""
        old = [each for each in candidates if not _is_about_a_new_name(each, written, before)]
        return old[: len(owed)]
    covered = _matching(checkout.root, candidates, owed)
    if is_untouched:
        # Another version of a tool words its messages otherwise, on lines that nobody has touched.
        return (covered + _without(candidates, covered))[: len(owed)]
    return covered


def _is_about_a_new_name(finding: Finding, written: set[int], before: bytes) -> bool:
    """Debt with no marks is a count, but it cannot cover a name that is new to the file."""
    if not before or finding.line not in written or finding.check != "lint":
        return False
    return any(name.encode() not in before for name in re.findall(r"`(\w+)`", finding.message))


def _matching(root: Path, candidates: list[Finding], owed: list[str]) -> list[Finding]:
    """Return the findings that match a recorded mark. Each mark covers one, the best match."""
    unmatched = [(fingerprint(root, finding), finding) for finding in candidates]
    unused = owed
    covered = []
    for parts in _WAYS_TO_MATCH:
        unused_by_parts = defaultdict(list)
        for recorded in unused:
            unused_by_parts[_parts_of(recorded, parts)].append(recorded)
        still_unmatched = []
        for own_mark, finding in unmatched:
            if equal := unused_by_parts[_parts_of(own_mark, parts)]:
                equal.pop()
                covered.append(finding)
            else:
                still_unmatched.append((own_mark, finding))
        unmatched = still_unmatched
        unused = [recorded for equal in unused_by_parts.values() for recorded in equal]
    return covered


def _parts_of(whole_mark: str, parts: tuple[int, ...]) -> tuple[str | None, ...]:
    hashes = dict(enumerate(whole_mark.split(".")))
    return tuple(map(hashes.get, parts))


def _moved(checkout: Checkout, red: list[Finding], covered: list[Finding]) -> list[Finding]:
    """Return the red findings whose function has come from a file where they were debt."""
    root = checkout.root
    candidates = list(filter(can_be_debt, red))
    kinds = set(map(kind, candidates))
    vacant = Counter(
        (its_kind, its_mark)
        for path, its_kind, its_mark in checkout.debt.entries()
        if its_kind in kinds and _has_left(root, path, its_kind, its_mark)
    )
    if not vacant:
        return []
    # A renamed file has already taken its own debt along.
    in_renamed_files = (each for each in covered if each.path not in checkout.debt.counts)
    vacant.subtract((kind(finding), fingerprint(root, finding)) for finding in in_renamed_files)
    moved = []
    for finding in candidates:
        entry = (kind(finding), fingerprint(root, finding))
        if vacant[entry] > 0:
            vacant[entry] -= 1
            moved.append(finding)
    return moved


def _has_left(root: Path, path: str, recorded_kind: str, recorded_mark: str) -> bool:
    """Tell whether the file no longer has the test, or the line, that was recorded as debt."""
    content = files.read(root / path)
    check, _, rule = recorded_kind.partition(" ")
    if check == "tests" and "test" in rule:
        return f"def {NodeId.of(path, rule).last_name}(".encode() not in content
    if not recorded_mark:
        return False
    return not any(recorded_mark.endswith(_hashes(*line)) for line in _lines(content))


def paid(checkout: Checkout, in_debt: Iterable[Finding], checks: Collection[str]) -> int:
    """Return how many recorded findings of these checks are gone."""
    recorded: Counter[str] = Counter()
    for counts in checkout.debt.counts.values():
        recorded.update(counts)
    gone = recorded - Counter(map(kind, in_debt))
    return sum(count for each, count in gone.items() if each.partition(" ")[0] in checks)
