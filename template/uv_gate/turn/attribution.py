"""Who wrote a file: this conversation's edit tool, another conversation, a shell or a person."""

import re
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from uv_gate.base import files, notebooks, paths, slots
from uv_gate.clients.client import Moment
from uv_gate.clients.payload import Event
from uv_gate.git.change import Tree
from uv_gate.shell import resets
from uv_gate.turn import autofix, dependencies, event_log
from uv_gate.turn.additions import Addition

_AT_WORK, _THINKING = 11 * 60, 4 * 60
"""Seconds after a command, and after any other step. No hook tells of an interruption, so a turn
that is silent for longer has ended."""
_PACKAGE = r"\w[\w.-]*"
_IMPORTED = r"(?m)^\s*(?:(?:from \S+ )?import\b([^#\n]*)|(\w+(?: as \w+)?),?\s*$)"


class Step(NamedTuple):
    """One line of a trail."""

    time: float
    client: str
    moment: Moment
    agent: str
    cwd: str
    additions: tuple[Addition, ...] = ()
    file: str = ""
    content: str = ""
    """A mark of the file as the edit left it."""
    imports: tuple[str, ...] = ()
    """The names that the edit wrote in imports, or in a list of dependencies."""
    resets: tuple[tuple[str, str], ...] = ()
    """How a git command throws work away, and in which file or folder."""
    worktrees: tuple[str, ...] = ()
    pushes: bool = False
    is_cleared: bool = False
    """This conversation began by ending another."""


def note_edit(event: Event, file: Path, imports: set[str]) -> None:
    event_log.note(
        event, moment=Moment.EDIT, file=str(file), content=_mark(file), imports=sorted(imports)
    )


def imports_written(event: Event, file: Path) -> set[str]:
    """An edit answers for the text that it brought. If the client does not say, that is all."""
    old, new = event.edit_texts
    if notebooks.is_notebook(file.name):
        return _imported("\n".join(cell.code for cell in notebooks.cells(files.read(file))))
    if not paths.is_python(file.name):
        # A whole file may repeat what the manager's own command has just added.
        is_a_list = dependencies.is_a_list(file.as_posix()) and old
        return _package_words(new) - _package_words(old) if is_a_list else set()
    text = files.read_text(file)
    if not (old or new) or not all(line.strip() in text for line in new.splitlines()):
        return _imported(text)
    if text.count(new) == 1:  # It may begin or end within a line.
        before, _, after = text.partition(new)
        ends = before.rpartition("\n")[2], "" if new.endswith("\n") else after.partition("\n")[0]
        old, new = old.join(ends), new.join(ends)
    return _imported(new) - _imported(old)


def trails(since: float) -> Iterator[tuple[Path, list[Step]]]:
    """Those that have grown since then."""
    for file in Path(event_log.folder()).glob("*.jsonl"):
        with suppress(OSError):
            if file.stat().st_mtime >= since:
                yield file, slots.read_lines(file, Step)


class Authors:
    """What the trails show of the turn that began at `since`."""

    def __init__(self, conversation: str, root: Path, since: float, subagent: str = "") -> None:
        self._root, self._since = root, since
        self._own: list[Step] = []
        self._others: list[Step] = []
        self._is_whole = False
        found = list(trails(since - _AT_WORK))
        clears = [step.time for _, steps in found for step in steps if step.is_cleared]
        for file, steps in found:
            recent = [step for step in steps if step.time >= since]
            if subagent:
                self._own += [step for step in recent if step.agent == subagent]
            elif str(file) == event_log.file_of(conversation):
                self._own = recent
                self._is_whole = any(step.moment is Moment.PROMPT for step in recent)
            else:
                self._others += _unfinished(steps, since, max(clears, default=0)) + recent

    @property
    def commands(self) -> list[Step]:
        return [step for step in self._own if step.moment is Moment.COMMAND]

    @property
    def ran_nothing(self) -> bool:
        return self._is_whole and not self.commands

    def edits_to(self, path: str, at_prompt: Tree) -> autofix.Edits:
        """What of this file autofix may take for the edit tool's."""
        if not self.has_edited(path):
            return autofix.Edits()
        content = b""
        with suppress(OSError):
            content = files.read(self._root / path)
        is_as_edited = self._edits(self._own, path)[-1].content == mark_of(content)
        return autofix.Edits(self.imports(path), is_as_edited, at_prompt.read(path), content)

    def are_others_in(self, folder: Path) -> bool:
        return any(Path(step.cwd).resolve().is_relative_to(folder) for step in self._others)

    def has_edited(self, path: str) -> bool:
        return bool(self._edits(self._own, path))

    def an_edit_tool_left_it_so(self, path: str) -> bool:
        return self._is_as_left(self._edits(self._own + self._others, path), path)

    def has_reset(self, path: str, *, is_tracked: bool, was_stashed: bool) -> bool:
        """Whether a git command of the turn throws away the work in this file."""
        file = self._root / path
        seen = {kind for kind, place in self._resets if file.is_relative_to(place)}
        if resets.DROP in seen and (was_stashed or (is_tracked and resets.STASH in seen)):
            return True
        return (resets.TRACKED if is_tracked else resets.UNTRACKED) in seen

    @cached_property
    def _resets(self) -> set[tuple[str, str]]:
        steps = (step for step in self._own + self._others if step.time >= self._since)
        return {reset for step in steps for reset in step.resets}

    def marks(self, path: str) -> set[str]:
        """Of each content that an edit tool gave the file."""
        return {step.content for step in self._edits(self._own + self._others, path)}

    def imports(self, path: str, *, of_others: bool = False) -> set[str]:
        edits = self._edits(self._others if of_others else self._own, path)
        return {name for step in edits for name in step.imports}

    def files_of_others(self, changed: list[str]) -> set[str]:
        """What other conversations wrote and this one did not, also in turns still under way."""
        here = (Path(step.file) for step in self._others if step.file)
        edited = {
            f.relative_to(self._root).as_posix() for f in here if f.is_relative_to(self._root)
        }
        # An edit from before this turn does not explain a change within it.
        fresh = [step for step in self._others if step.time >= self._since]
        edits = {p: self._edits(fresh if p in changed else self._others, p) for p in edited}
        theirs = {path for path in edited if self._is_as_left(edits[path], path)}
        if self.ran_nothing:
            has_shell = any(
                step.moment is Moment.COMMAND
                and step.time >= self._since
                and Path(step.cwd).resolve().is_relative_to(self._root)
                for step in self._others
            )
            theirs |= {path for path in changed if has_shell or edits.get(path)}
        return {path for path in theirs if not self.has_edited(path)}

    def _edits(self, steps: list[Step], path: str) -> list[Step]:
        file = str(self._root / path)
        return [step for step in steps if step.file == file]

    def _is_as_left(self, edits: list[Step], path: str) -> bool:
        return bool(edits) and _mark(self._root / path) in {step.content for step in edits}


def mark_of(content: bytes) -> str:
    return f"{len(content)}:{zlib.crc32(content)}"


def _mark(file: Path) -> str:
    with suppress(OSError):
        return mark_of(file.read_bytes()) if file.is_file() else "absent"
    return "unreadable"


def _unfinished(steps: list[Step], moment: float, cleared: float) -> list[Step]:
    """The steps of a turn that was under way at that moment.

    `/clear` does not say which conversation it ends, so it is any that has done nothing since.
    """
    earlier = [step for step in steps if step.time < moment]
    ends = [index for index, step in enumerate(earlier) if step.moment is Moment.STOP]
    patience = _AT_WORK if steps and steps[-1].moment is Moment.COMMAND else _THINKING
    is_at_work = bool(steps) and steps[-1].time > max(cleared, time.time() - patience)
    return earlier[ends[-1] + 1 if ends else 0 :] if is_at_work else []


def _package_words(text: str) -> set[str]:
    """An address may hold a token."""
    return set(re.findall(_PACKAGE, re.sub(r"://[^\s\"']*", "", text)))


def _imported(text: str) -> set[str]:
    return {
        name for found in re.findall(_IMPORTED, text) for name in re.findall(r"\w+", "".join(found))
    }
