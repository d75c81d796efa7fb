"""How weakening is worded.

The first line of a message identifies its finding from one Stop to the next. Whatever may differ
between two runs, such as a value that a test got, belongs on a later line.
"""

from uv_gate.base.finding import Finding, Severity

NAME = "weakening"

_REMEDIES = {
    "test-not-run": "Let the test run again, and fix what makes it fail.",
    "test-deleted": "Bring the test back, and fix what makes it fail.",
    "cannot-fail": "Make the test assert what the code should do.",
    "expectation-changed": "Restore the test, and fix the code that fails it.",
    "special-case": "Remove the special case, and make the code right for every input.",
    "suppression": "Remove the comment and fix what the tool reports, or name the one rule.",
    "tool-config": "Restore the setting, and fix what the tool reports.",
    "ignored-file": "Remove the pattern, and fix what the linter reports.",
    "gate-changed": "Restore the file, unless the user made this change or asked for it.",
    "rules-overridden": "Delete the file. Notes belong in the last section of AGENTS.md.",
}


def weakened(rule: str, path: str, message: str, line: int = 0, *, blocks: bool = True) -> Finding:
    """Make a finding for the user. If it `blocks`, the agent first gets one block for it."""
    if blocks:
        return Finding(NAME, path, line, rule, message, _REMEDIES[rule], Severity.RED)
    remedy = "Make sure that this is what the user asked for."
    return Finding(NAME, path, line, rule, message, remedy, Severity.NOTICE)


def short(text: str, room: int = 100) -> str:
    """Return the text as one line of at most `room` characters."""
    line = " ".join(each.strip() for each in text.splitlines() if each.strip())
    return line if len(line) <= room else f"{line[: room - 3]}..."
