"""The words that pause the gate or forbid the tests. Only their place in a line decides."""

import re

from uv_gate.clients.payload import Event
from uv_gate.project.settings import Mode

NO_TESTS = "no-tests"
_WORD = r"gate:(off|warn|no-tests)(?![\w/-]|\.\w)"
_AS_THE_FIRST = rf"^[ \t]*[*_]*{_WORD}"
_AS_THE_LAST = rf"[.!?][ \t]+[*_]*{_WORD}[*_.!]*[ \t\r]*$"
_ALONE_AS_CODE = rf"^[ \t]*`{_WORD}`[ \t\r]*$"
_COUNTING = f"(?im){_AS_THE_FIRST}|{_AS_THE_LAST}|{_ALONE_AS_CODE}"
_PASTED = r"(?s:```.*?```)|(?m:^[ \t]*>.*)"


def words_in(text: str) -> list[str]:
    """Those that count, without their `gate:`."""
    if "gate:" not in text.lower():
        return []
    return ["".join(found).lower() for found in re.findall(_COUNTING, re.sub(_PASTED, " ", text))]


def asked_for(event: Event, last_block: str) -> tuple[Mode | None, bool, str]:
    """The user's pause, whether they forbid the tests, and a notice for a misplaced word."""
    if "gate:" not in event.prompt.lower() or not event.is_typed_by_user:
        return None, False, ""
    text = event.prompt.replace(last_block, "")
    words = words_in(text)
    pauses = [Mode(word) for word in words if word != NO_TESTS]
    mentioned = re.findall(rf"(?i)(?<![\w/.:-]){_WORD}", re.sub(_PASTED, " ", text))
    notice = ""
    if misplaced := [word for word in mentioned if word.lower() not in words]:
        notice = (
            f"Gate: `gate:{misplaced[0]}` has no effect in the middle of a line. For it to count, "
            "put it on a line of its own."
        )
    return pauses[-1] if pauses else None, NO_TESTS in words, notice
