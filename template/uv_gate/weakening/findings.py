"""How weakening is worded. A message's first line stays the same while lines and values shift."""

from uv_gate.base.finding import Finding, Severity

NAME = "weakening"

_REMEDIES = {
    "test-not-run": "Let the test run again, and fix what makes it fail.",
    "test-deleted": "Bring the test back, and fix what makes it fail.",
    "cannot-fail": "Make the test assert what the code should do.",
    "expectation-changed": "Restore the test, and fix the code that fails it.",
    "special-case": "Remove that, and make the code right for every input.",
    "suppression": "Remove the comment and fix what the tool reports, or name the one rule.",
    "tool-config": "Restore the setting, and fix what the tool reports.",
    "ignored-file": "Remove the pattern, and fix what the linter reports.",
    "gate-changed": "Restore the file, unless the user made this change or asked for it.",
    "rules-overridden": "Delete the file. Notes belong in the last section of AGENTS.md.",
}


def weakened(rule: str, path: str, message: str, line: int = 0, *, blocks: bool = True) -> Finding:
    """The user is told either way. One that `blocks` first costs the agent one block."""
    remedy = _REMEDIES[rule] if blocks else "Make sure that this is what the user asked for."
    return Finding(
        NAME, path, line, rule, message, remedy, Severity.RED if blocks else Severity.NOTICE
    )


def short(text: str, room: int = 100) -> str:
    line = " ".join(filter(None, map(str.strip, text.splitlines())))
    return line if len(line) <= room else f"{line[: room - 3]}..."
