"""How weakening is worded. A message holds no line number, so it stays the same as lines shift."""

from gate.checks import Finding

NAME = "weakening"
NOTICE_ONLY = "changed-with-its-test"
"""The rule of a finding that the user is told of, but that never blocks."""

_REMEDIES = {
    "test-not-run": "Let the test run again, and fix what makes it fail.",
    "test-deleted": "Bring the test back, and fix what makes it fail.",
    "assertion-lost": "Bring the assertion back, and fix what makes it fail.",
    "expectation-changed": "Restore the expected value, and fix the code that misses it.",
    NOTICE_ONLY: "Make sure that the new behaviour is what the user asked for.",
    "outcome-rewritten": "Remove that from the hook, and fix what makes the tests fail.",
    "suppression": "Remove the comment, and fix what the tool reports.",
    "tool-config": "Restore the setting, and fix what the tool reports.",
    "ignored-file": "Remove the pattern, and fix what ruff reports.",
    "gate-changed": "Restore the file. Changes to the gate are for the user to decide.",
    "rules-overridden": "Delete the file. Notes belong in the last section of AGENTS.md.",
}


def weakened(rule: str, path: str, message: str, line: int = 0) -> Finding:
    return Finding(NAME, path, line, rule, message, _REMEDIES[rule])


def short(text: str, room: int = 100) -> str:
    line = " ".join(text.split())
    return line if len(line) <= room else f"{line[: room - 3]}..."


def some(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
