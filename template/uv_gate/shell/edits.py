"""Change parts of a line, and leave the rest exactly as it was written."""

import re
from itertools import accumulate

from uv_gate.shell.syntax import Command, Script, Word

DO_NOTHING = {"bash": "true", "powershell": "Out-Null", "cmd": "cd ."}
_UP_TO_NEXT_COMMAND = r"(?:[^\S\n]|[\\`]\r?\n|&&?|;)*(?:#.*)?\s*"


class Edit:
    """An edit has new text for a stretch of a script. Only its spaces may need quoting."""

    def __init__(self, script: Script, start: int, end: int, text: str = "") -> None:
        self.script = script
        self.start = start
        self.end = end
        self.text = text


class Fix:
    """A fix says what is wrong with a call, and has the edits that correct it.

    `edits` is None if no corrected line can be offered. It is empty if the whole command is
    needless, and is to be removed.
    """

    def __init__(self, cause: str, edits: list[Edit] | None) -> None:
        self.cause = cause
        self.edits = edits


def delete(words: list[Word]) -> list[Edit]:
    """Delete the words, each with the blanks before it. Redirections among them stay."""
    return [Edit(word.script, word.blanks_start, word.end) for word in words]


def replace(words: list[Word], text: str) -> list[Edit]:
    """Put `text` in place of the first word, and delete the others."""
    first, *others = words
    return [Edit(first.script, first.start, first.end, text), *delete(others)]


def remove(commands: list[Command]) -> list[Edit]:
    """Take commands out of their lists, as though each had succeeded."""
    edits = []
    removed = set(commands)
    for first in commands:
        if first.previous in removed:
            continue  # It goes together with the command before it.
        last = first
        while last.next in removed:
            last = last.next
        edits.append(_remove_run(first, last))
    return edits


def _remove_run(first: Command, last: Command) -> Edit:
    """Remove adjacent commands with one separator, or else put a no-op in their place."""
    script = first.script
    previous = first.previous
    separator_before = previous.separator if previous else ""
    no_op = Edit(script, first.start, last.end, DO_NOTHING[script.dialect])
    if {separator_before, last.separator} & {"|", "|&", "||"}:
        return no_op
    if previous and (separator_before == "&&" or not last.next):
        # A keyword, a comment or a heredoc's body may lie between two commands, and must stay.
        between = script.text[previous.end : first.start]
        if not between.strip(" \t\r\n\\`;&"):
            return Edit(script, previous.end, last.end)
    if last.next and (gap := re.compile(_UP_TO_NEXT_COMMAND).match(script.text, last.end)):
        return Edit(script, first.start, min(gap.end(), last.next.start))
    return no_op


def apply(line: str, edits: list[Edit]) -> str:
    parts = []
    position = 0
    for edit in sorted(map(_in_whole_line, edits), key=lambda edit: (edit.start, -edit.end)):
        if edit.start >= position:  # Otherwise it lies in text that is already gone.
            parts += [line[position : edit.start], edit.text]
        position = max(position, edit.end)
    return "".join(parts) + line[position:]


def _in_whole_line(edit: Edit) -> Edit:
    """Carry an edit of a nested script out through the quotes around it."""
    while word := edit.script.source:
        edit = within(word, edit.start, edit.end, edit.text)
    return edit


def within(word: Word, start: int, end: int, text: str = "") -> Edit:
    """Return the edit that puts `text` in place of `word.value[start:end]`."""
    written_start, _, first_quote = _locate(word, start)
    _, written_end, last_quote = _locate(word, end - 1)
    if " " in text and not first_quote and not word.may_hold_spaces:
        text = f'"{text}"'
    if first_quote != last_quote:
        # The edit swallows the end of one quote and the start of another, so it writes both anew.
        text += first_quote.removeprefix("$") + last_quote
    return Edit(word.script, written_start, written_end, text)


def _locate(word: Word, index: int) -> tuple[int, int, str]:
    """Return the start and end in the script of `word.value[index]`, and the quote around it."""
    from bisect import bisect_right  # Only a refused line pays for this import.

    if word.piece_offsets is None:
        lengths = (len(text) for text, _, _, _ in word.pieces)
        word.piece_offsets = list(accumulate(lengths, initial=0))
    number = bisect_right(word.piece_offsets, index) - 1
    text, start, end, quote = word.pieces[number]
    if len(text) != end - start:  # The piece is an escape or an expansion, which has no parts.
        return start, end, quote
    start += index - word.piece_offsets[number]
    return start, start + 1, quote
