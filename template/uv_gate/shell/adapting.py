"""Respell uv's advice for a project where uv's commands would not do."""

from typing import Protocol

from uv_gate.shell import pip, python
from uv_gate.shell.calls import Call
from uv_gate.shell.edits import Edit, Fix, replace
from uv_gate.shell.options import arguments


class Commands(Protocol):
    """How things are done in the folder where a command runs."""

    def launcher(self, words: list[str]) -> str:
        """What goes before this command."""

    def instead_of_pip(self) -> tuple[str, str, str]:
        """The commands that add and remove a dependency, if any, and a sentence on it."""

    def declares_its_dependencies(self, script: str) -> bool:
        """Whether the file has inline script metadata."""


def adapt(call: Call, fix: Fix, commands: Commands) -> Fix | None:
    if (script := python.script_of(call)) and commands.declares_its_dependencies(script.value):
        return python.run_script(call, script)
    start = _uv_start(fix)
    uv_command = start.text if start else ""
    launcher = commands.launcher([call.program, *(word.value for word in call.words[1:])])
    add, remove, sentence = commands.instead_of_pip()
    cause = fix.cause.replace("`uv run`", f"`{launcher}`")
    if start and start.text.startswith("uv run "):
        return Fix(cause, _respelled(fix, start, launcher + start.text.removeprefix("uv run")))
    if add == "uv add" or uv_command == "uv run":
        return fix
    if fix.cause in (pip.SETUP, pip.NO_TWIN):
        return None
    if fix.cause == pip.OUTSIDE and start and start.text != "uv pip install":
        return Fix(cause, _respelled(fix, start, f"{launcher} {start.text}"))
    if not fix.cause.startswith((pip.INSTALL, pip.SYNC, pip.UNINSTALL)):
        return Fix(cause, fix.edits)
    cause = f"pip would install past the project's own lists. {sentence}"
    command = {"uv add": add, "uv remove": remove}.get(uv_command)
    return Fix(cause, _in_place_of_pip(call, command) if command else None)


def _uv_start(fix: Fix) -> Edit | None:
    """The edit that brings in uv's command."""
    return next((edit for edit in fix.edits or () if edit.text.startswith("uv")), None)


def _in_place_of_pip(call: Call, command: str) -> list[Edit] | None:
    """None unless the call is a plain list of packages, which any manager takes."""
    verb = next((i for i, word in enumerate(call.words) if word.value.endswith("install")), 0)
    given = list(arguments(call.words[verb:], pip.VALUED))
    if not given or call.caller or any(each.flags not in ([], ["-y"]) for each in given):
        return None
    options = [word for each in given if each.flags for word in each.words]
    return replace([*call.words[: verb + 1], *options], command)


def _respelled(fix: Fix, start: Edit, text: str) -> list[Edit]:
    edit = Edit(start.script, start.start, start.end, text)
    return [edit if each is start else each for each in fix.edits or ()]
