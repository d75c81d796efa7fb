"""A script's simple commands in their order, as the hooks' shell lexer finds them."""

import re
from enum import Enum
from typing import NamedTuple

from uv_gate.shell.bash import BLANKS, BashLexer
from uv_gate.shell.syntax import Command, Script, Word

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_CONDITIONS = ("[", "test")


class Subshell(Enum):
    START = "("
    END = ")"


class Statement(NamedTuple):
    assignments: list[Word]
    command: Command
    is_conditional: bool
    """It stands in a branch, a loop or a function, so it may run any number of times."""

    @property
    def may_fail(self) -> bool:
        following = self.command.next
        if self.command.separator != "||" or not following:
            return False
        return [word.value for word in following.words[:1]] in (["true"], [":"], ["echo"])


def of(text: str) -> list[Statement | Subshell]:
    """Raises the lexer's Unreadable or OverLimit."""
    lexer = _Lexer(Script(text, "bash"))
    lexer.read_list("")
    return lexer.statements


class _Lexer(BashLexer):
    """The hooks need the programs alone. This one also keeps the assignments and the nesting."""

    def __init__(self, script: Script) -> None:
        super().__init__(script)
        self.statements: list[Statement | Subshell] = []
        self._branches = 0

    def read_block(self, *closers: str) -> str:
        if closers == (")",):
            self.statements.append(Subshell.START)
            closer = super().read_block(*closers)
            self.statements.append(Subshell.END)
        else:
            self._branches += 1
            closer = super().read_block(*closers)
            self._branches -= 1
        return closer

    def read_command(self, command: Command, keyword: str) -> None:
        super().read_command(command, keyword)
        is_conditional = self._branches > 0 or _follows_a_condition(command)
        self.statements.append(Statement(self._assignments(command), command, is_conditional))

    def _assignments(self, command: Command) -> list[Word]:
        lexer, found = BashLexer(self.script), []
        lexer.at = command.start
        while _ASSIGNMENT.match(self.text, lexer.at):
            found.append(lexer.read_word())
            lexer.take(BLANKS)
        return found


def _follows_a_condition(command: Command) -> bool:
    """As in `[ -f x ] && export A=1`. A compound command, such as `[[ ]]`, has no words."""
    previous = command.previous
    if not previous or previous.separator not in ("&&", "||"):
        return False
    return previous.separator == "||" or previous.script.text.startswith(
        _CONDITIONS, previous.start
    )
