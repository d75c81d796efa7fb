"""Note the files, folders and variables that a run looks at. Its result rests on those."""

from __future__ import annotations

import os
import sys
from contextlib import suppress

TYPE_CHECKING = False  # Each child Python loads this module.
if TYPE_CHECKING:
    from typing import Any

JOB = "UV_GATE_READS"
"""Has the folder for the notes, and the checkout's root."""
CHILDREN = "UV_GATE_CHILDREN"
"""The file to which each child Python adds what it runs, at once, since it may be killed."""
EVERY_VARIABLE = "*"
_WRITING = os.O_WRONLY | os.O_RDWR
_LISTING = ("os.listdir", "os.scandir")
_STARTING = ("subprocess.Popen", "os.posix_spawn", "os.system", "os.spawn", "os.fork", "os.forkpty")
_EVENTS = frozenset(["open", "os.rename", *_LISTING, *_STARTING])
_absolute = os.path.abspath  # Bound now, since a test may replace it.


class Reads:
    def __init__(self) -> None:
        self._read: set[str] = set()
        """Absolute paths. A folder that was listed ends in a separator."""
        self.on_read: Any = None
        self.on_process: Any = None
        self._started = ""
        self._written: set[str] = set()
        self._variables: set[str] = set()
        sys.addaudithook(self._audit)
        self._watch_variables()

    def save(self, folder: object, root: str) -> None:
        """Each process writes a file of its own."""
        import json

        # A module whose bytecode is cached is imported without opening its source.
        loaded = {_file_of(module) for module in list(sys.modules.values())}
        foreign = _foreign_folders(root)
        found = {
            "read": [
                path
                for path in (self._read | loaded) - {""}
                if "site-packages" not in path and not path.startswith(foreign)
            ],
            "written": list(self._written),
            "variables": list(self._variables),
        }
        with suppress(OSError), open(f"{folder}/read-{os.getpid()}.json", "w") as stream:
            json.dump(found, stream)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _EVENTS:
            return
        if event == "open":
            self._note(arguments[0], self._written if arguments[2] & _WRITING else self._read)
        elif event in _LISTING:
            self._note(arguments[0] or ".", self._read, os.sep)
        elif event == "os.rename":
            self._note(arguments[1], self._written)
        else:
            self._variables.add(EVERY_VARIABLE)  # A child inherits them all.
            words = arguments[1 if event in _STARTING[:2] else 0] if arguments else "?"
            line = " ".join(map(str, words if isinstance(words, (list, tuple)) else [words]))
            for word in filter(os.path.isfile, line.replace("\0", "").split()):
                self._note(word, self._read)
            # `Popen` may call `posix_spawn`.
            if self.on_process and (event != "os.posix_spawn" or line != self._started):
                self.on_process(line)
            self._started = line

    def _note(self, path: Any, among: set[str], ending: str = "") -> None:
        # An audit hook that raises would fail the test's own call.
        with suppress(OSError, TypeError, ValueError):
            among.add(whole := _absolute(os.fsdecode(path)) + ending)
            if self.on_read and among is self._read:
                self.on_read(whole)

    def _watch_variables(self) -> None:
        kind: Any = type(os.environ)
        look_up, go_through, names = kind.__getitem__, kind.__iter__, self._variables

        def __getitem__(variables: Any, name: Any) -> Any:
            if isinstance(name, str):
                names.add(name.upper())
            return look_up(variables, name)

        def __iter__(variables: Any) -> Any:
            names.add(EVERY_VARIABLE)
            return go_through(variables)

        kind.__getitem__, kind.__iter__ = __getitem__, __iter__


def follow_this_child() -> None:
    import atexit

    reads, (folder, root) = Reads(), os.environ[JOB].split("\n", 1)
    atexit.register(reads.save, folder, root)
    if CHILDREN in os.environ and sys.version_info >= (3, 12):
        _tell_the_parent(reads, os.path.realpath(root) + os.sep)


def _tell_the_parent(reads: Reads, root: str) -> None:
    """`+` stands for this process, and `-` for one that it starts."""
    monitoring, log = (
        vars(sys)["monitoring"],
        os.open(os.environ[CHILDREN], os.O_WRONLY | os.O_APPEND),
    )

    library = os.path.dirname(os.__file__)

    def tell(line: str) -> None:
        with suppress(OSError):
            os.write(log, os.fsencode(line) + b"\n")

    def started(code: Any, _offset: int) -> object:
        file = code.co_filename
        if file[:1] != "<" and "site-packages" not in file and not file.startswith(library):
            tell(f"{_absolute(file)}\t{code.co_qualname}")
        return monitoring.DISABLE

    def has_read(file: str) -> None:
        if file.startswith(root) and not file.endswith((".py", os.sep)):
            tell(file)

    reads.on_read, reads.on_process = has_read, lambda _: tell("-")
    monitoring.use_tool_id(4, "uv-gate")
    monitoring.register_callback(4, monitoring.events.PY_START, started)
    monitoring.set_events(4, monitoring.events.PY_START)
    tell("+")


def _file_of(module: object) -> str:
    try:
        # `getattr` would make a lazy module load.
        file = object.__getattribute__(module, "__dict__").get("__file__")
    except AttributeError:
        return ""
    return _absolute(file) if isinstance(file, str) else ""


def _foreign_folders(root: str) -> tuple[str, ...]:
    """Python's, the gate's and the system's, unless the checkout lies in one."""
    places = [sys.prefix, sys.base_prefix, sys.pycache_prefix, _absolute(__file__ + "/.." * 5)]
    places += ["/proc", "/sys", "/dev", "/etc", "/usr", "/run"]
    folders = [place.rstrip(os.sep) + os.sep for place in places if place]
    return tuple(folder for folder in folders if not (root + os.sep).startswith(folder))
