"""The redirect: decide whether a line is refused, and what to run instead."""

from collections.abc import Callable

from uv_gate.shell import python
from uv_gate.shell.calls import Call, calls_in
from uv_gate.shell.edits import DO_NOTHING, Edit, Fix, apply, remove
from uv_gate.shell.project import UvCommands

ProjectFinder = Callable[[list[str]], UvCommands | None]
"""It takes the targets of a line's `cd`s so far, and returns the project that they lead to."""

_BACKTICKS = "The shell runs what stands in backticks. If that is only text, use single quotes."


class Refusal:
    """The `reason` is the whole message for the agent. It ends with the `suggestion`, if any."""

    def __init__(self, causes: list[str], suggestion: str | None) -> None:
        self.suggestion = suggestion
        self.reason = "\n".join(dict.fromkeys(causes))
        if suggestion:
            self.reason += f"\nRun this instead:\n\n{suggestion}"


def refusal(
    line: str, dialect: str, find_project: ProjectFinder = lambda cd_targets: UvCommands()
) -> Refusal | None:
    """Judge a "bash" or "powershell" line. Where there is no project, only git is judged."""
    calls = calls_in(line, dialect)
    fixes = _fixes(calls, find_project)
    if not fixes:
        return None
    causes = [fix.cause for fix in fixes.values()]
    if dialect == "bash" and any(_is_in_backticks(call) for call in fixes):
        causes.append(_BACKTICKS)
    edits = _removals(calls, fixes)
    for fix in fixes.values():
        if fix.edits is None:
            return Refusal(causes, suggestion=None)
        edits += fix.edits
    suggestion = apply(line, edits)
    if not _is_worth_running(suggestion, dialect, find_project):
        return Refusal(causes, suggestion=None)
    return Refusal(causes, suggestion)


def _fixes(calls: list[Call], find_project: ProjectFinder) -> dict[Call, Fix]:
    fixes = {}
    cd_targets = []
    for call in calls:
        if call.cd_target:
            cd_targets.append(call.cd_target)
        fix = None
        if call.program == "git":
            from uv_gate.shell import git

            fix = git.fix(call)
        # Finding the project is slow, so only a call that a plain project refuses gets that far.
        elif _fix_in(UvCommands(), call) and (project := find_project(cd_targets)):
            fix = _fix_in(project, call)
        if fix:
            fixes[call] = fix
    return fixes


def _fix_in(project: UvCommands, call: Call) -> Fix | None:
    if pip_words := python.words_that_name_pip(call):
        from uv_gate.shell import pip

        return pip.fix(call, pip_words, project)
    return python.fix(call, project)


def _removals(calls: list[Call], fixes: dict[Call, Fix]) -> list[Edit]:
    """Take the needless commands, such as an activation, out of the line."""
    needless = {call for call, fix in fixes.items() if fix.edits == []}
    if needless:
        needless.update(call for call in calls if call.program == "deactivate")
    return remove([call.command for call in calls if call in needless])


def _is_worth_running(suggestion: str, dialect: str, find_project: ProjectFinder) -> bool:
    """Advice that is broken, empty or refused in its turn would send the agent round in circles."""
    if suggestion.strip("; \t\r\n") == DO_NOTHING[dialect]:
        return False
    calls = calls_in(suggestion, dialect)
    return bool(calls) and not _fixes(calls, find_project)


def _is_in_backticks(call: Call) -> bool:
    source = call.command.script.source
    return source is not None and source.script.text.endswith("`", 0, source.start)
