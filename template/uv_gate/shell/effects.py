"""Tell a line that may change anything from one that only looks, commits or runs the checks.

No snapshot shows a change in a server or outside the repository. So whatever is not known here
counts as a change, which costs no more than another run of the tests.
"""

import re
from itertools import pairwise

from uv_gate.shell import CHANGES, CHECKS, GOES_ON
from uv_gate.shell.calls import Call, calls_in
from uv_gate.shell.options import leading_options
from uv_gate.shell.wrappers import GIT_VALUED

_GATES = ("gate.py", "uv-gate")
_LOOKING_PROGRAMS = {
    *("cat", "cd", "echo", "grep", "head", "ls", "nl", "pwd", "rg", "tail", "true", "wc"),
    *("get-childitem", "get-content", "select-object", "select-string", "set-location"),
}
_GIT_LEAVING_THE_FILES = {"add", "commit", "diff", "log", "rev-parse", "show", "status"}
_QUOTED = r"""\\.|"(?:\\.|[^"\\])*+"|'[^']*'"""
_REDIRECT_OR_METHOD = r">(?!&\d|\s*/dev/null)|\w\("
"""A redirect writes with no program, and so can a method that PowerShell calls."""
_TO_BACKGROUND = r"[^\s&<>|;][ \t]*&(?![&>])"


def effects(line: str, dialect: str, *, is_in_background: bool = False) -> list[str]:
    """Return the line's effects in their order. One that only looks has none.

    A later `check` of the same line does not make up for a change, since both have the line's time.
    """
    if not (calls := calls_in(line, dialect)):
        return [CHANGES]
    syntax = _without_texts(line, calls)
    before, _, after = syntax.partition("check")
    found = [*_writes_in(before), *filter(None, map(_effect, calls)), *_writes_in(after)]
    if CHANGES in found and (is_in_background or (syntax and re.search(_TO_BACKGROUND, syntax))):
        return [CHANGES, GOES_ON]
    if CHECKS in found and CHANGES in found[found.index(CHECKS) :]:
        return [CHECKS, CHANGES]
    return list(dict.fromkeys(found))


def _effect(call: Call) -> str:
    for word, following in pairwise(call.words):
        if following.value == "check" and word.program in _GATES:
            return CHECKS
    if call.program == "git":
        _, words = leading_options(call.words, GIT_VALUED)
        return "" if words and words[0].value in _GIT_LEAVING_THE_FILES else CHANGES
    if call.program == "sed":  # Codex reads files with `sed -n`.
        options = [word.value for word in call.words if word.value.startswith("-")]
        return "" if options == ["-n"] else CHANGES
    return "" if call.program in _LOOKING_PROGRAMS else CHANGES


def _without_texts(line: str, calls: list[Call]) -> str:
    """Take out quotes and heredocs. Most lines come back empty, and so compile no pattern."""
    if not set(line) & set(">(&"):
        return ""
    for text in {call.command.stdin.raw for call in calls if call.command.stdin}:
        line = line.replace(text, "", 1)
    return re.sub(_QUOTED, "_", line)


def _writes_in(syntax: str) -> list[str]:
    return [CHANGES] if syntax and re.search(_REDIRECT_OR_METHOD, syntax) else []
