"""Run some tests so that neither what they leave behind nor a hang spoils the next ones."""

from __future__ import annotations

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable


def run(work: Callable[[], None], end: Callable[[], None], busy: float, waiting: float) -> None:
    """`work` may compute for `busy` seconds, and take `waiting` in all. `end` always follows."""
    # A fork has none of the threads that an import has started.
    if hasattr(os, "fork") and threading.active_count() == 1:
        _in_a_fork(work, busy, waiting)
    else:
        _in_this_process(work, end, waiting)
    end()


def _in_a_fork(work: Callable[[], None], busy: float, waiting: float) -> None:
    if sys.platform != "win32":
        gc.freeze()  # Or each fork would copy every page as it collects.
        if not (child := os.fork()):
            try:
                signal.setitimer(signal.ITIMER_PROF, busy)
                work()
            finally:
                os._exit(0)
        before = signal.signal(signal.SIGALRM, lambda *_: os.kill(child, signal.SIGKILL))
        signal.setitimer(signal.ITIMER_REAL, waiting)
        os.waitpid(child, 0)
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


def _in_this_process(work: Callable[[], None], end: Callable[[], None], waiting: float) -> None:
    """Only leaving ends a hang. The gate then starts pytest again, for the other bugs."""

    def leave() -> None:
        end()
        os._exit(0)

    timer = threading.Timer(waiting, leave)
    timer.start()
    try:
        work()
    finally:
        timer.cancel()
