"""Which findings the recorded debt covers. A finding that was paid makes no room for another."""

import re
import zlib
from collections import Counter
from functools import lru_cache
from pathlib import Path

from gate.checks import RED, Finding, lacking
from gate.workspace import files
from gate.workspace.change import Change
from gate.workspace.projects import Checkout
from gate.workspace.store import digest

_DEFINITION = re.compile(r"(\s*)(?:async )?(?:def|class) (\w+)")


def kind(finding: Finding) -> str:
    return f"{finding.check} {finding.rule}"


def rules(owed: dict[str, int], check: str) -> list[str]:
    """The rules of this check among a file's debt."""
    return [each.partition(" ")[2] for each in owed if each.startswith(f"{check} ")]


def can_be_debt(finding: Finding) -> bool:
    """Not one that hides others, nor a test that never ran. Coverage has a floor instead."""
    if finding.check == "tests" and lacking.in_message(finding.message):
        return False
    is_hiding = finding.rule in ("config", "fatal", "markers")
    return finding.weight == RED and not is_hiding and finding.check != "coverage"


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
        owed = debt.owed(origins.get(first.path, first.path), kind(first)) * can_be_debt(first)
        # What is back in a file that the turn did not touch was brought back by someone else.
        if first.check in ("tests", "extra") or not change or first.path in change.paths:
            gone = Counter({m: paid[digest(first.key, m)] for m in owed})
            owed = list((Counter(owed) - gone).elements())
        covered = _covered(checkout, group, owed, change) if owed else []
        in_debt += covered
        note = f" ({len(group)} of these in this file, and the debt covers {len(covered)})"
        for finding in (Counter(group) - Counter(covered)).elements():
            red.append(finding._replace(message=finding.message + note * bool(covered)))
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
        # Debt with no marks is a count, but it cannot cover a name that is new to the file.
        before = change.before.read(path) if change and written else b""
        return [
            finding
            for finding in pending
            if not before
            or finding.line not in written
            or finding.check != "lint"
            or all(n.encode() in before for n in re.findall(r"`(\w+)`", finding.message))
        ][: len(owed)]
    marks = [(mark(checkout.root, finding).split("."), finding) for finding in pending]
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
    # Another version of a tool words its messages otherwise, on lines that nobody has touched.
    untouched = [finding for _, finding in marks if change and path not in change.paths]
    return covered + untouched[: len(unused)]


def paid(checkout: Checkout, in_debt: list[Finding], checks: set[str]) -> int:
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
        head = checkout.repository.answer("rev-parse", "--verify", "--quiet", "HEAD")
        checkout.store.write("paid", {"debt": digest(debt), "head": head, "marks": +gone})


def forget_paid(checkout: Checkout) -> None:
    checkout.store.write("paid", None)


def _paid_earlier(checkout: Checkout) -> Counter[str]:
    """On another branch, what was paid here may still be owed."""
    match checkout.store.read("paid"):
        case {"debt": debt, "head": str(head), "marks": dict(marks)} if marks:
            is_here = not head or checkout.repository.answer("merge-base", head, "HEAD") == head
            if is_here and debt == digest(checkout.debt):
                return Counter(marks)
    return Counter()
