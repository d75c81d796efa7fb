"""Which findings the recorded debt covers. A finding that was paid makes no room for another."""

import re
import zlib
from collections import Counter
from collections.abc import Collection, Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from uv_gate.base import files
from uv_gate.base.finding import CONFIG, FATAL, MARKERS, Finding, Weight
from uv_gate.base.slots import Slot
from uv_gate.base.store import digest
from uv_gate.git.change import Change
from uv_gate.project.checkout import Checkout
from uv_gate.suite import lacking

_DEFINITION = re.compile(r"(\s*)(?:async )?(?:def|class) (\w+)")


class _Paid(NamedTuple):
    debt: str
    head: str
    marks: dict[str, int]


_PAID = Slot("paid", _Paid)


def kind(finding: Finding) -> str:
    return f"{finding.check} {finding.rule}"


def rules(owed: dict[str, int], check: str) -> list[str]:
    """The rules of this check among a file's debt."""
    return [each.partition(" ")[2] for each in owed if each.startswith(f"{check} ")]


def can_be_debt(finding: Finding) -> bool:
    """Not one that hides others, nor a test that never ran. Coverage has a floor instead."""
    if finding.check == "tests" and lacking.in_message(finding.message):
        return False
    is_hiding = finding.rule in (CONFIG, FATAL, MARKERS)
    return finding.weight == Weight.RED and not is_hiding and finding.check != "coverage"


def mark(root: Path, finding: Finding) -> str:
    """Hashes of the message, the line's text and the function around it; empty with no line."""
    if not finding.line or finding.check == "tests":
        return ""
    lines = _lines(files.read(root / finding.path))
    text, scope = lines[finding.line - 1] if finding.line <= len(lines) else ("", "")
    parts = (re.sub(r"\b\d+\b", "", finding.message), text, scope)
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
    paid = _paid_earlier(checkout) if found and debt.counts else Counter()
    alike: dict[str, list[Finding]] = {}
    for finding in found:
        alike.setdefault(finding.key, []).append(finding)
    red: list[Finding] = []
    in_debt: list[Finding] = []
    for group in alike.values():
        first = group[0]
        origin = origins.get(first.path, first.path)
        owed = debt.owed(origin, kind(first)) if can_be_debt(first) else []
        # What is back in a file that the turn did not touch was brought back by someone else.
        if first.check in ("tests", "extra") or not change or first.path in change.paths:
            gone = Counter({m: paid[digest(first.key, m)] for m in owed})
            owed = list((Counter(owed) - gone).elements())
        covered = _covered(checkout, group, owed, change) if owed else []
        in_debt += covered
        note = f" ({len(group)} of these in this file, and the debt covers {len(covered)})"
        for finding in (Counter(group) - Counter(covered)).elements():
            red.append(finding._replace(message=finding.message + note) if covered else finding)
    return sorted(red, key=lambda finding: (finding.path, finding.line)), in_debt


def _covered(
    checkout: Checkout, group: list[Finding], owed: list[str], change: Change | None
) -> list[Finding]:
    """A finding is the recorded one while it keeps two of the three parts of its mark."""
    path = group[0].path
    written = change.new_lines.get(path, set()) if change and path in change.paths else set()
    # Of two that are alike, the one on a line just written is the new one.
    pending = sorted(group, key=lambda finding: finding.line in written)
    if not all(owed):
        before = change.before.read(path) if change and written else b""
        return [f for f in pending if not _is_about_a_new_name(f, written, before)][: len(owed)]
    covered, unmatched, unused = _matched(checkout.root, pending, owed)
    # Another version of a tool words its messages otherwise, on lines that nobody has touched.
    is_untouched = change and path not in change.paths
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


def note_paid(checkout: Checkout, in_debt: list[Finding], checked: set[tuple[str, str]]) -> None:
    """After a green run, remember what is gone from the debt of these checks and projects."""
    debt, gone = checkout.debt, _paid_earlier(checkout)
    left: dict[str, list[str]] = {}
    for finding in in_debt:
        left.setdefault(finding.key, []).append(mark(checkout.root, finding))
    for path, counts in debt.counts.items():
        for each in counts:
            check, _, rule = each.partition(" ")
            if (check, checkout.owner(path).name) in checked:
                key, owed = f"{check} {path} {rule}", debt.owed(path, each)
                present = left.get(key, [])
                absent = list((Counter(owed) - Counter(present)).elements())
                # One that was only edited has another mark by now, and is still owed.
                count = max(0, len(owed) - len(present))
                is_clear = len(absent) == count or not all(owed)
                for one in set(owed):
                    gone[digest(key, one)] = absent[:count].count(one) if is_clear else 0
    if debt.counts:
        _PAID.write(checkout.store, _Paid(digest(debt), checkout.repository.head(), +gone))


def forget_paid(checkout: Checkout) -> None:
    _PAID.drop(checkout.store)


def _paid_earlier(checkout: Checkout) -> Counter[str]:
    """On another branch, what was paid here may still be owed."""
    paid = _PAID.read(checkout.store)
    if not paid or not paid.marks or paid.debt != digest(checkout.debt):
        return Counter()
    head = paid.head
    is_here = not head or checkout.repository.answer("merge-base", head, "HEAD") == head
    return Counter(paid.marks if is_here else {})
