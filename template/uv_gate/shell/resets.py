"""The files that a line has git put back or remove."""

import os
import re

from uv_gate.base.variables import native
from uv_gate.shell.calls import Call, calls
from uv_gate.shell.options import arguments, leading_options
from uv_gate.shell.syntax import OverLimit, Script, Unreadable, Word
from uv_gate.shell.wrappers import GIT_VALUED

TRACKED, UNTRACKED, STASH, DROP = "tracked", "untracked", "stash", "drop"

_VERBS = r"\b(checkout|restore|reset|switch|clean|stash|show)\b"
_VALUED = "-b -B -c -C -e -s --exclude --message --orphan --source"
_FORCED = {"-f", "--force", "--hard", "--discard-changes"}
_ONLY_THE_INDEX = ({"-S"}, {"--staged"})


def resets(line: str, dialect: str, cwd: str) -> list[tuple[str, str]]:
    """Each with its kind, and the file or folder that it reaches."""
    if not re.search(_VERBS, line):
        return []
    try:
        found = calls(Script(line, dialect))
    except (Unreadable, OverLimit, RecursionError):
        return []
    made = []
    for call in found:
        if call.program in ("cd", "set-location", "pushd") and call.words[1:]:
            cwd = _entered(cwd, call.words[-1].value)
        elif call.program == "git":
            options, words = leading_options(call.words, GIT_VALUED)
            folder = _entered(cwd, options["-C"].value) if "-C" in options else cwd
            kind, names = _reach(call, words) if words else ("", [])
            made += [(kind, _place(folder, name)) for name in names]
    return made


def _reach(call: Call, words: list[Word]) -> tuple[str, list[str]]:
    """The kind and its pathspecs. `:/` is git's name for the whole work tree."""
    verb, given = words[0].value, list(arguments(words, _VALUED))
    flags = {flag for each in given for flag in each.flags}
    names = [each.value for each in given if not each.flags]
    if any(caller.program in ("xargs", "find") for caller in call.callers()):
        names.append(":/")
    if verb == "stash":
        return _of_a_stash(words[1].value if words[1:] else "")
    if verb == "show":
        text = call.command.script.text[call.command.start : call.command.end]
        return TRACKED, re.findall(r">\s*[\"']?([^\s\"']+)", text)
    if verb == "clean":
        return UNTRACKED, [] if flags & {"-n", "--dry-run", "-X"} else names or ["."]
    if verb in ("checkout", "switch", "reset") and flags & _FORCED and "--" not in flags:
        return TRACKED, [":/"]
    places = flags & {"-S", "--staged", "-W", "--worktree"}
    is_reset = verb == "checkout" or (verb == "restore" and places not in _ONLY_THE_INDEX)
    return TRACKED, names if is_reset else []


def _of_a_stash(action: str) -> tuple[str, list[str]]:
    if action in ("drop", "clear"):
        return DROP, [":/"]
    return STASH, [":/"] if action in ("", "push", "save") or action.startswith("-") else []


def _entered(folder: str, name: str) -> str:
    inner = os.path.join(folder, native(name))
    return inner if os.path.isdir(inner) else folder


def _place(folder: str, name: str) -> str:
    """A pattern, or a word that only the shell knows, may stand for any file."""
    top = folder = os.path.realpath(folder)
    if not re.search(r"^:|[*?\0]", name):
        return os.path.realpath(os.path.join(folder, name))
    while not os.path.exists(os.path.join(top, ".git")):
        if top == (top := os.path.dirname(top)):
            return folder
    return top
