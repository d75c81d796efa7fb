"""Note the files and variables that a run looks at. Its result holds while those stay the same."""

from __future__ import annotations

import os
import sys
from contextlib import suppress

from . import job, sqlite_names
from .job import JOB
from .system import paths, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

EVERY_VARIABLE = "*"
_WRITING = os.O_WRONLY | os.O_RDWR
_MAKING_ANEW = os.O_TRUNC | os.O_EXCL
_WORKING_FOR_OTHERS = ("os", "pathlib", "glob", "subprocess")
_ASKING_ABOUT_THE_MACHINE = ("platform", "ctypes", "uuid")
_SEARCHING_FOR_CODE = ("_pytest", "importlib", "_frozen_importlib_external")


class Reads:
    def __init__(self) -> None:
        self._read: set[str] = set()
        self._written: set[str] = set()
        self._replaced: set[str] = set()
        """The run has thrown away what these held, so what it reads in them later is no input."""
        self._databases: dict[str, object] = {}
        """No event tells of a query that writes, so each database has its first state here."""
        self._uses_sqlite3 = False
        self._starts_other_programs = False
        self._variables: set[str] = set()
        self._is_saved = False
        self.on_read: Callable[[str], None] = lambda path: None
        self.on_process: Callable[[], None] = lambda: None

    def handlers(self) -> dict[str, Callable[..., None]]:
        return {
            "open": self._on_open,
            "sqlite3.connect": self._on_database,
            **dict.fromkeys(("os.listdir", "os.scandir"), self._on_listing),
            "os.rename": self._on_rename,
            "os.remove": self._on_removal,
            "subprocess.Popen": lambda _, words, *more: self._on_start(words),
            "os.posix_spawn": lambda _, words, env: self._on_start(words),
            "os.spawn": lambda mode, _, words, env: self._on_start(words),
            **dict.fromkeys(("os.system", "os.fork", "os.forkpty"), self._on_start),
        }

    def watch_variables(self) -> None:
        """No audit event tells of a variable that is read, so wrap the methods of `os.environ`."""
        kind: Any = type(os.environ)
        look_up = kind.__getitem__
        go_through = kind.__iter__
        names = self._variables

        def __getitem__(variables: Any, name: Any) -> Any:
            if isinstance(name, str):
                names.add(name.upper())
            return look_up(variables, name)

        def __iter__(variables: Any) -> Any:
            names.add(EVERY_VARIABLE)
            return go_through(variables)

        kind.__getitem__ = __getitem__
        kind.__iter__ = __iter__

    def save(self) -> None:
        """Write the note once, which leaves out what coverage reads later for its report."""
        if self._is_saved:
            return
        self._is_saved = True
        databases = list(self._databases.items())
        self._written.update(path for path, state in databases if _state_of(path) != state)
        # A module whose bytecode is cached is imported without opening its source.
        loaded = {_file_of(module) for module in list(sys.modules.values())} - {""}
        read = _without_foreign(self._read | loaded)
        written = _without_foreign(self._written | self._replaced)
        job.note(
            "reads",
            read=read,
            written=written,
            loaded=list(loaded),
            variables=list(self._variables),
            uses_sqlite3=self._uses_sqlite3,
            starts_other_programs=self._starts_other_programs,
        )

    def _on_open(self, path: object, _mode: object, flags: int) -> None:
        if flags & _MAKING_ANEW:
            self._on_making(path)
        elif not flags & os.O_WRONLY:
            self._add(path, self._read)
        if flags & _WRITING:
            self._add(path, self._written)

    def _on_rename(self, source: object, target: object, *_folders: object) -> None:
        self._add(source, self._read)
        self._on_making(target)

    def _on_making(self, path: object) -> None:
        """A file that is missing may be made only once, and be an input from then on."""
        with suppress(TypeError):
            self._add(path, self._replaced if paths.exists(path) else self._written)

    def _on_removal(self, path: object, folder: object) -> None:
        if folder == -1:  # Otherwise the path starts at a folder of which only a number is known.
            self._add(path, self._replaced)

    def _on_database(self, database: object) -> None:
        self._uses_sqlite3 |= _who_asks() != "coverage"
        with suppress(OSError, TypeError, ValueError):
            if name := sqlite_names.file_of(database):
                whole = paths.abspath(name)
                self._databases.setdefault(whole, _state_of(whole))
                self._add(whole, self._read)
                # While another program has the database open, its changes go to this log.
                # Whoever only queries the database touches the log, too.
                if whole in self._read:
                    self._on_open(f"{whole}-wal", None, os.O_RDWR)

    def _on_listing(self, folder: object) -> None:
        if _who_asks() not in _SEARCHING_FOR_CODE:
            self._add("." if folder is None else folder, self._read)

    def _on_start(self, words: object = ()) -> None:
        """A child inherits every variable, and may read each file that its command names."""
        self._variables.add(EVERY_VARIABLE)
        line = " ".join(map(str, words if isinstance(words, (list, tuple)) else [words]))
        for word in filter(paths.isfile, line.replace("\0", "").split()):
            self._add(word, self._read)
        if line and not line.lstrip('"').startswith((sys.executable, "python")):
            self._starts_other_programs |= _who_asks() not in _ASKING_ABOUT_THE_MACHINE
        self.on_process()

    def _add(self, path: object, among: set[str]) -> None:
        # An audit hook that raises would fail the test's own call.
        with suppress(OSError, TypeError, ValueError):
            whole = paths.abspath(system.fsdecode(path))
            if among is self._read:
                self.on_read(whole)
            if whole not in self._replaced:
                among.add(whole)


def _who_asks() -> str:
    """Return the package that asked for what the audit hook is being told of."""
    frame = sys._getframe()
    while frame.f_back:
        frame = frame.f_back
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        if package not in (__package__, *_WORKING_FOR_OTHERS):
            return package
    return ""


def _state_of(path: str) -> object:
    """A database in WAL mode may be written while only its log changes."""
    return _stamp_of(path), _stamp_of(f"{path}-wal")


def _stamp_of(path: str) -> object:
    """Return None for a missing file, and for an empty one, as a reader leaves the log."""
    with suppress(OSError):
        status = system.stat(path)
        if status.st_size:
            return status.st_size, status.st_mtime_ns
    return None


def _file_of(module: object) -> str:
    try:
        # `getattr` would make a lazy module load.
        file = object.__getattribute__(module, "__dict__").get("__file__")
    except AttributeError:
        return ""
    return str(paths.abspath(file)) if isinstance(file, str) else ""


def _without_foreign(files: set[str]) -> list[str]:
    """Drop Python's, the gate's and the system's files, unless the checkout lies among those."""
    places = [sys.prefix, sys.base_prefix, *JOB.gates_folders]
    places += ["/proc", "/sys", "/dev", "/etc", "/usr", "/run"]
    folders = [paths.join(place, "") for place in places]
    foreign = tuple(each for each in folders if not paths.join(JOB.root, "").startswith(each))
    return [path for path in files if "site-packages" not in path and not path.startswith(foreign)]
