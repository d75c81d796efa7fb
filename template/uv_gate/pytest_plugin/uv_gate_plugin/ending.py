"""End a run early, and still let each fixture that was set up be torn down."""

from __future__ import annotations

import os
import signal
import sys
import threading
from collections.abc import Generator
from contextlib import contextmanager, suppress
from time import time  # A test may freeze the clock of the module.
from types import SimpleNamespace
from typing import Any

import pytest

from . import job
from .job import JOB
from .system import paths

clock = SimpleNamespace(now=time)
"""freezegun replaces `time` wherever a module holds it, but not inside an object."""
_SECONDS_FOR_THREADS = 2


class Ending:
    """The plugin that ends a run when the gate asks, or when its time is up.

    The gate has two ways to ask. With its stop file, no further test starts. With SIGURG, the
    current test is interrupted too, but never its set-up or its teardown.
    """

    def __init__(self) -> None:
        self.is_asked = False
        self.phase = "collect"
        self.until = float("inf")
        # No test relies on the handler of this signal, and other programs ignore it.
        if sys.platform != "win32":
            with suppress(ValueError):  # An old xdist runs the tests outside the main thread.
                signal.signal(signal.SIGURG, self._on_signal)

    def is_due(self) -> bool:
        is_told = self.is_asked or paths.exists(paths.join(job.FOLDER, "stop"))
        return is_told or clock.now() > self.until

    def _on_signal(self, *_: object) -> None:
        self.is_asked = True
        if self.phase in ("collect", "call"):
            self.phase = ""
            raise KeyboardInterrupt

    def pytest_collection_finish(self) -> None:
        """However slow the start was, the tests get half of their time."""
        if JOB.seconds:
            self.until = max(JOB.started + JOB.seconds, clock.now() + JOB.seconds / 2)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtestloop(self) -> Generator[None, None, None]:
        self.phase = ""
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self) -> bool | None:
        """With True, pytest passes over the test. What is left is torn down at the end."""
        return True if self.is_due() else None

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Generator[None, None, None]:
        with self._during("call"):
            yield

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_teardown(self) -> Generator[None, None, None]:
        with self._during("teardown"):
            yield

    @contextmanager
    def _during(self, phase: str) -> Generator[None, None, None]:
        self.phase = phase
        try:
            yield
        finally:
            self.phase = ""

    def pytest_sessionfinish(self, session: Any) -> None:
        self.session = session

    @pytest.hookimpl(trylast=True)
    def pytest_unconfigure(self) -> None:
        """Python would wait for ever for a thread that a failed test has left running."""
        lasting = [thread for thread in threading.enumerate() if not thread.daemon]
        if hasattr(self, "session") and len(lasting) > 1:
            timer = threading.Timer(_SECONDS_FOR_THREADS, os._exit, [int(self.session.exitstatus)])
            timer.daemon = True
            timer.start()


def limit_memory(size: float) -> None:
    """Limit this process and its children. macOS accepts the limit, and does not enforce it."""
    if sys.platform != "win32":
        import resource

        with suppress(OSError, ValueError):  # The user's own limit is lower.
            resource.setrlimit(resource.RLIMIT_DATA, (int(size), int(size)))
