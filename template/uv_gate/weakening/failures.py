"""Why an earlier test fails on today's source."""

import ast
import re
from typing import NamedTuple

from uv_gate.source import syntax
from uv_gate.weakening.findings import short

_MISSING_NAME = re.compile(
    r"(?:cannot import name|No module named|NameError: name|unexpected keyword argument"
    r"|(?<!'NoneType' object )has no attribute|does not have the attribute|fixture) '([\w.]+)'"
)
_VARYING = re.compile(r" at 0x\w+|(?<![^\s'\"])[^\s'\"]*[/\\]scratch[/\\]\w+")
"""An object's address and the folder of a copy differ from run to run."""


class Failure(NamedTuple):
    error: str
    statement: str = ""
    """This is the statement of the test that failed, where that is known."""

    @property
    def missing_name(self) -> str:
        """This is the function, module, argument or fixture that the test did not find, if any."""
        match = _MISSING_NAME.search(self._first_line)
        return match[1].split(".")[-1] if match else ""

    @property
    def is_misspelt(self) -> bool:
        """Say whether the test used a name that its own file never had."""
        return self.error.startswith("NameError") and self.missing_name in self.statement

    @property
    def summary(self) -> str:
        """This is the error in one line, without what differs from run to run."""
        error = self._first_line.removeprefix("AssertionError: ").removeprefix("assert ")
        return short(_VARYING.sub("", error), 200)

    @property
    def _first_line(self) -> str:
        return self.error.partition("\n")[0]

    def __str__(self) -> str:
        result = f"today's code gives: {self.summary}"
        if self.statement:
            return f"it expected `{short(self.statement, 160)}`\n{result}"
        return result


def statement_at(content: bytes, line: int) -> str:
    """Return the innermost statement at this line, unless that is a whole function or class."""
    innermost = None
    for node in syntax.statements_of(content):
        if line in syntax.line_range(node):
            innermost = node
    match innermost:
        case None | ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return ""
        case ast.Assert(test):
            return ast.unparse(test)
    return ast.unparse(innermost)
