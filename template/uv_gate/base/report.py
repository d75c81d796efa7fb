"""Findings as text for an agent, a user or a terminal."""

import re
import textwrap
from collections.abc import Iterable

from uv_gate.base import dedupe
from uv_gate.base.finding import Finding

_END_LINES = 4
_LINE_LENGTH = 300
_CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]"


def listing(findings: Iterable[Finding], room: int | None = None, *, remedies: bool = True) -> str:
    """Findings by check. Each check gets a fair share of `room` characters."""
    by_check: dict[str, list[Finding]] = {}
    for finding in findings:
        by_check.setdefault(finding.check, []).append(finding)
    sections = {}
    # The short sections go first, and leave what they do not need to the long ones.
    for done, check in enumerate(sorted(by_check, key=lambda check: len(by_check[check]))):
        share = None if room is None else room // (len(by_check) - done)
        sections[check] = _section(check, by_check[check], share, remedies)
        room = None if room is None else room - len(sections[check]) - 1
    return "\n".join(sections[check] for check in sorted(sections))


def unverified(findings: Iterable[Finding], room: int | None = None) -> str:
    checks: dict[str, list[str]] = {}
    for check, reason in sorted({(f.check, f"{f.message} {f.remedy}".strip()) for f in findings}):
        checks.setdefault(reason, []).append(check)
    share = room and room // max(1, len(checks))
    return "\n".join(
        clip(f"{', '.join(names)}: not verified: {reason}", share)
        for reason, names in checks.items()
    )


def printable(text: str) -> str:
    """A test's message must not steer a terminal, nor give a command to a CI runner."""
    text = re.sub(r"\x1b\[[0-9;]*m|\r(?=\n)", "", text)
    text = re.sub(_CONTROL, lambda found: ascii(found[0])[1:-1], text)
    # GitHub's runner trims a line before it looks for `::`, and finds `##[` anywhere.
    text = re.sub(r"(?m)^([^\S\n]*)::", r"\1| ::", text)
    return re.sub(r"##((?:vso)?\[)", r"## \1", text)


def clip(text: str, room: int | None) -> str:
    text = printable(text)
    return text if room is None or len(text) <= room else text[: max(0, room - 3)] + "..."


def place(finding: Finding) -> str:
    return f"{finding.path}:{finding.line}" if finding.line else finding.path


def _section(check: str, findings: list[Finding], room: int | None, remedies: bool) -> str:
    heading = f"{check} ({len(findings)}):"
    by_remedy: dict[str, list[str]] = {}
    used = len(heading) + len("\n  ... and 000000 more")
    shown = 0
    for finding, count in dedupe.folded(findings):
        remedy = clip(f"  {finding.remedy}".rstrip(), room and room // 2) if remedies else ""
        entry = _entry(finding, is_whole=room is None, is_brief=not remedies)
        remedy_cost = 0 if remedy in by_remedy else len(remedy) + 1
        if room is not None and used + len(entry) + 1 + remedy_cost > room:
            if shown:
                break
            entry = clip(entry, room - used - remedy_cost - 1)
        by_remedy.setdefault(remedy, []).append(entry)
        used += len(entry) + 1 + remedy_cost
        shown += count
    lines = [line for remedy, entries in by_remedy.items() for line in (*entries, remedy) if line]
    if shown < len(findings):
        lines.append(f"  ... and {len(findings) - shown} more")
    return "\n".join([heading, *lines])


def _entry(finding: Finding, *, is_whole: bool, is_brief: bool) -> str:
    lines = [line.rstrip() for line in finding.message.splitlines() if line.strip()]
    if is_brief:
        lines = lines[: 3 if "".join(lines[:1]).endswith(":") else 1]
    elif not is_whole and len(lines) > 2 * _END_LINES + 1:
        # A tool's summary comes last, and an assertion's first.
        lines = [*lines[:_END_LINES], "...", *lines[-_END_LINES:]]
    message = "\n".join(clip(line, None if is_whole else _LINE_LENGTH) for line in lines)
    label = " ".join(filter(None, [printable(place(finding)), clip(finding.rule, 200)]))
    text = f"{label}: {message}"
    return "  " + textwrap.indent(text, "    ").lstrip()
