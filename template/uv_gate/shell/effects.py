"""Tell a line that may change anything from one that only looks, commits or runs the checks.

No snapshot shows a change in a server or outside the repository. So whatever is not known here
counts as a change, which costs no more than another run of the tests.
"""

import re
from itertools import groupby, pairwise

from uv_gate.shell import CHANGES, CHECKS
from uv_gate.shell.calls import Call, calls_in
from uv_gate.shell.options import leading_options
from uv_gate.shell.wrappers import GIT_VALUED

_GATES = ("gate.py", "uv-gate")
_LOOKING_PROGRAMS = {
    *("cat", "cd", "echo", "grep", "head", "ls", "pwd", "rg", "tail", "wc"),
    *("get-childitem", "get-content", "select-object", "select-string", "set-location"),
}
_GIT_LEAVING_THE_FILES = {"add", "commit", "diff", "log", "push", "show", "status"}
_QUOTED = r""""(?:\\.|[^"\\])*+"|'[^']*'"""
_REDIRECT_OR_METHOD = r">(?!&\d|\s*/dev/null)|\w\("
"""A redirect writes with no program, and so can a method that PowerShell calls."""


def effects(line: str, dialect: str) -> list[str]:
    """Return the line's effects in their order. One that only looks has none."""
    calls = calls_in(line, dialect)
    found = list(filter(None, map(_effect, calls)))
    if not calls or _writes_without_a_program(line):
        found.append(CHANGES)
    return [effect for effect, _ in groupby(found)]


def _effect(call: Call) -> str:
    for word, following in pairwise(call.words):
        if following.value == "check" and word.program in _GATES:
            return CHECKS
    if call.program == "git":
        _, words = leading_options(call.words, GIT_VALUED)
        return "" if words and words[0].value in _GIT_LEAVING_THE_FILES else CHANGES
    return "" if call.program in _LOOKING_PROGRAMS else CHANGES


def _writes_without_a_program(line: str) -> bool:
    if ">" not in line and "(" not in line:
        return False  # Most lines are spared the compiling of the patterns.
    return bool(re.search(_REDIRECT_OR_METHOD, re.sub(_QUOTED, "", line)))
