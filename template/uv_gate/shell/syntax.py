"""What the lexers find: scripts, their commands and their words, each with its position."""

import re
from functools import cache

MAX_LENGTH = 1_000_000
MAX_READ = 3_000_000  # A script inside the line is read again, and counts again.
MAX_WORDS = 200_000
MAX_DEPTH = 64

# Stands in a word's value for what is known only when the line runs, such as `$HOME`.
UNKNOWN = "\0"

# Patterns are compiled on first use: most lines need few, and every line pays for them.
compiled = cache(re.compile)


class Unreadable(Exception):
    """The text is not valid in its dialect, or not understood."""


class OverLimit(Exception):
    """The line is too long or too deeply nested to be read in good time."""


class Script:
    """The whole line, or the value of a word that a shell will run (its `source`)."""

    def __init__(self, text: str, dialect: str, source: "Word | None" = None) -> None:
        self.text = text
        self.dialect = dialect
        self.source = source
        self.line: Script = source.script.line if source else self
        self.depth: int = source.script.depth + 1 if source else 0
        self.characters_read = self.words_read = 0
        self.charge(len(text))

    def charge(self, characters: int) -> None:
        self.line.characters_read += characters
        if (
            characters > MAX_LENGTH
            or self.line.characters_read > MAX_READ
            or self.depth > MAX_DEPTH
        ):
            raise OverLimit


class Word:
    """One argument: its `value` without quotes, and where each piece of that was written."""

    __slots__ = ("end", "lead", "may_split", "offsets", "pieces", "script", "start", "value")

    def __init__(self, script: Script, start: int) -> None:
        script.line.words_read += 1
        if script.line.words_read > MAX_WORDS:
            raise OverLimit
        self.script: Script = script
        self.start = self.end = start
        self.lead = start  # Where the blanks before it begin.
        self.may_split = False  # Whether an unquoted space written into it does no harm.
        self.value = ""
        self.pieces: list[tuple[str, int, int, str]] = []  # text, start, end, opening quote
        self.offsets: list[int] | None = None  # Of the pieces in `value`, once an edit asks.

    def close(self, end: int) -> "Word":
        self.end = end
        self.value = "".join([piece[0] for piece in self.pieces])
        return self

    @property
    def raw(self) -> str:
        return self.script.text[self.start : self.end]

    @property
    def path(self) -> list[str]:
        return self.value.lower().replace("\\", "/").split("/")

    @property
    def program(self) -> str:
        """The name that it runs, whatever the folder, letter case or Windows suffix."""
        name = self.path[-1]
        return name[:-4] if name.endswith((".exe", ".cmd", ".bat")) else name

    def as_script(self, dialect: str) -> Script:
        return Script(self.value, dialect, self)


class Command:
    """One step of a list or pipeline. A compound command or an expression has no words."""

    __slots__ = ("end", "next", "previous", "script", "separator", "start", "stdin", "words")

    def __init__(self, script: Script, start: int) -> None:
        self.script = script
        self.start = self.end = start
        self.words: list[Word] = []
        self.stdin: Word | None = None
        self.separator = ""  # The operator after it.
        self.previous: Command | None = None
        self.next: Command | None = None

    def follow(self, previous: "Command | None") -> None:
        self.previous = previous
        if previous:
            previous.next = self


class Lexer:
    """A position in a script, and the commands found so far."""

    def __init__(self, script: Script) -> None:
        self.script = script
        self.text = script.text
        self.at = 0
        self.commands: list[Command] = []

    def peek(self) -> str:
        return self.text[self.at : self.at + 1]

    def sees(self, literal: str | tuple[str, ...]) -> bool:
        return self.text.startswith(literal, self.at)

    def skip(self, literal: str) -> bool:
        found = self.text.startswith(literal, self.at)
        if found:
            self.at += len(literal)
        return found

    def take(self, pattern: str) -> str:
        if self.at == len(self.text):
            return ""  # Most lines end before they need an operator's pattern compiled.
        match: re.Match[str] | None = compiled(pattern).match(self.text, self.at)
        if not match:
            return ""
        self.at = match.end()
        return match[0]

    def take_until(self, closer: str) -> str:
        start, end = self.at, self.text.find(closer, self.at)
        if end < 0:
            raise Unreadable
        self.at = end + len(closer)
        return self.text[start:end]

    def read_character(self) -> str:
        if self.at >= len(self.text):
            raise Unreadable
        self.at += 1
        return self.text[self.at - 1]

    def descend(self) -> None:
        self.script.depth += 1
        if self.script.depth > MAX_DEPTH:
            raise OverLimit

    def ascend(self) -> None:
        self.script.depth -= 1


def verbatim(script: Script, start: int, end: int) -> Word:
    """A stretch of text in which nothing is special, such as a quoted heredoc's body."""
    word = Word(script, start)
    word.may_split = True
    word.pieces.append((script.text[start:end], start, end, ""))
    return word.close(end)


def joined(words: list[Word]) -> Word:
    """The arguments as one text, the way `eval` sees them."""
    whole = Word(words[0].script, words[0].start)
    whole.may_split = True
    for word in words:
        if word is not words[0]:
            whole.pieces.append((" ", word.lead, word.start, ""))
        whole.pieces += word.pieces
    return whole.close(words[-1].end)
