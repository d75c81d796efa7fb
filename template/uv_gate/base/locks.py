"""Locks on files. The system frees those of a process that is killed."""

import os
import sys


def take(descriptor: int) -> bool:
    """Lock the open file without waiting. Return False if somebody else holds its lock."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        # Any other error is that of a file system without locks.
        return not isinstance(error, BlockingIOError | PermissionError)
    return True


def is_held(file: "os.PathLike[str]") -> bool:
    """Tell whether any process holds the file's lock, this one included."""
    try:
        with open(file, "r+b") as lock:
            return not take(lock.fileno())
    except OSError:
        return False
