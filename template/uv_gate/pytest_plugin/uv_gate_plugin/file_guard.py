"""The fence's guard of files: nothing may change one that was there before and has no copy."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import unquote

from . import job
from .system import append, paths, read, system

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_TRUNC


class FileGuard:
    def __init__(
        self, fence: dict[str, Any], stop: Callable[[str], None], note: Callable[[str], None]
    ) -> None:
        self.stop, self.note, self.no_loss = stop, note, re.compile(fence["no_loss"])
        self.is_guarded = {paths.normcase(path): value for path, value in fence["guarded"].items()}
        self.holding = {
            up for path, value in self.is_guarded.items() if value for up in _upwards(path)
        }
        self.above = set(_upwards(fence["root"]))
        self.writable = set(fence["writable"])
        """Where the system's fence is up, the only places in which it lets the run write."""
        self.list_of_made = paths.join(job.FOLDER, "made")
        self.made: set[str] = set()

    def handlers(self) -> dict[str, Callable[..., None]]:
        # Landlock lets these through, wherever the file lies.
        attributes = ("os.chmod", "os.chown", "os.utime") if self.writable else ()
        return {
            **dict.fromkeys(attributes, self.on_attributes),
            "open": self.on_open,
            "os.truncate": lambda path, _: self.change(_real(path)),
            "os.remove": lambda path, folder: self.change(_entry(path, folder)),
            "os.rename": self.on_rename,
            "os.mkdir": lambda path, _, folder: self.create(_entry(path, folder)),
            "os.symlink": lambda _, path, folder: self.create(_entry(path, folder)),
            "os.link": lambda _, path, __, folder: self.create(_entry(path, folder)),
            "shutil.rmtree": lambda path, at=None: self.change(_entry(path, at), with_content=True),
            "sqlite3.connect": self.on_sqlite,
        }

    def on_open(self, path: object, _mode: object, flags: int) -> None:
        if flags & os.O_EXCL:
            self.create(_real(path))
        elif flags & _WRITING:
            self.change(_real(path))
        elif flags & os.O_CREAT:
            self.create(_real(path))

    def on_attributes(self, path: object, *more: Any) -> None:
        real = _real(_entry(path, more[-1]) or None)
        if real and self.writable.isdisjoint(_upwards(real)) and _status(real):
            self.stop(real)

    def on_rename(self, source: object, target: object, source_at: int, target_at: int) -> None:
        self.change(_entry(source, source_at), with_content=True)
        self.change(_entry(target, target_at))

    def on_sqlite(self, database: Any) -> None:
        """SQLite writes where no hook sees it, so opening a database counts as changing it."""
        name = system.fsdecode(database)
        if name.startswith("file:"):
            name, _, query = name[5:].partition("?")
            if re.search("mode=(ro|memory)|immutable=1", query):
                return
            name = unquote(re.sub(r"^(//[^/]*)?(/(?=[A-Za-z]:))?", "", name))
        if name not in ("", ":memory:"):
            self.change(_real(name))

    def change(self, path: str, with_content: bool = False) -> None:
        self._note_if_refused(path)
        may_hold_one = with_content and paths.normcase(path) in self.holding
        if not path or not (may_hold_one or self._is_guarded(path)):
            return
        if _status(path) is None:
            self.create(path)
        elif self._would_be_lost(path, with_content):
            self._read_what_others_made()
            if self._would_be_lost(path, with_content):
                self.stop(path)

    def create(self, path: str) -> None:
        if not path or _status(path):
            return
        self._note_if_refused(path)
        if self._is_guarded(path):
            self.made.add(paths.normcase(path))
            append(self.list_of_made, system.fsencode(paths.normcase(path)) + b"\0")

    def _note_if_refused(self, path: str) -> None:
        """The system will refuse this without a word. If the test then fails, this is why."""
        is_refused = path and self.writable and self.writable.isdisjoint(_upwards(path))
        if is_refused and not self._is_no_loss(path):
            self.note(path)

    def _is_no_loss(self, path: str) -> bool:
        # The checkout itself may lie in a folder with a cache's name.
        shared = next((each for each in _upwards(path) if each in self.above), "")
        return bool(self.no_loss.search(f"/{path[len(shared) :]}".replace(os.sep, "/")))

    def _is_guarded(self, path: str) -> bool:
        """The nearest folder that the job or this run knows decides."""
        if self._is_no_loss(path):
            return False
        for each in _upwards(paths.normcase(path)):
            if each in self.made or each in self.is_guarded:
                return each not in self.made and self.is_guarded[each]
        return True

    def _would_be_lost(self, path: str, with_content: bool) -> bool:
        status = _status(path)
        if status and stat.S_ISDIR(status.st_mode):
            may_hold_one = self._is_guarded(path) or paths.normcase(path) in self.holding
            names = system.listdir(path) if with_content and may_hold_one else ()
            return any(self._would_be_lost(paths.join(path, name), True) for name in names)
        is_data = status and (stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode))
        return bool(status and is_data and status.st_size and self._is_guarded(path))

    def _read_what_others_made(self) -> None:
        self.made.update(system.fsdecode(read(self.list_of_made)).split("\0")[:-1])


def _upwards(path: str) -> Iterator[str]:
    yield path
    while (parent := paths.dirname(path)) != path:
        yield (path := parent)


def _status(path: str) -> os.stat_result | None:
    try:
        return system.lstat(path)  # type: ignore[no-any-return]
    except (OSError, ValueError):
        return None


def _real(path: object) -> str:
    """Empty for a descriptor, which was judged when it was opened, and for what names no file."""
    try:
        return str(paths.realpath(system.fsdecode(path)))
    except (OSError, TypeError, ValueError):
        return ""


def _entry(path: object, folder: int | None) -> str:
    """The name itself, though it be a link. `folder` is the descriptor that it starts from."""
    try:
        name = system.fsdecode(path).rstrip("/")
        if folder is not None and folder >= 0 and not paths.isabs(name):
            # Where that is unknown, `shutil.rmtree` has still been judged as a whole.
            name = paths.join(system.readlink(f"/proc/self/fd/{folder}"), name)
        parent, last = paths.split(name)
        return str(paths.normpath(paths.join(paths.realpath(parent), last)))
    except (OSError, TypeError, ValueError):
        return ""
