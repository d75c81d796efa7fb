"""The plugin's own `os` and `os.path`. Tests replace functions there, and count their calls."""

from __future__ import annotations

import os
from importlib.util import module_from_spec
from types import SimpleNamespace

TYPE_CHECKING = False  # Each child Python loads this module, and `typing` is slow to import.
if TYPE_CHECKING:
    from typing import Any

system: Any = SimpleNamespace(**vars(os))
_spec: Any = os.path.__spec__
paths: Any = module_from_spec(_spec)
_spec.loader.exec_module(paths)
paths.os = system


def read(path: str, size: int = 0) -> bytes:
    """Return the file's content, or its first `size` bytes, or b"" if it cannot be read."""
    try:
        file = system.open(path, system.O_RDONLY | getattr(system, "O_BINARY", 0))
    except OSError:
        return b""
    try:
        return bytes(system.read(file, size or system.fstat(file).st_size))
    except OSError:
        return b""
    finally:
        system.close(file)


def append(path: str, content: bytes) -> None:
    """No file stays open, since a test's child may close every descriptor and reuse its number."""
    file = system.open(path, system.O_WRONLY | system.O_APPEND | system.O_CREAT)
    try:
        system.write(file, content)
    finally:
        system.close(file)
