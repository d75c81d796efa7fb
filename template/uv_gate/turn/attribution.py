"""Who wrote a file: this conversation's edit tool, another conversation, a shell or a person."""

import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from uv_gate.base import files, slots
from uv_gate.clients.client import Moment
from uv_gate.clients.payload import Event
from uv_gate.git.change import Tree
from uv_gate.shell import CHANGES, GOES_ON, resets
from uv_gate.turn import autofix, edit_texts, event_log
from uv_gate.turn.add_commands import Addition

# No hook tells of an interruption, so a turn that is silent for longer than this has ended.
_SECONDS_AFTER_A_COMMAND = 11 * 60
_SECONDS_AFTER_OTHER_STEPS = 4 * 60


class Step(NamedTuple):
    """A step is one line of a conversation's event log."""

    time: float
    client: str
    moment: Moment
    agent: str
    cwd: str
    additions: tuple[Addition, ...] = ()
    effects: tuple[str, ...] = ()
    """`shell` names these, and they stand in the order in which the command has them."""
    file: str = ""
    content: str = ""
    """This is a fingerprint of the file as the edit left it."""
    lines: tuple[int, ...] | None = ()
    """The edit took out or put in the lines with these checksums. It is None if any may be."""
    is_blind: bool = False
    """The edit replaced the whole file, and the client did not show what that held."""
    imports: tuple[str, ...] = ()
    """The edit wrote these names in imports, or in a list of dependencies."""
    resets: tuple[tuple[str, str], ...] = ()
    """Each says how a git command throws work away, and in which file or folder."""
    worktrees: tuple[str, ...] = ()
    pushes: bool = False
    """`places` reads this and `worktrees` from the plain lines of the log."""
    is_cleared: bool = False
    """This conversation began by ending another."""


def note_edit(event: Event, file: Path) -> None:
    imports = sorted(edit_texts.imports_written(event, file))
    lines = edit_texts.lines_touched(event, file)
    is_blind = file in edit_texts.resolved(event, event.overwritten_unseen)
    _note_content(event, file, imports=imports, lines=lines, is_blind=is_blind)


def note_rewrite(event: Event, file: Path) -> None:
    """The file still counts as the edit tool's work after the gate has rewritten it."""
    _note_content(event, file)


def _note_content(event: Event, file: Path, **details: object) -> None:
    content = _fingerprint_of_file(file)
    event_log.note(event, moment=Moment.EDIT, file=str(file), content=content, **details)


def event_logs(since: float) -> Iterator[tuple[Path, list[Step]]]:
    """Yield the logs that have grown since then, each with its steps."""
    for file in Path(event_log.folder()).glob("*.jsonl"):
        with suppress(OSError):
            if file.stat().st_mtime >= since:
                yield file, slots.read_lines(file, Step)


class Authors:
    """This answers who wrote what in the turn that began at `since`, by the event logs."""

    def __init__(self, conversation: str, root: Path, since: float, subagent: str = "") -> None:
        self._root, self._since = root, since
        self._own: list[Step] = []
        self._others: list[Step] = []
        self._has_the_prompt = False
        found = list(event_logs(since - _SECONDS_AFTER_A_COMMAND))
        clears = [step.time for _, steps in found for step in steps if step.is_cleared]
        for file, steps in found:
            recent = [step for step in steps if step.time >= since]
            if subagent:
                self._own += [step for step in recent if step.agent == subagent]
            elif str(file) == event_log.file_of(conversation):
                self._own = recent
                self._has_the_prompt = any(step.moment is Moment.PROMPT for step in recent)
            else:
                self._others += _unfinished(steps, since, max(clears, default=0)) + recent

    @property
    def commands(self) -> list[Step]:
        return [step for step in self._own if step.moment is Moment.COMMAND]

    @property
    def ran_no_command(self) -> bool:
        """Tell whether the turn is known to have run no shell command and no MCP tool."""
        return self._has_the_prompt and not self.commands

    def end_of_unseen_changes(self) -> float:
        """Return the time by which the turn had made its last change that no snapshot shows.

        No hook tells when a command ends, so it lasts until the same agent starts the checks.
        """
        end, busy_agents = self._since, set()
        for step in sorted(self._own, key=lambda step: step.time):
            if step.file and not Path(step.file).is_relative_to(self._root):
                end = step.time
            if GOES_ON in step.effects:
                return time.time()
            for effect in step.effects:
                if effect == CHANGES:
                    busy_agents.add(step.agent)
                elif step.agent in busy_agents:
                    busy_agents.remove(step.agent)
                    end = step.time
        return time.time() if busy_agents else end

    def edits_to(self, path: str, at_prompt: Tree) -> autofix.Edits:
        """Return what of this file autofix may take for the edit tool's work."""
        if not self.has_edited(path):
            return autofix.Edits()
        content = b""
        with suppress(OSError):
            content = files.read(self._root / path)
        is_as_edited = self._edits(self._own, path)[-1].content == fingerprint(content)
        return autofix.Edits(self.imports(path), is_as_edited, at_prompt.read(path), content)

    def are_others_in(self, folder: Path) -> bool:
        return any(Path(step.cwd).resolve().is_relative_to(folder) for step in self._others)

    def has_edited(self, path: str) -> bool:
        return bool(self._edits(self._own, path))

    def an_edit_tool_left_it_so(self, path: str) -> bool:
        """A blind edit counts as a command does, since nobody saw what it threw away."""
        edits = self._edits(self._own + self._others, path)
        return self._is_as_left(edits, path) and not self.was_overwritten_blindly(path)

    def was_overwritten_blindly(self, path: str) -> bool:
        return any(step.is_blind for step in self._edits(self._own + self._others, path))

    def lines_of_edit_tools(self, path: str) -> set[int] | None:
        """Return checksums of the lines that edits touched, or None if those explain any change."""
        by_edit = [step.lines for step in self._edits(self._own + self._others, path)]
        if self.ran_no_command or None in by_edit:
            return None
        return set().union(*filter(None, by_edit))

    def has_reset(self, path: str, *, is_tracked: bool, was_stashed: bool) -> bool:
        """Tell whether a git command of the turn throws away the work in this file."""
        file = self._root / path
        seen = {kind for kind, place in self._resets if file.is_relative_to(place)}
        if resets.DROP in seen and (was_stashed or (is_tracked and resets.STASH in seen)):
            return True
        return (resets.TRACKED if is_tracked else resets.UNTRACKED) in seen

    @cached_property
    def _resets(self) -> set[tuple[str, str]]:
        steps = (step for step in self._own + self._others if step.time >= self._since)
        return {reset for step in steps for reset in step.resets}

    def fingerprints(self, path: str) -> set[str]:
        """Return the fingerprint of each content that an edit tool gave the file."""
        return {step.content for step in self._edits(self._own + self._others, path)}

    def imports(self, path: str) -> set[str]:
        return {name for step in self._edits(self._own, path) for name in step.imports}

    def imports_of_others(self, path: str) -> set[str]:
        return {name for step in self._edits(self._others, path) for name in step.imports}

    def files_of_others(self, changed: list[str]) -> set[str]:
        """Return what other conversations wrote and this one did not, also in unfinished turns."""
        written = {Path(step.file) for step in self._others}
        inside = [file for file in written if file.is_relative_to(self._root)]
        recent = [step for step in self._others if step.time >= self._since]
        their_files = set()
        for path in (file.relative_to(self._root).as_posix() for file in inside):
            # An edit from before this turn does not explain a change within it.
            steps = recent if path in changed else self._others
            if self._is_as_left(self._edits(steps, path), path):
                their_files.add(path)
        if self.ran_no_command:
            have_run_commands = any(map(self._is_a_command_here, recent))
            their_files.update(
                path for path in changed if have_run_commands or self._edits(recent, path)
            )
        return {path for path in their_files if not self.has_edited(path)}

    def _is_a_command_here(self, step: Step) -> bool:
        return step.moment is Moment.COMMAND and Path(step.cwd).resolve().is_relative_to(self._root)

    def _edits(self, steps: list[Step], path: str) -> list[Step]:
        file = str(self._root / path)
        return [step for step in steps if step.file == file]

    def _is_as_left(self, edits: list[Step], path: str) -> bool:
        return bool(edits) and _fingerprint_of_file(self._root / path) in {
            step.content for step in edits
        }


def fingerprint(content: bytes) -> str:
    return f"{len(content)}:{zlib.crc32(content)}"


def _fingerprint_of_file(file: Path) -> str:
    with suppress(OSError):
        return fingerprint(file.read_bytes()) if file.is_file() else "absent"
    return "unreadable"


def _unfinished(steps: list[Step], moment: float, cleared: float) -> list[Step]:
    """Return the steps of a turn that was under way at that moment.

    `/clear` does not say which conversation it ends, so it is any that has done nothing since.
    """
    if not steps:
        return []
    last = steps[-1]
    is_command = last.moment is Moment.COMMAND
    patience = _SECONDS_AFTER_A_COMMAND if is_command else _SECONDS_AFTER_OTHER_STEPS
    if last.time <= max(cleared, time.time() - patience):
        return []
    earlier = [step for step in steps if step.time < moment]
    stops = [index for index, step in enumerate(earlier) if step.moment is Moment.STOP]
    return earlier[max(stops, default=-1) + 1 :]
