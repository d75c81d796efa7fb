"""Decides whether a line is refused, and what to run instead."""

from uv_gate.shell import pip, python
from uv_gate.shell.calls import Call, calls
from uv_gate.shell.edits import DO_NOTHING, Edit, Fix, apply, remove, replace
from uv_gate.shell.syntax import OverLimit, Script, Unreadable

BACKTICKS = "The shell runs what stands in backticks. If that is only text, use single quotes."

TYPE_CHECKING = False  # Importing `typing` would slow every shell command.
if TYPE_CHECKING:
    from collections.abc import Callable

    from uv_gate.shell.adapting import Commands

    CommandsAt = Callable[[list[str]], Commands | None]


class Refusal:
    """`reason` is the whole message for the agent, and ends with the `suggestion` if any."""

    def __init__(self, causes: list[str], suggestion: str | None) -> None:
        self.suggestion = suggestion
        self.reason = "\n".join(dict.fromkeys(causes))
        if suggestion:
            self.reason += f"\nRun this instead:\n\n{suggestion}"


def refusal(line: str, dialect: str, commands_at: "CommandsAt | None" = None) -> Refusal | None:
    """Judge a "bash" or "powershell" line, as in a plain uv project.

    `commands_at` takes the line's `cd`s up to a command, and says how to spell one there.
    Where it has no answer, only git is judged.
    """
    try:
        found = calls(Script(line, dialect))
    except (Unreadable, OverLimit, RecursionError):
        return None
    fixes = find_fixes(found, commands_at)
    if not fixes:
        return None
    causes = [fix.cause for fix in fixes.values()]
    if dialect == "bash" and any(in_backticks(call) for call in fixes):
        causes.append(BACKTICKS)
    if any(fix.edits is None for fix in fixes.values()):
        return Refusal(causes, None)
    edits = [edit for fix in fixes.values() for edit in fix.edits or ()]
    suggestion = apply(line, edits + drop_needless(found, fixes))
    return Refusal(causes, suggestion if worth_running(suggestion, dialect, commands_at) else None)


def worth_running(suggestion: str, dialect: str, commands_at: "CommandsAt | None") -> bool:
    """Advice that is broken, or refused in its turn, would send the agent round in circles."""
    if suggestion.strip("; \t\r\n") == DO_NOTHING.get(dialect):
        return False
    try:
        return not find_fixes(calls(Script(suggestion, dialect)), commands_at)
    except (OverLimit, RecursionError):
        return True
    except Unreadable:
        return False


def find_fixes(found: list[Call], commands_at: "CommandsAt | None") -> dict[Call, Fix]:
    fixes, moves = {}, []
    for call in found:
        if call.program in ("cd", "set-location", "pushd"):
            moves += [word.value for word in call.words[1:]][-1:]
        fix = python.fix(call)
        if fix and commands_at:
            from uv_gate.shell.adapting import adapt

            fix = adapt(call, fix, commands) if (commands := commands_at(moves)) else None
        if call.program == "git":
            from uv_gate.shell import git

            fix = git.fix(call) or fix
        if fix:
            fixes[call] = fix
    return fixes


def in_backticks(call: Call) -> bool:
    source = call.command.script.source
    return source is not None and source.script.text[source.start - 1 : source.start] == "`"


def drop_needless(found: list[Call], fixes: dict[Call, Fix]) -> list[Edit]:
    """Remove activation and set-up, but keep one `uv sync` if nothing else would start uv."""
    needless = [call for call in found if call in fixes and not fixes[call].edits]
    setup = next((call for call in needless if fixes[call].cause == pip.SETUP), None)
    edits: list[Edit] = []
    if setup and not starts_uv(found, fixes):
        needless.remove(setup)
        edits = replace(setup.command.words, "uv sync")
    gone = set(needless)
    if any(fixes[call].cause == python.ACTIVATION for call in needless):
        gone.update(call for call in found if call.program == "deactivate")
    return edits + remove([call.command for call in found if call in gone])


def starts_uv(found: list[Call], fixes: dict[Call, Fix]) -> bool:
    """Whether the line runs uv, as it stands or once it is mended."""
    if any(call.program == "uv" and call not in fixes for call in found):
        return True
    return any(fix.edits and call.program != "git" for call, fix in fixes.items())
