"""Find the simple commands in a bash script, however deep in its syntax they lie."""

import re

from uv_gate.shell.syntax import UNKNOWN, Command, Lexer, Script, Unreadable, Word, verbatim

# A carriage return counts as a blank, so that CRLF lines read as they were meant.
BLANKS = r"(?:[ \t\r]+|\\\r?\n)*+(?:#.*)?"
SEPARATOR = r"&&|\|[|&]?|&|;(?![;&])"
CLOSER = r"\)|;;&?|;&"
REDIRECT = r"\d*+(?:<<[<-]?|[<>]&|>[>|]|<>|[<>](?!\())|&>>?"
BARE_WORD = r"(?:[a-z]++|[{}!]|\[\[|\]\]|-p)(?![^\s;&|()<>])"
ASSIGNMENT = r"\w+(?:\[.*\])?\+?="
EMPTY_PARENTHESES = r"\([ \t]*\)"
PARAMETER = r"[^\W\d]\w*|[-\d@*#?$!]"
UNQUOTED_TEXT = r"""[^ \t\r\n;&|()<>'"\\$`]+"""
QUOTED_TEXT = r"""[^'"\\$`}]+"""

METACHARACTERS = " \t\r\n;&|()<>"
BLOCKS = {"if": "fi", "do": "done", "{": "}"}
"""These keywords open a block, which the other keyword closes."""
CLOSERS = {"fi", "done", "}", "esac", ")", ";;", ";&", ";;&"}
STARTS_A_LIST = {"then", "elif", "else", "do"}
BEFORE_A_COMMAND = {"!", "time", "-p", "coproc", "while", "until", "then", "elif", "else"}
C_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "'": "'", '"': '"', "\\": "\\"}


def commands(script: Script) -> list[Command]:
    lexer = BashLexer(script)
    lexer.read_list("")
    return lexer.commands


def _is_assignment(word: Word) -> bool:
    # The first test spares most lines the compiling of the pattern.
    return "=" in word.value and re.match(ASSIGNMENT, word.value) is not None


class BashLexer(Lexer):
    def __init__(self, script: Script) -> None:
        super().__init__(script)
        self.functions: set[str] = set()
        """A call of a function that the script defines starts no program of that name."""
        self.heredocs: list[tuple[Command, str, Word]] = []
        """These wait for their bodies, after the newline. Each has its operator and delimiter."""

    def read_list(self, *closers: str) -> str:
        """Read commands up to and including one of `closers`; "" is the end of the text."""
        previous = None
        while True:
            self.skip_lines()
            start = self.at
            keyword = self.take(BARE_WORD) or self.take(CLOSER)
            if keyword in CLOSERS or start == len(self.text):
                if keyword not in closers:
                    raise Unreadable
                return keyword
            if keyword in STARTS_A_LIST:
                previous = None
            if keyword in BEFORE_A_COMMAND:
                continue
            command = Command(self.script, start)
            command.follow(previous)
            self.read_command(command, keyword)
            if command.end == start:
                raise Unreadable
            command.separator = self.take(SEPARATOR)
            self.script.line.sends_to_background |= command.separator == "&"
            previous = command

    def read_block(self, *closers: str) -> str:
        self.descend()
        closer = self.read_list(*closers)
        self.ascend()
        return closer

    def read_command(self, command: Command, keyword: str) -> None:
        is_compound = self.read_compound(keyword)
        if not is_compound:
            self.at = command.start  # What looked like a keyword is the command's first word.
        words = command.words
        while True:
            command.end = self.at
            self.take(BLANKS)
            if operator := self.take(REDIRECT):
                self.read_redirect(command, operator)
            elif is_compound:
                return
            elif len(words) == 1 and self.take(EMPTY_PARENTHESES):
                self.functions.add(words.pop().value)
                is_compound = True
            elif self.peek() in METACHARACTERS and not self.sees(("<(", ">(")):
                break
            else:
                word = self.read_word()
                word.blanks_start = command.end
                if words or not _is_assignment(word):
                    words.append(word)
        if words and self.sees("("):
            raise Unreadable
        if words and words[0].value not in self.functions:
            self.commands.append(command)

    def read_compound(self, keyword: str) -> bool:
        """Read the compound command that starts here, and return whether there was one."""
        if keyword in BLOCKS:
            self.read_block(BLOCKS[keyword])
        elif keyword == "case":
            self.read_case()
        elif keyword == "[[":
            self.read_operands("]]")
        elif keyword in ("for", "select"):
            self.read_loop_header()
        elif keyword == "function":
            self.take(BLANKS)
            self.functions.add(self.read_word().value)
            self.take(BLANKS)
            self.take(EMPTY_PARENTHESES)
        elif not keyword and self.skip("("):
            self.read_parentheses()
        else:
            return False
        return True

    def read_loop_header(self) -> None:
        """Read `((i = 0; i < 3; i++))` or `name in a b`, after `for`."""
        self.take(BLANKS)
        if self.skip("("):
            self.read_operands(")")
            return
        self.read_word()
        self.skip_lines()
        if self.skip("in"):
            self.take(BLANKS)
            while self.peek() not in METACHARACTERS:
                self.read_word()
                self.take(BLANKS)

    def read_case(self) -> None:
        self.take(BLANKS)
        self.read_word()
        self.skip_lines()
        if self.take(BARE_WORD) != "in":
            raise Unreadable
        while True:
            self.skip_lines()
            if self.take(BARE_WORD) == "esac":
                return
            self.skip("(")
            self.read_operands(")")
            if self.read_block(";;", ";&", ";;&", "esac") == "esac":
                return

    def read_operands(self, closer: str) -> None:
        """Read words that are not commands: arithmetic, a test, an array or a pattern."""
        self.descend()
        while True:
            self.take(BLANKS)
            if self.skip(closer):
                break
            if self.at == len(self.text):
                raise Unreadable
            if self.skip("("):
                self.read_operands(")")
            elif self.peek() in METACHARACTERS:
                self.at += 1
            else:
                self.read_word()
        self.ascend()

    def read_parentheses(self) -> None:
        if self.sees_arithmetic():
            self.read_operands(")")
        else:
            self.read_block(")")

    def sees_arithmetic(self) -> bool:
        """After the first `(`, tell the arithmetic `((a))` from the subshells in `((a) | b)`."""
        if not self.sees("("):
            return False
        unclosed = 0
        for match in re.compile(r"[()]").finditer(self.text, self.at):
            unclosed += 1 if match[0] == "(" else -1
            if not unclosed:
                self.script.count_as_read(match.end() - self.at)
                return self.text.startswith(")", match.end())
        raise Unreadable

    def read_redirect(self, command: Command, operator: str) -> None:
        self.take(BLANKS)
        target = self.read_word()
        if target.start == target.end:
            raise Unreadable
        if operator.endswith("<<<"):
            command.stdin = target
        elif "<<" in operator:
            self.heredocs.append((command, operator, target))
        elif ">" in operator and target.value != "/dev/null":
            is_to_a_stream = operator.endswith("&") and target.value.isdigit()
            if not is_to_a_stream:
                self.note_write()

    def note_write(self) -> None:
        """A nested script has positions of its own, so its writes count as the line's last step."""
        line = self.script.line
        line.last_write = max(line.last_write, self.at if self.script is line else len(line.text))

    def skip_lines(self) -> None:
        """Move past blanks, comments and newlines, and read the heredocs that follow those."""
        self.take(BLANKS)
        while self.skip("\n"):
            for command, operator, delimiter in self.heredocs:
                command.stdin = self.read_heredoc(operator, delimiter)
            self.heredocs.clear()
            self.take(BLANKS)

    def read_heredoc(self, operator: str, delimiter: Word) -> Word:
        body = self.read_heredoc_body(operator, delimiter)
        is_quoted = delimiter.raw != delimiter.value
        if is_quoted:
            return body
        # The shell expands an unquoted heredoc, and so runs the substitutions in it.
        lexer = BashLexer(body.as_script("bash"))
        lexer.commands = self.commands
        expanded = Word(lexer.script, 0, may_hold_spaces=True)
        lexer.read_expanding(expanded, quote="")
        return expanded.close(lexer.at)

    def read_heredoc_body(self, operator: str, delimiter: Word) -> Word:
        start = end = self.at
        while end < len(self.text):
            newline = self.text.find("\n", end)
            self.at = newline + 1 if newline >= 0 else len(self.text)
            line = self.text[end : self.at]
            if operator.endswith("-"):
                line = line.lstrip("\t")
            if line.rstrip("\r\n") == delimiter.value:
                break
            if self.script.depth and line.startswith(delimiter.value + ")"):
                self.at -= len(line) - len(delimiter.value)  # Bash lets `EOF)` end `$(cat <<EOF`.
                break
            end = self.at
        return verbatim(self.script, start, end)

    def read_word(self) -> Word:
        word = Word(self.script, self.at)
        while True:
            start = self.at
            if text := self.take(UNQUOTED_TEXT):
                word.add(text, start, self.at)
                # Parentheses belong to the word in an array, `a=(b)`, and in a glob, `!(b)`.
                if text[-1] in "=?*+@!" and self.skip("("):
                    self.read_operands(")")
                    word.add(UNKNOWN, start + len(text), self.at)
            elif self.skip("'"):
                word.add(self.take_until("'"), start + 1, self.at - 1, "'")
            elif self.skip('"') or self.skip('$"'):
                self.read_expanding(word, '"')
            elif self.skip("$'"):
                self.read_c_string(word)
            elif self.sees(("\\", "$", "`")) or (start == word.start and self.sees(("<(", ">("))):
                word.add(self.read_special(escapable=None), start, self.at)
            else:
                return word.close(self.at)

    def read_expanding(self, word: Word, quote: str) -> None:
        """Read to the end of a double-quoted string or, with no `quote`, of a heredoc's body."""
        while self.peek() != quote:
            start = self.at
            text = self.take(QUOTED_TEXT) or self.read_special("$`\\" + quote)
            word.add(text, start, self.at, quote)
        self.at += len(quote)

    def read_c_string(self, word: Word) -> None:
        """Read to the end of a string that began with `$'`."""
        while not self.skip("'"):
            start = self.at
            if self.skip("\\"):
                text = C_ESCAPES.get(self.read_character(), UNKNOWN)
            else:
                text = self.take(QUOTED_TEXT) or self.read_character()
            word.add(text, start, self.at, "$'")

    def read_special(self, escapable: str | None) -> str:
        """Read one escape, expansion or character, and return its value.

        Within quotes, a backslash escapes only the characters in `escapable`. Outside quotes
        that is None, and a backslash escapes any character.
        """
        if self.skip("\\\n") or self.skip("\\\r\n"):
            return ""
        character = self.read_character()
        if character == "\\" and self.peek() and (not escapable or self.peek() in escapable):
            return self.read_character()
        if character == "`":
            self.read_backticks(escapable or "$`\\")
        elif (character == "$" or not escapable) and self.skip("("):
            # This is `$(`, `<(` or `>(`. A newline in it starts no body of an outer heredoc.
            outer_heredocs = self.heredocs
            self.heredocs = []
            self.read_parentheses()
            self.heredocs = outer_heredocs
        elif character == "$" and self.skip("{"):
            self.read_braces(escapable)
        elif character != "$" or not self.take(PARAMETER):
            return character
        return UNKNOWN

    def read_braces(self, escapable: str | None) -> None:
        """Read to the end of an expansion that began with `${`."""
        self.descend()
        while not self.skip("}"):
            if self.skip('"'):
                self.read_expanding(Word(self.script, self.at), '"')
            elif not escapable and self.skip("'"):
                self.take_until("'")
            elif not self.take(QUOTED_TEXT):
                self.read_special(escapable + "}" if escapable else None)
        self.ascend()

    def read_backticks(self, escapable: str) -> None:
        body = Word(self.script, self.at, may_hold_spaces=True)
        while not self.skip("`"):
            start = self.at
            text = self.take(QUOTED_TEXT) or self.read_character()
            if text == "\\" and self.peek() in escapable:
                text = self.read_character()
            body.add(text, start, self.at)
        body.close(self.at - 1)
        self.commands += commands(body.as_script("bash"))
