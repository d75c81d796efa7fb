"""Find the commands in a PowerShell script, inside expressions and script blocks too."""

import re

from uv_gate.shell.syntax import UNKNOWN, Command, Lexer, Script, Unreadable, Word

BLANKS = r"(?:[^\S\n]+|`\r?\n|<#(?s:.*?)#>)*+(?:#.*)?"
SEPARATOR = r"&&|\|\|?|[&;]"
REDIRECT = r"[\d*]?>(?:&\d|>)?"
CALL_OPERATOR = r"""&(?!&)|\.(?=[\s'"$({])"""
EXPRESSION_START = r"""[-+!,$@'"(\[{]|\d[\d.]*+(?![\w\\/])"""
NAME = r"[\w-]++(?![.\\/])"
VARIABLE = r"\$(?:\{[^}]*\}?|[\w:?]+)"
HERE_STRING = r"""@['"][^\S\n]*\n"""
ARGUMENT_TEXT = r"""[^\s;&|(){}'"`$@]+"""
OPERAND_TEXT = r"\w+"
IN_KEYWORD = r"(?i)in\b"
QUOTED_TEXT = r"""[^'"`$\n]+"""
REST_OF_COMMAND = r"[^\n|]*"

STRAIGHT_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
TERMINATORS = "\n;&|)}"
BEFORE_A_PIPELINE = {"return", "throw", "exit"}
# In these keywords' blocks, a bare word is a label or a member and not a command.
BEFORE_LABELS = {"switch", "class", "enum"}
KEYWORDS = BEFORE_LABELS | {
    *("if", "elseif", "else", "for", "foreach", "while", "do", "until", "try", "catch"),
    *("finally", "trap", "function", "filter", "param", "begin", "process", "end"),
}
# A script block that is given to one of these is meant for another machine.
REMOTE_PROGRAMS = {"invoke-command", "icm", "ssh", "docker", "kubectl"}
ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


def commands(script: Script) -> list[Command]:
    lexer = PowerShellLexer(script)
    lexer.read_list("")
    return lexer.commands


class PowerShellLexer(Lexer):
    def __init__(self, script: Script) -> None:
        super().__init__(script)
        self.text = self.text.translate(STRAIGHT_QUOTES)
        self.functions: set[str] = set()
        """A call of a function that the script defines starts no program of that name."""

    def skip_blanks(self) -> None:
        self.take(BLANKS)
        if self.sees("<#"):
            raise Unreadable

    def read_list(self, closer: str, *, labels: bool = False) -> None:
        """Read statements up to and including `closer`; "" is the end of the text.

        With `labels`, a bare word names no command, as in the table `@{ python = 1 }`.
        """
        previous = None
        while True:
            self.skip_blanks()
            if self.skip("\n") or self.skip(";"):
                continue
            if self.peek() == closer:
                self.at += len(closer)
                return
            if previous and not previous.separator and self.skip("|"):
                previous.separator = "|"  # PowerShell 7 lets a pipe start the next line.
                continue
            command = Command(self.script, self.at)
            command.follow(previous)
            if labels:
                self.read_expression(command)
            else:
                self.read_statement(command)
            if command.end == command.start:
                raise Unreadable
            command.separator = self.take(SEPARATOR)
            self.script.line.sends_to_background |= command.separator == "&"
            previous = command

    def read_block(self, closer: str, *, labels: bool = False) -> None:
        self.descend()
        self.read_list(closer, labels=labels)
        self.ascend()

    def read_statement(self, command: Command) -> None:
        start = self.at
        name = self.take(NAME).lower()
        # After a pipe, `foreach` is the command ForEach-Object and no keyword.
        is_piped = command.previous is not None and command.previous.separator == "|"
        if name in BEFORE_A_PIPELINE:
            self.read_value(command)
        elif name in KEYWORDS and not is_piped:
            if name in ("function", "filter"):
                self.skip_blanks()
                self.functions.add(self.take(NAME).lower())
            self.read_expression(command, name)
        else:
            self.at = start
            if re.compile(EXPRESSION_START).match(self.text, start):
                self.read_expression(command)
            else:
                self.read_command(command)

    def read_value(self, owner: Command) -> None:
        """Read the statement after `=`, `in` or `return`."""
        self.descend()
        self.skip_blanks()
        value = Command(self.script, self.at)
        self.read_statement(value)
        owner.end = value.end
        self.ascend()

    def read_expression(self, command: Command, keyword: str = "") -> None:
        """Read an expression, or the rest of the statement that `keyword` began."""
        while True:
            command.end = start = self.at
            self.skip_blanks()
            if keyword and self.skip("\n"):
                continue
            if self.peek() in TERMINATORS:
                return
            if self.skip("{"):
                self.read_block("}", labels=keyword in BEFORE_LABELS)
                if keyword:
                    command.end = self.at
                    return
            elif self.skip("=") or (self.at > start and self.take(IN_KEYWORD)):
                # Blanks came before this `in`, so it is neither `-in` nor a member `.in`.
                self.read_value(command)
                return
            elif self.take(OPERAND_TEXT):
                continue
            elif self.skip("("):
                self.read_block(")", labels=keyword == "param")
                if keyword in ("param", "while", "until"):  # These need no block after them.
                    command.end = self.at
                    return
            elif not self.take(REDIRECT):
                word = Word(self.script, self.at)
                self.read_piece(word)
                # A string that starts a pipeline is the input of the next command.
                command.stdin = word.close(self.at) if start == command.start else None

    def read_command(self, command: Command) -> None:
        start = self.at
        commands_before = len(self.commands)
        self.take(CALL_OPERATOR)
        words = command.words
        while True:
            command.end = self.at
            self.skip_blanks()
            while words and self.text[command.end - 1] == "," and self.skip("\n"):
                self.skip_blanks()
            if self.peek() in TERMINATORS:
                break
            if operator := self.take(REDIRECT):
                if "&" not in operator:  # A file's name follows, except in `2>&1`.
                    self.skip_blanks()
                    self.read_word()
            elif self.skip("--%"):  # PowerShell passes the rest on without reading it.
                self.take(REST_OF_COMMAND)
            else:
                words.append(self.read_word())
                words[-1].blanks_start = command.end
        if not words:
            return
        words[0].start = start  # The call operator goes when the program is replaced.
        if words[0].program in REMOTE_PROGRAMS and any(word.raw.startswith("{") for word in words):
            del self.commands[commands_before:]
        if words[0].value.lower() not in self.functions:
            self.commands.append(command)

    def read_word(self) -> Word:
        word = Word(self.script, self.at)
        while self.peek() not in TERMINATORS and not self.peek().isspace():
            start = self.at
            if self.sees(("`\n", "`\r\n")):
                break
            if text := self.take(ARGUMENT_TEXT):
                word.add(text, start, self.at)
            else:
                self.read_piece(word)
        return word.close(self.at)

    def read_piece(self, word: Word) -> None:
        """Read one string, group, escape, variable or character."""
        start = self.at
        if opener := self.take(HERE_STRING):
            word.may_hold_spaces = True
            self.at -= 1  # With an empty body, the opening line's newline closes it too.
            self.read_string(word, f"\n{opener[1]}@")
        elif self.sees(("'", '"')):
            self.read_string(word, self.read_character())
        elif self.sees(("(", "{", "@{")):
            is_table = self.skip("@")
            closer = ")" if self.read_character() == "(" else "}"
            self.read_block(closer, labels=is_table)
            word.add(UNKNOWN, start, self.at)
        else:
            word.add(self.read_special(), start, self.at)

    def read_string(self, word: Word, closer: str) -> None:
        quote = closer if len(closer) == 1 else ""  # A here-string has a longer closer.
        while True:
            start = self.at
            if quote and self.skip(quote + quote):
                text = quote
            elif self.skip(closer):
                return
            elif '"' in closer:
                text = self.take(QUOTED_TEXT) or self.read_special()
            else:
                text = self.take(QUOTED_TEXT) or self.read_character()
            word.add(text, start, self.at, quote)

    def read_special(self) -> str:
        """Read one escape, expansion or character, and return its value."""
        if self.skip("$("):
            self.read_block(")")
            return UNKNOWN
        if self.take(VARIABLE):
            return UNKNOWN
        if self.skip("`"):
            escaped = self.read_character()
            return ESCAPES.get(escaped, escaped)
        return self.read_character()
