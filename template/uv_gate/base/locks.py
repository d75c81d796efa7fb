"""Locks on files. The system frees those of a process that is killed."""

import os
import sys


def take(descriptor: int) -> bool:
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
    """By any process, this one too."""
    try:
        with open(file, "r+b") as lock:
            return not take(lock.fileno())
    except OSError:
        return False
