"""Findings as text for an agent, a user or a terminal."""

import re
import sys
import textwrap
from collections.abc import Iterable

from uv_gate.base import dedupe
from uv_gate.base.finding import Finding

_END_LINES = 4
_LINE_LENGTH = 300
_CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]"


def listing(findings: Iterable[Finding], room: int | None = None, *, remedies: bool = True) -> str:
    """List the findings by check. Each check gets a fair share of `room` characters."""
    by_check: dict[str, list[Finding]] = {}
    for finding in findings:
        by_check.setdefault(finding.check, []).append(finding)
    room_left = sys.maxsize if room is None else room
    sections = {}
    # The short sections go first, and leave what they do not need to the long ones.
    for done, check in enumerate(sorted(by_check, key=lambda check: len(by_check[check]))):
        share = room_left // (len(by_check) - done)
        sections[check] = _section(by_check[check], share, is_whole=room is None, remedies=remedies)
        room_left -= len(sections[check]) + 1
    return "\n".join(sections[check] for check in sorted(sections))


def unverified(findings: Iterable[Finding], room: int | None = None) -> str:
    """List why checks could not tell. Checks with the same reason share a line."""
    checks_by_reason: dict[str, list[str]] = {}
    for check, reason in sorted({(f.check, f"{f.message} {f.remedy}".strip()) for f in findings}):
        checks_by_reason.setdefault(reason, []).append(check)
    share = None if room is None else room // max(1, len(checks_by_reason))
    return "\n".join(
        clip(f"{', '.join(checks)}: not verified: {reason}", share)
        for reason, checks in checks_by_reason.items()
    )


def printable(text: str) -> str:
    """Make text safe to print: it must not steer a terminal, nor give a command to a CI runner."""
    text = re.sub(r"\x1b\[[0-9;]*m|\r(?=\n)", "", text)
    text = re.sub(_CONTROL, lambda found: ascii(found[0])[1:-1], text)
    # GitHub's runner trims a line before it looks for `::`, and finds `##[` anywhere.
    text = re.sub(r"(?m)^([^\S\n]*)::", r"\1| ::", text)
    return text.replace("##[", "## [").replace("##vso[", "## vso[")


def clip(text: str, room: int | None) -> str:
    """Return the text made printable, and cut to `room` characters."""
    text = printable(text)
    return text if room is None or len(text) <= room else text[: max(0, room - 3)] + "..."


def place(finding: Finding) -> str:
    return f"{finding.path}:{finding.line}" if finding.line else finding.path


def _section(findings: list[Finding], room: int, *, is_whole: bool, remedies: bool) -> str:
    """List one check's findings, with each remedy once, below the findings that it is for."""
    heading = f"{findings[0].check} ({len(findings)}):"
    room_left = room - len(heading) - len("\n  ... and 000000 more")
    by_remedy: dict[str, list[str]] = {}
    shown = 0
    for finding, count in dedupe.folded(findings):
        remedy = clip(f"  {finding.remedy}".rstrip(), room // 2) if remedies else ""
        entry = _entry(finding, is_whole=is_whole, is_brief=not remedies)
        if remedy not in by_remedy:
            room_left -= len(remedy) + 1
        if len(entry) >= room_left:
            if shown:
                break
            entry = clip(entry, room_left - 1)
        by_remedy.setdefault(remedy, []).append(entry)
        room_left -= len(entry) + 1
        shown += count
    lines = [line for remedy, entries in by_remedy.items() for line in (*entries, remedy) if line]
    if shown < len(findings):
        lines.append(f"  ... and {len(findings) - shown} more")
    return "\n".join([heading, *lines])


def _entry(finding: Finding, *, is_whole: bool, is_brief: bool) -> str:
    lines = [line.rstrip() for line in finding.message.splitlines() if line.strip()]
    if is_brief:
        # A first line that ends in a colon says nothing without the next ones.
        first_line = next(iter(lines), "")
        lines = lines[:3] if first_line.endswith(":") else [first_line]
    elif not is_whole and len(lines) > 2 * _END_LINES + 1:
        # A tool's summary comes last, and an assertion's first.
        lines = [*lines[:_END_LINES], "...", *lines[-_END_LINES:]]
    message = "\n".join(clip(line, None if is_whole else _LINE_LENGTH) for line in lines)
    label = f"{printable(place(finding))} {clip(finding.rule, 200)}".strip()
    return "  " + textwrap.indent(f"{label}: {message}", "    ").lstrip()
