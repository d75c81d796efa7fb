"""The fence's guard of files: nothing may change one that was there before and has no copy."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Callable, Iterator
from typing import Any

from . import job, sqlite_names
from .system import append, paths, read, system

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_TRUNC


class FileGuard:
    def __init__(
        self, fence: dict[str, Any], stop: Callable[[str], None], note: Callable[[str], None]
    ) -> None:
        """`stop` is for a file that would be lost, and `note` for one that the system protects."""
        self.stop = stop
        self.note = note
        self.no_loss = re.compile(fence["no_loss"])
        self.is_guarded = {paths.normcase(path): value for path, value in fence["guarded"].items()}
        self.around_guarded = {
            folder for path, value in self.is_guarded.items() if value for folder in _upwards(path)
        }
        self.around_the_root = set(_upwards(fence["root"]))
        self.writable = set(fence["writable"])
        """Where the system's fence is up, it lets the run write in these places alone."""
        self.made: set[str] = set()
        """The run has made these paths itself, so it may do with them as it likes."""
        self.list_of_made = paths.join(job.FOLDER, "made")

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
        *_, folder = more
        real = _real(_entry(path, folder) or None)
        if real and self.writable.isdisjoint(_upwards(real)) and _status(real):
            self.stop(real)

    def on_rename(self, source: object, target: object, source_at: int, target_at: int) -> None:
        self.change(_entry(source, source_at), with_content=True)
        self.change(_entry(target, target_at))

    def on_sqlite(self, database: Any) -> None:
        """SQLite writes where no hook sees it, so opening a database counts as changing it."""
        name = sqlite_names.file_of(database)
        if name and not sqlite_names.is_read_only(database):
            self.change(_real(name))

    def change(self, path: str, *, with_content: bool = False) -> None:
        """Stop the test if this would lose a file. `with_content` is for a whole folder."""
        if not path:
            return
        self._note_if_refused(path)
        if not (self._is_guarded(path) or (with_content and self._holds_a_guarded_path(path))):
            return
        if _status(path) is None:
            self.create(path)
        elif self._would_be_lost(path, with_content=with_content):
            self._read_what_others_made()
            if self._would_be_lost(path, with_content=with_content):
                self.stop(path)

    def create(self, path: str) -> None:
        """Remember a new path as the run's own, also for its other processes."""
        if not path or _status(path):
            return
        self._note_if_refused(path)
        if self._is_guarded(path):
            self.made.add(paths.normcase(path))
            append(self.list_of_made, system.fsencode(paths.normcase(path)) + b"\0")

    def _note_if_refused(self, path: str) -> None:
        """The system will refuse this without a word. If the test then fails, this is why."""
        is_refused = self.writable and self.writable.isdisjoint(_upwards(path))
        if is_refused and not self._is_no_loss(path):
            self.note(path)

    def _is_no_loss(self, path: str) -> bool:
        # The checkout itself may lie in a folder with a cache's name.
        shared = next((each for each in _upwards(path) if each in self.around_the_root), "")
        return bool(self.no_loss.search(f"/{path[len(shared) :]}".replace(os.sep, "/")))

    def _is_guarded(self, path: str) -> bool:
        """The nearest folder that the job or this run knows decides."""
        if self._is_no_loss(path):
            return False
        for each in _upwards(paths.normcase(path)):
            if each in self.made:
                return False
            if each in self.is_guarded:
                return bool(self.is_guarded[each])
        return True

    def _holds_a_guarded_path(self, folder: str) -> bool:
        return paths.normcase(folder) in self.around_guarded

    def _would_be_lost(self, path: str, *, with_content: bool) -> bool:
        status = _status(path)
        if status is None:
            return False
        if stat.S_IFMT(status.st_mode) in (stat.S_IFREG, stat.S_IFLNK):
            return status.st_size > 0 and self._is_guarded(path)
        if not stat.S_ISDIR(status.st_mode) or not with_content:
            return False
        if not (self._is_guarded(path) or self._holds_a_guarded_path(path)):
            return False
        inside = (paths.join(path, name) for name in system.listdir(path))
        return any(self._would_be_lost(each, with_content=True) for each in inside)

    def _read_what_others_made(self) -> None:
        self.made.update(system.fsdecode(read(self.list_of_made)).split("\0")[:-1])


def _upwards(path: str) -> Iterator[str]:
    """Yield the path, and then each folder around it."""
    yield path
    while (parent := paths.dirname(path)) != path:
        yield (path := parent)


def _status(path: str) -> os.stat_result | None:
    try:
        return system.lstat(path)  # type: ignore[no-any-return]
    except (OSError, ValueError):
        return None


def _real(path: object) -> str:
    """Resolve a path. Return "" for a descriptor, which was judged when it was opened."""
    try:
        return str(paths.realpath(system.fsdecode(path)))
    except (OSError, TypeError, ValueError):
        return ""


def _entry(path: object, folder: int | None) -> str:
    """Resolve a path but for its last part, which may be a link. It starts from `folder`."""
    try:
        name = system.fsdecode(path).rstrip("/")
        if folder is not None and folder >= 0 and not paths.isabs(name):
            # Where that is unknown, `shutil.rmtree` has still been judged as a whole.
            name = paths.join(system.readlink(f"/proc/self/fd/{folder}"), name)
        parent, last = paths.split(name)
        return str(paths.normpath(paths.join(paths.realpath(parent), last)))
    except (OSError, TypeError, ValueError):
        return ""
