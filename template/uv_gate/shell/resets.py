"""Find the files that the git commands of a line put back, remove or stash."""

import os
import re

from uv_gate.base.variables import native
from uv_gate.shell.calls import Call, calls_in
from uv_gate.shell.options import arguments, flags_of, leading_options, operands_of
from uv_gate.shell.syntax import UNKNOWN, Word
from uv_gate.shell.wrappers import GIT_VALUED

# These are the kinds of reset.
TRACKED = "tracked"
UNTRACKED = "untracked"
STASH = "stash"
DROP = "drop"

_WHOLE_TREE = ":/"
"""This is git's pathspec for the whole work tree."""
_SUBCOMMANDS = ("checkout", "restore", "reset", "switch", "clean", "stash", "show")
_VALUED = "-b -B -c -C -e -s --exclude --message --orphan --source"
_FORCED = {"-f", "--force", "--hard", "--discard-changes"}
_REDIRECT_TARGET = r""">\s*["']?([^\s"']+)"""


def resets(line: str, dialect: str, cwd: str) -> list[tuple[str, str]]:
    """Return the kind of each reset, with the absolute path of the file or folder it reaches."""
    if not any(subcommand in line for subcommand in _SUBCOMMANDS):
        return []
    found = []
    for call in calls_in(line, dialect):
        if call.cd_target:
            cwd = _after_cd(cwd, call.cd_target)
        elif call.program == "git":
            options, words = leading_options(call.words, GIT_VALUED)
            if not words:
                continue
            folder = _after_cd(cwd, options["-C"].value) if "-C" in options else cwd
            kind, pathspecs = _kind_and_pathspecs(call, words)
            found += [(kind, _path_of(folder, pathspec)) for pathspec in pathspecs]
    return found


def _kind_and_pathspecs(call: Call, words: list[Word]) -> tuple[str, list[str]]:
    """Read git's `words` from the subcommand on. One that resets nothing gets no pathspecs."""
    subcommand = words[0].value
    given = list(arguments(words, _VALUED))
    flags = flags_of(given)
    pathspecs = operands_of(given)
    if call.is_run_by("xargs", "find"):
        pathspecs.append(_WHOLE_TREE)
    if subcommand == "stash":
        return _of_a_stash(words[1].value if len(words) > 1 else "push")
    if subcommand == "show":  # `git show HEAD:a.py > a.py` puts a file back too.
        return TRACKED, re.findall(_REDIRECT_TARGET, call.command.raw)
    if subcommand == "clean" and not flags & {"-n", "--dry-run", "-X"}:
        return UNTRACKED, pathspecs or ["."]
    if subcommand in ("checkout", "switch", "reset") and flags & _FORCED and "--" not in flags:
        return TRACKED, [_WHOLE_TREE]
    targets = flags & {"-S", "--staged", "-W", "--worktree"}
    only_unstages = targets in ({"-S"}, {"--staged"})
    if subcommand == "checkout" or (subcommand == "restore" and not only_unstages):
        return TRACKED, pathspecs
    return TRACKED, []


def _of_a_stash(action: str) -> tuple[str, list[str]]:
    if action in ("drop", "clear"):
        return DROP, [_WHOLE_TREE]
    if action in ("push", "save") or action.startswith("-"):
        return STASH, [_WHOLE_TREE]
    return STASH, []


def _after_cd(cwd: str, target: str) -> str:
    """A folder that only the shell knows keeps `UNKNOWN` in its path."""
    folder = os.path.join(cwd, native(target))
    return folder if UNKNOWN in folder or os.path.isdir(folder) else cwd


def _path_of(folder: str, pathspec: str) -> str:
    """A pattern, or a word that only the shell knows, may stand for any file of the repository."""
    known_part, unknown, _ = folder.partition(UNKNOWN)
    folder = os.path.realpath(known_part)
    if re.search(r"^:|[*?\0]", pathspec):
        return _top_above(folder)
    # Most often, the folder that only the shell knows is the repository's top.
    return os.path.realpath(os.path.join(_top_above(folder) if unknown else folder, pathspec))


def _top_above(folder: str) -> str:
    top = folder
    while not os.path.exists(os.path.join(top, ".git")):
        parent = os.path.dirname(top)
        if parent == top:
            return folder
        top = parent
    return top
