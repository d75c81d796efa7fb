"""A script's simple commands in their order, as the hooks' shell lexer finds them."""

import re
from typing import NamedTuple

from uv_gate.shell.bash import BLANKS, BashLexer
from uv_gate.shell.syntax import Command, Script, Word

ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")


class Statement(NamedTuple):
    assignments: list[Word]
    command: Command
    is_conditional: bool
    """In a branch, a loop, a function or a subshell, its effect on later commands is not known."""

    @property
    def may_fail(self) -> bool:
        """Tell whether the script goes on after a failure, as with `mypy || true`."""
        if self.command.separator != "||" or not self.command.next:
            return False
        return any(word.value in ("true", ":", "echo") for word in self.command.next.words[:1])

    @property
    def redirections(self) -> str:
        """Return what follows the last word, such as `>> .env`."""
        return self.command.script.text[self.command.words[-1].end : self.command.end]


def parse(script: str) -> list[Statement]:
    """Raise the lexer's Unreadable or OverLimit for a script that it cannot read."""
    lexer = _Lexer(Script(script, "bash"))
    lexer.read_list("")
    return lexer.statements


class _Lexer(BashLexer):
    """The hooks need the programs alone. This lexer also keeps the assignments and the nesting."""

    def __init__(self, script: Script) -> None:
        super().__init__(script)
        self.statements: list[Statement] = []
        self._open_blocks = 0

    def read_block(self, *closers: str) -> str:
        self._open_blocks += 1
        closer = super().read_block(*closers)
        self._open_blocks -= 1
        return closer

    def read_command(self, command: Command, keyword: str) -> None:
        super().read_command(command, keyword)
        is_conditional = self._open_blocks > 0 or _follows_a_condition(command)
        self.statements.append(Statement(self._assignments(command), command, is_conditional))

    def _assignments(self, command: Command) -> list[Word]:
        lexer = BashLexer(self.script)
        lexer.at = command.start
        assignments = []
        while ASSIGNMENT.match(self.text, lexer.at):
            assignments.append(lexer.read_word())
            lexer.take(BLANKS)
        return assignments


def _follows_a_condition(command: Command) -> bool:
    """Tell whether the command runs only sometimes, as the second in `[ -f x ] && export A=1`."""
    previous = command.previous
    if not previous:
        return False
    is_a_test = previous.script.text.startswith(("[", "test"), previous.start)
    return previous.separator == "||" or (previous.separator == "&&" and is_a_test)
