"""What one call of an edit tool has changed, as far as the hooks can see that."""

import os
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path

from uv_gate.base import files, notebooks, paths
from uv_gate.base.slots import Slot
from uv_gate.base.store import Store
from uv_gate.clients.payload import Event
from uv_gate.rescue import lines
from uv_gate.turn.add_commands import is_a_list_of_packages

_PACKAGE = r"\w[\w.-]*"
_IMPORTED = r"(?m)^\s*(?:(?:from \S+ )?import\b([^#\n]*)|(\w+(?: as \w+)?),?\s*$)"
_LINES_BEFORE = Slot("turns/lines-before-an-edit", list[int])


def note_lines_before(event: Event) -> None:
    """Copilot and Cursor do not tell what a file held, but they start a hook before each edit."""
    store = Store.open(Path(event.home))
    with suppress(OSError, ValueError):  # The edit tool reports a path that cannot be read.
        for file in resolved(event, event.edited):
            noted = _checksums(files.read_text(file))
            _LINES_BEFORE.write(store, noted, event.conversation, str(file))


def resolved(event: Event, named: list[str]) -> list[Path]:
    """Return the files that the event names, without links."""
    folder = event.cwd if os.path.isdir(event.cwd) else event.home
    return [Path(os.path.realpath(os.path.join(folder, path))) for path in named]


def lines_touched(event: Event, file: Path) -> list[int] | None:
    """Return a checksum of each line that the edit took out or put in, or None if any may be one.

    Unless it is a patch, an edit may change a part of a line. Without the file's earlier lines,
    only a new text that occurs once shows which line that is.
    """
    text = files.read_text(file)
    checksums = _checksums(text)
    if (earlier := _lines_before(event, file, checksums)) is not None:
        then, now = Counter(earlier), Counter(checksums)
        return sorted((now - then) + (then - now))
    old, new = event.edit_texts
    is_the_whole_file = not old and new.split() == text.split()
    is_placed = event.is_a_patch or (new.strip() and text.count(new) <= 1)
    if not text or not (old or new) or is_the_whole_file or not is_placed:
        return None
    old, new = _as_whole_lines(text, old, new)
    return sorted(set(_checksums(f"{old}\n{new}")))


def imports_written(event: Event, file: Path) -> set[str]:
    """An edit answers for the text that it brought, or for the whole file if that is unknown."""
    old, new = event.edit_texts
    if notebooks.is_notebook(file.name):
        return _imported("\n".join(cell.code for cell in notebooks.cells(files.read(file))))
    if not paths.is_python(file.name):
        # A whole file, which has no old text, may repeat what the manager has just added.
        if old and is_a_list_of_packages(file.as_posix()):
            return _package_words(new) - _package_words(old)
        return set()
    text = files.read_text(file)
    if not (old or new) or not all(line.strip() in text for line in new.splitlines()):
        return _imported(text)
    old, new = _as_whole_lines(text, old, new)
    return _imported(new) - _imported(old)


def _lines_before(event: Event, file: Path, now: list[int]) -> list[int] | None:
    if (text := event.text_before_the_edit(str(file))) is not None:
        return _checksums(text)
    store = Store.open(Path(event.home))
    noted = _LINES_BEFORE.read(store, event.conversation, str(file))
    if noted is not None:  # The hooks before several edits may all run before the first of those.
        _LINES_BEFORE.write(store, now, event.conversation, str(file))
    return noted


def _checksums(text: str) -> list[int]:
    return lines.checksums(text.encode(errors="replace"))


def _as_whole_lines(text: str, old: str, new: str) -> tuple[str, str]:
    """An edit may begin or end within a line, so its texts are filled up from today's `text`."""
    if not new or text.count(new) != 1:
        return old, new
    before, _, after = text.partition(new)
    line_start = before.rpartition("\n")[2]
    line_end = "" if new.endswith("\n") else after.partition("\n")[0]
    return line_start + old + line_end, line_start + new + line_end


def _package_words(text: str) -> set[str]:
    """URLs are left out, since one may hold a token."""
    return set(re.findall(_PACKAGE, re.sub(r"://[^\s\"']*", "", text)))


def _imported(text: str) -> set[str]:
    return {
        name for found in re.findall(_IMPORTED, text) for name in re.findall(r"\w+", "".join(found))
    }
