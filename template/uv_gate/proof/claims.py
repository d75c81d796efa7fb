"""Work that the agent itself calls a refactor: tests should pass before it, and gaps are old."""

import re
from collections.abc import Sequence

from uv_gate.base.finding import Finding
from uv_gate.proof import findings

_SAME = r"(?i)\bno (behaviou?r(al)?|functional) change|\bbehaviou?r is unchanged"
_TIDIED = r"(?i)\b(refactor|clean(ed)? ?up|spe?ed up|perf\b)"
_FOR_THE_CHECKS = (
    r"(?i)(^|\b(fix|add|improv)\w* )(the |all |some )?"
    r"(type (hint|annotation|error)s|typing|mypy errors|lint errors|lint\W*$)"
)
_NEW = r"(?i)\b(fix|bug|resolv|repair|correct|add|implement|support|feat|now\b)"


def heeding(message: str, remarks: Sequence[Finding]) -> Sequence[Finding]:
    """`message` is its last one. What it makes needless in the receipt goes to the log."""
    opening = message.strip().partition("\n")[0]
    opening = re.sub(_FOR_THE_CHECKS, "refactor ", opening)
    if re.search(_NEW, opening) or not (re.search(_TIDIED, opening) or re.search(_SAME, message)):
        return remarks
    return [
        findings.logged(each.message) if each.rule == findings.ABOUT_NEW_BEHAVIOUR else each
        for each in remarks
    ]
