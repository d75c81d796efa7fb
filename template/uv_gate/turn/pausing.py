"""Whether a prompt pauses the gate, or only speaks of that."""

import re

from uv_gate.clients.payload import Event
from uv_gate.project.settings import Mode

_QUOTED = r"(?s:```.*?```)|`[^`\n]*`|(?m:^[ \t]*>.*)"
_PAUSE = r"(?i)(?<![\w/.:-])gate:(warn|off)(?![\w/-]|\.\w)"
_DENIED_BEFORE = (
    r"(?i)(\b(never|not|no|nobody|dont|without|avoid|stop|instead|forbid\w*)|n['’]t)"
    r"( +[\w'’]+){0,4} +[\"'“‘]?\Z"
)
_SPOKEN_OF = r"(?i)[\"'”’]? +(is|isn|was|does|means|should|must|can|will)\b|[^.!\n]{0,40}\?"


def asked_for(event: Event, last_block: str) -> tuple[Mode | None, str]:
    """Only in the user's own words. Also returns the notice for a word that does not count."""
    if "gate:" not in event.prompt.lower() or not event.is_typed_by_user:
        return None, ""
    text = re.sub(_QUOTED, " ", event.prompt.replace(last_block, ""))
    if not (found := list(re.finditer(_PAUSE, text))):
        return None, ""
    word = found[-1]
    before, after = text[max(0, word.start() - 200) : word.start()], text[word.end() :]
    is_talk = re.match(r"(?i) *(\?|is\b|means\b)", after)
    is_first = not before.rpartition("\n")[2].strip() and not is_talk
    if is_first or not (re.search(_DENIED_BEFORE, before) or re.match(_SPOKEN_OF, after)):
        return Mode(word[1].lower()), ""
    return None, (
        f"Gate: your prompt seems only to speak of `{word[0]}`, so this turn is checked. "
        "To pause the gate, put that word on a line of its own."
    )
