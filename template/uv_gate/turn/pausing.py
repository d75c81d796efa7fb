"""The words that pause the gate or forbid the tests. Only their place in a line decides."""

import re
from typing import NamedTuple

from uv_gate.clients.payload import Event
from uv_gate.project.settings import Mode

NO_TESTS = "no-tests"
WAITING = re.compile(r"(?m)^[ \t]*[*_]{0,2}Waiting on you:.{0,200}")
"""With such a line the agent says that it needs the user before it can go on."""
_WORD = r"gate:(off|warn|no-tests)(?![\w/-]|\.\w)"
_AS_THE_FIRST = rf"^[ \t]*[*_]*{_WORD}"
_AS_THE_LAST = rf"[.!?][ \t]+[*_]*{_WORD}[*_.!]*[ \t\r]*$"
_ALONE_AS_CODE = rf"^[ \t]*`{_WORD}`[ \t\r]*$"
_COUNTING = f"(?im){_AS_THE_FIRST}|{_AS_THE_LAST}|{_ALONE_AS_CODE}"
_PASTED = r"(?s:```.*?```|~~~.*?~~~)|(?m:^[ \t]*>.*)"


class Request(NamedTuple):
    """This is what the user asked of the gate in a prompt."""

    pause: Mode | None = None
    forbids_tests: bool = False
    notice: str = ""
    """It tells of a word that stands where it has no effect."""


def words_in(text: str) -> list[str]:
    """Return the words that count, without their `gate:`."""
    if "gate:" not in text.lower():
        return []
    return ["".join(found).lower() for found in re.findall(_COUNTING, re.sub(_PASTED, " ", text))]


def asked_for(event: Event, last_block: str) -> Request:
    if "gate:" not in event.prompt.lower() or not event.is_typed_by_user:
        return Request()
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
    return Request(pauses[-1] if pauses else None, NO_TESTS in words, notice)
