"""The scripts, commands and words that the lexers find, and the base class of those lexers."""

import re
from functools import cache

MAX_LENGTH = 1_000_000
MAX_READ = 3_000_000  # A script inside the line is read again, and counts again.
MAX_WORDS = 200_000
MAX_DEPTH = 64

UNKNOWN = "\0"
"""In a word's value, this stands for text that is known only when the line runs, like `$HOME`."""

Piece = tuple[str, int, int, str]
"""A piece of a word has its text, its start and end in the script, and its opening quote."""

# Patterns are compiled on first use, because most lines need only a few of them.
_compiled = cache(re.compile)


class Unreadable(Exception):
    """The text is not valid in its dialect, or the lexer does not understand it."""


class OverLimit(Exception):
    """The line is too long or too deeply nested to be read in good time."""


class Script:
    """A script is the whole line, or a text in it that a shell will run, as in `sh -c 'ls'`."""

    def __init__(self, text: str, dialect: str, source: "Word | None" = None) -> None:
        self.text = text
        self.dialect = dialect
        self.source = source
        """A nested script is the value of this word."""
        self.line: Script = self
        """The outermost script counts all that was read."""
        self.depth: int = 0
        if source:
            self.line = source.script.line
            self.depth = source.script.depth + 1
        self.last_write = -1
        """A redirect of a bash line last writes to a file at this position, or later."""
        self.sends_to_background = False
        self.characters_read = 0
        self.words_read = 0
        self.count_as_read(len(text))

    def count_as_read(self, characters: int) -> None:
        self.line.characters_read += characters
        is_too_long = characters > MAX_LENGTH or self.line.characters_read > MAX_READ
        if is_too_long or self.depth > MAX_DEPTH:
            raise OverLimit


class Word:
    """A word is one argument. It knows its `value` without quotes, and where that was written."""

    __slots__ = (
        "blanks_start",
        "end",
        "may_hold_spaces",
        "piece_offsets",
        "pieces",
        "script",
        "start",
        "value",
    )

    def __init__(self, script: Script, start: int, *, may_hold_spaces: bool = False) -> None:
        script.line.words_read += 1
        if script.line.words_read > MAX_WORDS:
            raise OverLimit
        self.script: Script = script
        self.start = start
        self.end = start
        self.blanks_start = start
        """The blanks before the word begin here. They are deleted together with it."""
        self.may_hold_spaces = may_hold_spaces
        """An edit can write a space into such a word, a heredoc for example, without quotes."""
        self.value = ""
        self.pieces: list[Piece] = []
        self.piece_offsets: list[int] | None = None
        """Each piece starts at this index of `value`. The first edit of the word fills it in."""

    def add(self, text: str, start: int, end: int, quote: str = "") -> None:
        self.pieces.append((text, start, end, quote))

    def close(self, end: int) -> "Word":
        self.end = end
        self.value = "".join([text for text, _, _, _ in self.pieces])
        return self

    @property
    def raw(self) -> str:
        """Return the word as it was written, with its quotes."""
        return self.script.text[self.start : self.end]

    @property
    def path_parts(self) -> list[str]:
        return self.value.lower().replace("\\", "/").split("/")

    @property
    def program(self) -> str:
        """Return the name that the word runs, in lower case, with no folder or Windows suffix."""
        name = self.path_parts[-1]
        return name.removesuffix(".exe").removesuffix(".cmd").removesuffix(".bat")

    def as_script(self, dialect: str) -> Script:
        return Script(self.value, dialect, source=self)


class Command:
    """A command is a step of a list or pipeline. A compound one or an expression has no words."""

    __slots__ = ("end", "next", "previous", "script", "separator", "start", "stdin", "words")

    def __init__(self, script: Script, start: int) -> None:
        self.script = script
        self.start = start
        self.end = start
        self.words: list[Word] = []
        self.stdin: Word | None = None
        self.separator = ""
        """This operator, such as `&&`, follows the command."""
        self.previous: Command | None = None
        self.next: Command | None = None

    @property
    def raw(self) -> str:
        """Return the command as it was written, with its assignments and redirections."""
        return self.script.text[self.start : self.end]

    def follow(self, previous: "Command | None") -> None:
        self.previous = previous
        if previous:
            previous.next = self


class Lexer:
    """A lexer holds a position in a script, `at`, and the commands that it has found so far."""

    def __init__(self, script: Script) -> None:
        self.script = script
        self.text = script.text
        self.at = 0
        self.commands: list[Command] = []

    def peek(self) -> str:
        """Return the next character. At the end that is "", which is `in` every string."""
        return self.text[self.at : self.at + 1]

    def sees(self, literal: str | tuple[str, ...]) -> bool:
        return self.text.startswith(literal, self.at)

    def skip(self, literal: str) -> bool:
        """Move past `literal` if it comes next, and return whether it did."""
        is_next = self.text.startswith(literal, self.at)
        if is_next:
            self.at += len(literal)
        return is_next

    def take(self, pattern: str) -> str:
        """Move past the text that `pattern` matches here, and return it."""
        if self.at == len(self.text):
            return ""  # Most lines end before they need an operator's pattern compiled.
        match: re.Match[str] | None = _compiled(pattern).match(self.text, self.at)
        if not match:
            return ""
        self.at = match.end()
        return match[0]

    def take_until(self, closer: str) -> str:
        """Move past the next `closer`, and return the text before it."""
        start = self.at
        end = self.text.find(closer, start)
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
    """Make a word of a text in which nothing is special, such as a quoted heredoc's body."""
    word = Word(script, start, may_hold_spaces=True)
    word.add(script.text[start:end], start, end)
    return word.close(end)


def joined(words: list[Word]) -> Word:
    """Make one word of several, with spaces between them, as `eval` does."""
    first, *others = words
    whole = Word(first.script, first.start, may_hold_spaces=True)
    whole.pieces += first.pieces
    for word in others:
        whole.add(" ", word.blanks_start, word.start)
        whole.pieces += word.pieces
    return whole.close(words[-1].end)
