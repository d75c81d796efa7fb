"""Changes parts of a line, and leaves the rest exactly as it was written."""

import re
from itertools import accumulate

from uv_gate.shell.syntax import Command, Script, Word

DO_NOTHING = {"bash": "true", "powershell": "Out-Null", "cmd": "cd ."}
UP_TO_NEXT_COMMAND = r"(?:[^\S\n]|[\\`]\r?\n|&&?|;)*(?:#.*)?\s*"


class Edit:
    """New text for a stretch of a script. The text must need no quoting but for its spaces."""

    def __init__(self, script: Script, start: int, end: int, text: str = "") -> None:
        self.script = script
        self.start = start
        self.end = end
        self.text = text


class Fix:
    """What is wrong with a call, and the `edits` that mend it: None if none can.

    With an empty list, the whole command is needless and goes.
    """

    def __init__(self, cause: str, edits: list[Edit] | None) -> None:
        self.cause = cause
        self.edits = edits


def replace(words: list[Word], text: str = "") -> list[Edit]:
    """Put `text` in place of the words. Redirections among them stay."""
    edits = [Edit(word.script, word.lead, word.end) for word in words]
    if text:
        edits[0] = Edit(words[0].script, words[0].start, words[0].end, text)
    return edits


def remove(commands: list[Command]) -> list[Edit]:
    """Take commands out of their lists, as though each had succeeded."""
    edits = []
    pending = set(commands)
    for first in commands:
        if first not in pending:
            continue
        last = first
        while (following := last.next) and following.separator != "|":
            never_runs = last.separator == "||"
            if not never_runs and (following not in pending or last.separator == "|"):
                break
            pending.discard(following)
            last = following
        edits.append(remove_span(first, last))
    return edits


def remove_span(first: Command, last: Command) -> Edit:
    script, previous = first.script, first.previous
    before = previous.separator if previous else ""
    if not {before, last.separator} & {"|", "|&", "||"}:
        # A keyword, a comment or a heredoc's body may lie between two commands.
        adjoins = previous and not script.text[previous.end : first.start].strip(" \t\r\n\\`;&")
        if previous and adjoins and (before == "&&" or not last.next):
            return Edit(script, previous.end, last.end)
        if last.next and (gap := re.compile(UP_TO_NEXT_COMMAND).match(script.text, last.end)):
            return Edit(script, first.start, min(gap.end(), last.next.start))
    return Edit(script, first.start, last.end, DO_NOTHING[script.dialect])


def apply(line: str, edits: list[Edit]) -> str:
    parts, done = [], 0
    for edit in sorted(map(in_line, edits), key=lambda edit: (edit.start, -edit.end)):
        if edit.start >= done:  # Otherwise it lies in text that is already gone.
            parts += [line[done : edit.start], edit.text]
        done = max(done, edit.end)
    return "".join(parts) + line[done:]


def in_line(edit: Edit) -> Edit:
    """Carry an edit of a nested script out through the quotes around it."""
    while word := edit.script.source:
        edit = within(word, edit.start, edit.end, edit.text)
    return edit


def within(word: Word, start: int, end: int, text: str = "") -> Edit:
    """The edit that puts `text` in place of `word.value[start:end]`."""
    start, _, first_quote = locate(word, start)
    _, end, last_quote = locate(word, end - 1)
    if " " in text and not first_quote and not word.may_split:
        text = f'"{text}"'
    if first_quote != last_quote:
        text += first_quote[-1:] + last_quote
    return Edit(word.script, start, end, text)


def locate(word: Word, index: int) -> tuple[int, int, str]:
    """Where one character of a word's value was written, and within which quote."""
    from bisect import bisect_right  # Only a refused line pays for this import.

    if word.offsets is None:
        word.offsets = list(accumulate((len(piece[0]) for piece in word.pieces), initial=0))
    number = bisect_right(word.offsets, index) - 1
    text, start, end, quote = word.pieces[number]
    if len(text) != end - start:  # An escape or an expansion.
        return start, end, quote
    start += index - word.offsets[number]
    return start, start + 1, quote
