"""Which findings the recorded debt covers. A finding that was paid makes no room for another."""

import re
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from uv_gate.base import files
from uv_gate.base.finding import CONFIG, FATAL, MARKERS, Finding, Severity
from uv_gate.base.node_id import NodeId
from uv_gate.git.change import Change
from uv_gate.project.checkout import Checkout

_NOTE = r" \(\d+ of these in this file, and the debt covers \d+\)$"
_DEFINITION = re.compile(r"(\s*)(?:async )?(?:def|class) (\w+)")


def kind(finding: Finding) -> str:
    return f"{finding.check} {finding.rule}"


def rules(owed: dict[str, int], check: str) -> list[str]:
    """The rules of this check among a file's debt."""
    return [each.partition(" ")[2] for each in owed if each.startswith(f"{check} ")]


def can_be_debt(finding: Finding) -> bool:
    """Not one that hides others, nor a test that never ran. Coverage has a floor instead."""
    if finding.cause:
        return False
    is_hiding = finding.rule in (CONFIG, FATAL, MARKERS)
    return finding.severity == Severity.RED and not is_hiding and finding.check != "coverage"


def mark(root: Path, finding: Finding) -> str:
    """Hashes of the message, the line's text and the function around it; empty with no line."""
    if not finding.line or finding.check == "tests":
        return ""
    lines = _lines(files.read(root / finding.path))
    text, scope = lines[finding.line - 1] if finding.line <= len(lines) else ("", "")
    return _hashes(re.sub(r"\b\d+\b", "", finding.message), text, scope)


def _hashes(*parts: str) -> str:
    return ".".join(f"{zlib.crc32(part.encode(errors='replace')) >> 8:06x}" for part in parts)


@lru_cache(maxsize=4)
def _lines(content: bytes) -> list[tuple[str, str]]:
    found, scope = [], ""
    for line in (raw.decode("utf-8-sig", "replace") for raw in content.splitlines()):
        if definition := _DEFINITION.match(line):
            scope = definition[2]
        elif re.match(r"\w", line):
            scope = ""
        found.append((re.sub(r"""[\s"',]""", "", line), scope))
    return found


def set_debt_aside(
    checkout: Checkout, found: list[Finding], change: Change | None = None
) -> tuple[list[Finding], list[Finding]]:
    """The findings beyond the debt, and those within it."""
    debt = checkout.debt
    origins = debt.origins(checkout.root, (finding.path for finding in found))
    alike: dict[str, list[Finding]] = {}
    for finding in found:
        alike.setdefault(finding.key, []).append(finding)
    red: list[Finding] = []
    in_debt: list[Finding] = []
    for group in alike.values():
        first = group[0]
        origin = origins.get(first.path, first.path)
        owed = debt.owed(origin, kind(first)) if can_be_debt(first) else []
        covered = _covered(checkout, group, owed, change) if owed else []
        in_debt += covered
        note = f" ({len(group)} of these in this file, and the debt covers {len(covered)})"
        for finding in (Counter(group) - Counter(covered)).elements():
            red.append(finding._replace(message=finding.message + note) if covered else finding)
    moved = list(_moved(checkout, red, in_debt)) if debt.counts else []
    red = list((Counter(red) - Counter(moved)).elements())
    return sorted(red, key=lambda finding: (finding.path, finding.line)), in_debt + moved


def _moved(checkout: Checkout, red: list[Finding], covered: list[Finding]) -> Iterator[Finding]:
    """Those whose function has left a file where they were debt."""
    kinds = set(map(kind, filter(can_be_debt, red)))
    owed = [entry for entry in checkout.debt.entries() if entry[1] in kinds]
    if not owed:
        return
    elsewhere = (f for f in covered if kind(f) in kinds and f.path not in checkout.debt.counts)
    left = Counter(entry[1:] for entry in owed if _has_left(checkout.root, *entry))
    left.subtract((kind(f), mark(checkout.root, f)) for f in elsewhere)  # In a renamed file.
    for finding in filter(can_be_debt, red):
        plain = finding._replace(message=re.sub(_NOTE, "", finding.message))
        if left[entry := (kind(finding), mark(checkout.root, plain))] > 0:
            left[entry] -= 1
            yield finding


def _has_left(root: Path, path: str, owed: str, marked: str) -> bool:
    content = files.read(root / path) if (root / path).is_file() else b""
    if owed.startswith("tests ") and "test" in owed[6:]:
        function = NodeId.of(path, owed.removeprefix("tests ")).last_name
        return f"def {function}(".encode() not in content
    return bool(marked) and not any(marked.endswith(_hashes(*line)) for line in _lines(content))


def _covered(
    checkout: Checkout, group: list[Finding], owed: list[str], change: Change | None
) -> list[Finding]:
    """A finding is the recorded one while it keeps two of the three parts of its mark."""
    path = group[0].path
    is_untouched = change and path not in change.paths
    if is_untouched and len(group) <= len(owed):
        return group
    written = change.new_lines.get(path, set()) if change and not is_untouched else set()
    # Of two that are alike, the one on a line just written is the new one.
    pending = sorted(group, key=lambda finding: finding.line in written)
    if not all(owed):
        before = change.before.read(path) if change and written else b""
        return [f for f in pending if not _is_about_a_new_name(f, written, before)][: len(owed)]
    covered, unmatched, unused = _matched(checkout.root, pending, owed)
    # Another version of a tool words its messages otherwise, on lines that nobody has touched.
    return covered + unmatched[:unused] if is_untouched else covered


def _is_about_a_new_name(finding: Finding, written: set[int], before: bytes) -> bool:
    """Debt with no marks is a count, but it cannot cover a name that is new to the file."""
    if not before or finding.line not in written or finding.check != "lint":
        return False
    return any(name.encode() not in before for name in re.findall(r"`(\w+)`", finding.message))


def _matched(
    root: Path, pending: list[Finding], owed: list[str]
) -> tuple[list[Finding], list[Finding], int]:
    """The findings that match a recorded mark, the others, and how many marks are left."""
    marks = [(mark(root, finding).split("."), finding) for finding in pending]
    unused, covered = [each.split(".") for each in owed], []
    for kept in ((0, 1, 2), (0, 1), (1, 2), (0, 2)):
        recorded: dict[tuple[str, ...], list[list[str]]] = {}
        for parts in unused:
            recorded.setdefault(tuple(parts[i] for i in kept), []).append(parts)
        unmatched = []
        for parts, finding in marks:
            if twins := recorded.get(tuple(parts[i] for i in kept if i < len(parts))):
                twins.pop()
                covered.append(finding)
            else:
                unmatched.append((parts, finding))
        marks, unused = unmatched, [parts for twins in recorded.values() for parts in twins]
    return covered, [finding for _, finding in marks], len(unused)


def paid(checkout: Checkout, in_debt: Iterable[Finding], checks: Collection[str]) -> int:
    """How many recorded findings of these checks are gone."""
    recorded: Counter[str] = Counter()
    for counts in checkout.debt.counts.values():
        recorded.update({k: n for k, n in counts.items() if k.split(" ")[0] in checks})
    return (recorded - Counter(map(kind, in_debt))).total()
