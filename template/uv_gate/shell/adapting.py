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
    start = next((edit for edit in fix.edits or () if edit.text.startswith("uv")), None)
    launcher = commands.launcher([call.program, *(word.value for word in call.words[1:])])
    add, remove, sentence = commands.instead_of_pip()
    cause = fix.cause.replace("`uv run`", f"`{launcher}`")
    if start and start.text.startswith("uv run "):
        return Fix(cause, _respelled(fix, start, launcher + start.text.removeprefix("uv run")))
    if add == "uv add" or (start and start.text == "uv run"):
        return fix
    if fix.cause in (pip.SETUP, pip.NO_TWIN):
        return None
    if fix.cause == pip.OUTSIDE and start and start.text != "uv pip install":
        return Fix(cause, _respelled(fix, start, f"{launcher} {start.text}"))
    if not fix.cause.startswith((pip.INSTALL, pip.SYNC, pip.UNINSTALL)):
        return Fix(cause, fix.edits)
    cause = f"pip would install past the project's own lists. {sentence}"
    command = {"uv add": add, "uv remove": remove}.get(start.text if start else "")
    verb = next((i for i, word in enumerate(call.words) if word.value.endswith("install")), 0)
    given = list(arguments(call.words[verb:], pip.VALUED))
    if command and given and not call.caller and all(each.flags in ([], ["-y"]) for each in given):
        options = [word for each in given if each.flags for word in each.words]
        return Fix(cause, replace([*call.words[: verb + 1], *options], command))
    return Fix(cause, None)


def _respelled(fix: Fix, start: Edit, text: str) -> list[Edit]:
    edit = Edit(start.script, start.start, start.end, text)
    return [edit if each is start else each for each in fix.edits or ()]
