"""Collect once, run the tests with no bug on, and then once for each planted bug.

Each of those runs is a fork, so what one leaves behind cannot fail the next.
"""

from __future__ import annotations

import gc
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import pytest

from . import audit, job, names
from .ending import Ending, clock, limit_memory
from .job import JOB
from .system import read

_MORE_MEMORY = 1 << 30
_TIMES_THE_USUAL = 5
_SECONDS_TO_COMPUTE = 0.3
_SECONDS_TO_TEAR_DOWN = 5
# A fork exits with one of these. `_ENDED` means that the run was told to end, or its time is up.
_PASSED = 0
_FAILED = 1
_ENDED = 2


class Mutants:
    def __init__(self, ending: Ending) -> None:
        self.ending = ending
        self.reports: list[Any] = []

    def pytest_runtest_logreport(self, report: Any) -> None:
        self.reports.append(report)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> None:
        self.session = session
        self.ending.until = JOB.started + JOB.seconds
        gc.freeze()  # Or each fork would copy every page as it collects.
        self._in_a_fork(self._survey)
        notes = job.notes_so_far()
        # Only the tests that pass with no bug on can show one.
        seconds = {note["test"]: note["seconds"] for note in notes if note["kind"] == "sound"}
        items = {names.of_test(item.nodeid): item for item in session.items}
        visits = {(note["probe"], note["test"]) for note in notes if note["kind"] == "visit"}
        for bug, is_lasting in JOB.bugs["order"]:
            tests = [test for test in seconds if (bug, test) in visits]
            if not tests:
                continue
            if is_lasting:  # A later test may get the result from a cache or a fixture.
                tests += [test for test in seconds if (bug, test) not in visits]
            self._try(bug, [items[test] for test in tests], sum(seconds[test] for test in tests))
        os._exit(0)  # The reports that plugins write at the end would only take time.

    def _survey(self) -> int:
        """Run the tests with no bug on, and leave a third of the time to the bugs."""
        self.ending.until = (clock.now() + 2 * self.ending.until) / 3
        for item, following in _with_following(self.session.items):
            began = clock.now()
            status = self._run(item, following)
            if status == _ENDED:
                job.note("out of time")
                break
            if status == _PASSED:
                job.note("sound", test=names.of_test(item.nodeid), seconds=clock.now() - began)
        job.note("imports", are_of_the_copy=all(map(_is_of_the_copy, JOB.bugs["modules"])))
        audit.reads.save()  # Only this fork has loaded all that the tests import.
        return _PASSED

    def _try(self, bug: int, items: list[Any], usual: float) -> None:
        """Run these tests with the bug on, until one fails. They usually take `usual` seconds."""

        def run_the_tests() -> int:
            job.set_bug(bug)
            self._interrupt_after(_SECONDS_TO_COMPUTE + _TIMES_THE_USUAL * usual, patience)
            for item, following in _with_following(items):
                if (status := self._run(item, following)) != _PASSED:
                    return status
            return _PASSED

        patience = JOB.seconds / 5 + _TIMES_THE_USUAL * usual
        seconds = patience + _SECONDS_TO_TEAR_DOWN
        status = _ENDED if self.ending.is_due() else self._in_a_fork(run_the_tests, seconds)
        if status == _ENDED:
            job.note("out of time")
        else:
            job.note("tried", bug=bug, is_caught=status != _PASSED)

    def _run(self, item: Any, following: Any) -> int:
        self.reports = []
        item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
        if not self.reports:
            return _ENDED
        own = [report for report in self.reports if report.failed or not hasattr(report, "context")]
        return _PASSED if all(report.passed for report in own) else _FAILED

    def _interrupt_after(self, computing: float, waiting: float) -> None:
        """A bug that makes a test hang is caught. Its teardown still runs."""

        def interrupt(*_: object) -> None:
            if self.ending.phase != "teardown":
                raise KeyboardInterrupt

        if sys.platform != "win32":
            signal.signal(signal.SIGPROF, interrupt)
            signal.signal(signal.SIGALRM, interrupt)
            signal.setitimer(signal.ITIMER_PROF, computing)
            signal.setitimer(signal.ITIMER_REAL, waiting)

    def _in_a_fork(self, work: Callable[[], int], seconds: float = 0) -> int:
        """Return the status of `work`. A fork that crashes, or has to be killed, has failed."""
        if sys.platform == "win32":
            raise OSError("no bug is planted without the system's fence")
        if not (child := os.fork()):
            status = _FAILED
            try:
                _limit_growth()
                status = work()
            finally:
                status = _ENDED if self.ending.is_asked else status
                self.ending.phase = "teardown"
                with suppress(BaseException):  # Some fixtures were kept for the next test.
                    self.session._setupstate.teardown_exact(None)
                os._exit(status)
        signal.signal(signal.SIGALRM, lambda *_: os.kill(child, signal.SIGKILL))
        signal.setitimer(signal.ITIMER_REAL, seconds)  # With 0, there is no limit.
        _, ended = os.waitpid(child, 0)
        signal.setitimer(signal.ITIMER_REAL, 0)
        return os.WEXITSTATUS(ended) if os.WIFEXITED(ended) else _FAILED


def _with_following(items: list[Any]) -> list[tuple[Any, Any]]:
    """pytest needs to know the next test, to keep the fixtures that it shares."""
    return list(zip(items, [*items[1:], None]))  # noqa: B905 - Python 3.8


def _limit_growth() -> None:
    """A planted bug may turn a loop that fills a list into an endless one."""
    for line in read("/proc/self/status", 8192).splitlines():
        if line.startswith(b"VmData:"):
            limit_memory(int(line.split()[1]) * 1024 + _MORE_MEMORY)


def _is_of_the_copy(module: str) -> bool:
    """Tell whether the tests imported the copy's module. If not, no probe saw them run it."""
    file = getattr(sys.modules.get(module), "__file__", None)
    is_own = module not in getattr(sys, "stdlib_module_names", ())
    return not (file and is_own) or os.path.realpath(str(file)).startswith(JOB.root)
