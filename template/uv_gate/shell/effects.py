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
_PRINTING_LINES = r"-n [\d,;$p]+( [^-\s]\S*)*"
"""Codex reads files with these arguments of `sed`. Others may write."""
_WRITE_IN_POWERSHELL = r">(?!&\d)|\w\("
"""A redirect writes with no program, and so can a method."""


def effects(line: str, dialect: str, *, is_in_background: bool = False) -> list[str]:
    """Return the line's effects in their order. One that only looks has none.

    A later `check` of the same line does not make up for a change, since both have the line's time.
    """
    if not (calls := calls_in(line, dialect)):
        return [CHANGES]
    script = calls[0].command.script.line
    last_write = script.last_write
    if dialect == "powershell" and re.search(_WRITE_IN_POWERSHELL, line):
        last_write = len(line)
    found = [_effect(call) for call in calls]
    if last_write >= 0:
        # A call in a nested script may stand anywhere, so it counts as before the write.
        earlier = [
            index
            for index, call in enumerate(calls, start=1)
            if call.command.script is not script or call.command.start < last_write
        ]
        found.insert(max(earlier, default=0), CHANGES)
    if CHANGES in found and (is_in_background or script.sends_to_background):
        return [CHANGES, GOES_ON]
    if CHECKS in found and CHANGES in found[found.index(CHECKS) :]:
        return [CHECKS, CHANGES]
    return list(dict.fromkeys(filter(None, found)))


def _effect(call: Call) -> str:
    for word, following in pairwise(call.words):
        if following.value == "check" and word.program in _GATES:
            return CHECKS
    return "" if _only_looks(call) else CHANGES


def _only_looks(call: Call) -> bool:
    arguments = [word.value for word in call.words[1:]]
    if call.program == "git":
        _, words = leading_options(call.words, GIT_VALUED)
        writes_a_file = any(each.startswith("--output") for each in arguments)
        return bool(words) and words[0].value in _GIT_LEAVING_THE_FILES and not writes_a_file
    if call.program == "sed":
        return bool(re.fullmatch(_PRINTING_LINES, " ".join(arguments)))
    return call.program in _LOOKING_PROGRAMS
