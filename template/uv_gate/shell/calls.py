"""List every program that a line would start, through any wrappers and nested shells."""

from collections.abc import Iterator
from functools import lru_cache

from uv_gate.shell import bash
from uv_gate.shell.syntax import MAX_DEPTH, Command, OverLimit, Script, Unreadable, Word, joined
from uv_gate.shell.wrappers import inner_commands, inner_script


class Call:
    """A call is a program with its arguments. `sudo ls` has two, and `sudo` is the `caller`."""

    def __init__(self, words: list[Word], command: Command, caller: "Call | None") -> None:
        self.words = words
        self.program = words[0].program
        self.command = command
        self.caller = caller
        self.depth: int = caller.depth + 1 if caller else 0
        if self.depth > MAX_DEPTH:
            raise OverLimit

    def callers(self) -> Iterator["Call"]:
        """Yield the calls that start this one, from the nearest outwards."""
        caller = self.caller
        while caller:
            yield caller
            caller = caller.caller

    def is_run_by(self, *programs: str) -> bool:
        return any(caller.program in programs for caller in self.callers())

    @property
    def cd_target(self) -> str:
        """Return the folder that the call changes into, or "" if it names none."""
        if self.program in ("cd", "set-location", "pushd") and len(self.words) > 1:
            return self.words[-1].value
        return ""


@lru_cache(maxsize=1)  # Several steps of one hook ask about the same line.
def calls_in(line: str, dialect: str) -> list[Call]:
    """Return the calls of a "bash" or "powershell" line. A line that cannot be read has none."""
    try:
        return calls(Script(line, dialect))
    except (Unreadable, OverLimit, RecursionError):
        return []


def is_readable(line: str, dialect: str) -> bool:
    try:
        calls(Script(line, dialect))
    except (Unreadable, OverLimit, RecursionError):
        return False
    return True


def calls(script: Script, caller: Call | None = None) -> list[Call]:
    """Return the calls of a script, or raise Unreadable or OverLimit."""
    found: list[Call] = []
    for command in _commands(script):
        found += _with_inner_calls(Call(command.words, command, caller))
    return found


def _commands(script: Script) -> list[Command]:
    # Most lines are bash, so the other lexers are imported only when they are needed.
    if script.dialect == "powershell":
        from uv_gate.shell import powershell

        return powershell.commands(script)
    if script.dialect == "cmd":
        from uv_gate.shell import cmd

        return cmd.commands(script)
    return bash.commands(script)


def _with_inner_calls(call: Call) -> list[Call]:
    found = [call]
    for words in inner_commands(call.program, call.words):
        if not words:
            continue
        command = call.command
        if call.program in ("find", "xargs"):  # Their command is no step of the shell's list.
            command = Command(command.script, words[0].start)
            command.words = words
            command.end = words[-1].end
        found += _with_inner_calls(Call(words, command, caller=call))
    if script := inner_script(call.program, call.words, _standard_input(call.command)):
        try:
            return found + calls(script, caller=call)
        except Unreadable:
            pass  # That shell will fail, but the rest of the line still runs.
    return found


def _standard_input(command: Command) -> Word | None:
    """Return the text that the command reads, if the line spells it out."""
    producer = command.previous
    if command.stdin or not producer or producer.separator != "|":
        return command.stdin
    match [word.value for word in producer.words]:
        case [] | ["cat"] | ["cat", "-"]:  # A PowerShell string has no words.
            return producer.stdin
        case ["echo" | "printf", _, *_]:
            return joined(producer.words[1:])
    return None
