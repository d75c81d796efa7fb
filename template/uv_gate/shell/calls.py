"""Every program that a line would start, through any wrappers and nested shells."""

from collections.abc import Iterator

from uv_gate.shell import bash
from uv_gate.shell.syntax import MAX_DEPTH, Command, OverLimit, Script, Unreadable, Word, joined
from uv_gate.shell.wrappers import inner_commands, inner_script


class Call:
    """A program with its arguments, and the call that starts it if the shell itself does not."""

    def __init__(self, words: list[Word], command: Command, caller: "Call | None") -> None:
        self.words = words
        self.program = words[0].program
        self.command = command
        self.caller = caller
        self.depth: int = caller.depth + 1 if caller else 0
        if self.depth > MAX_DEPTH:
            raise OverLimit

    def callers(self) -> Iterator["Call"]:
        """From the nearest outwards."""
        caller = self.caller
        while caller:
            yield caller
            caller = caller.caller


def calls(script: Script, caller: Call | None = None) -> list[Call]:
    found: list[Call] = []
    for command in lex(script):
        collect(Call(command.words, command, caller), found)
    return found


def lex(script: Script) -> list[Command]:
    # Most lines are bash, and every import is paid for before every command.
    if script.dialect == "powershell":
        from uv_gate.shell import powershell

        return powershell.commands(script)
    if script.dialect == "cmd":
        from uv_gate.shell import cmd

        return cmd.commands(script)
    return bash.commands(script)


def collect(call: Call, found: list[Call]) -> None:
    found.append(call)
    for words in filter(None, inner_commands(call.program, call.words)):
        command = call.command
        if call.program in ("find", "xargs"):  # Their command is no step of the shell's list.
            command = Command(command.script, words[0].start)
            command.words, command.end = words, words[-1].end
        collect(Call(words, command, call), found)
    if script := inner_script(call.program, call.words, standard_input(call.command)):
        try:
            found += calls(script, call)
        except Unreadable:
            return  # That shell will fail, but the rest of the line still runs.


def standard_input(command: Command) -> Word | None:
    """The text that the command reads, where the line spells it out."""
    feeder = command.previous
    if command.stdin or not feeder or feeder.separator != "|":
        return command.stdin
    words = [word.value for word in feeder.words]
    if words in ([], ["cat"], ["cat", "-"]):
        return feeder.stdin
    prints = words[0] in ("echo", "printf") and len(words) > 1
    return joined(feeder.words[1:]) if prints else None
