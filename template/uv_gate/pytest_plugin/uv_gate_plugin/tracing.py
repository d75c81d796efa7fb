"""The one tracer: which of the project's functions each test runs, and which files it opens.

An entry is `path::function`, a file's path, or `PROCESS`. What runs outside all tests, or for a
fixture that several share, is noted under the empty name. It needs Python 3.11.
"""

from __future__ import annotations

import functools
import multiprocessing.process
import sys
import threading
from collections.abc import Generator
from types import CodeType, FrameType
from typing import Any

import pytest

from . import audit, job, names
from .ending import clock
from .job import JOB
from .system import paths, system

PROCESS = "<process>"
"""The test started a process, which may have run any function."""
_ROOT = paths.join(paths.realpath(JOB.root), "")


def start() -> Tracer:
    tracer = Monitored() if hasattr(sys, "monitoring") else Profiled()
    audit.reads.on_read = tracer.on_read
    audit.reads.on_process = tracer.on_process
    begin = multiprocessing.process.BaseProcess.start

    @functools.wraps(begin)
    def begin_and_tell(process: Any) -> None:
        tracer.on_process()  # No audit event tells of its "spawn" or its "forkserver".
        begin(process)

    multiprocessing.process.BaseProcess.start = begin_and_tell  # type: ignore[method-assign,assignment]
    return tracer


class Tracer:
    """The plugin that tells one test's calls from the next one's. A subclass sees the calls."""

    def __init__(self) -> None:
        self.only = set(JOB.trace["files"])
        """Only these files are traced. With none, all of the project's are."""
        self.seen: set[str] = set()
        self.test = ""
        self.is_whole = True
        self.numbers: dict[str, int] = {}
        self.path_of = functools.lru_cache(maxsize=None)(self._path_of)

    def gather(self) -> None:
        """Bring `seen` up to date, and see to it that each function is noticed again."""
        raise NotImplementedError

    def entry(self, code: CodeType) -> str:
        """Return `path::function`, or "" for foreign code, a module, a lambda or the like."""
        path = self.path_of(code.co_filename)
        return f"{path}::{code.co_qualname}" if path and code.co_name[0] != "<" else ""

    def on_read(self, file: str) -> None:
        if not self.only and file.startswith(_ROOT) and not file.endswith((".py", ".pyc")):
            self.seen.add(self.path_of(file))

    def on_process(self) -> None:
        """Libraries ask the system something as they load, which runs no code of the project."""
        if self.test:
            self.seen.add(PROCESS)

    def _path_of(self, file: str) -> str:
        real = paths.normpath(file if file.startswith(_ROOT) else paths.realpath(file))
        if not real.startswith(_ROOT) or file.startswith("<") or "site-packages" in real:
            return ""
        path = str(real[len(_ROOT) :].replace(system.sep, "/"))
        return path if not self.only or path in self.only else ""

    def _note(self, *tests: str, seconds: float = 0) -> None:
        """An entry is named once, and after that it goes by its number."""
        self.gather()
        seen = self.seen - {""}
        self.seen = set()
        if seen or seconds:
            new = [entry for entry in seen if entry not in self.numbers]
            for entry in new:
                self.numbers[entry] = len(self.numbers)
            entries = [self.numbers[entry] for entry in seen]
            job.note("trace", tests=tests, new=new, entries=entries, seconds=seconds)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: Any) -> Generator[None, None, None]:
        self._note("")
        self.test = names.of_test(item.nodeid)
        began = clock.now()
        yield
        if getattr(multiprocessing.process, "_children", None):
            self.on_process()  # A pool from an earlier test may have worked for this one.
        self._note(self.test, seconds=0 if self.only else clock.now() - began)
        self.test = ""

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, None, None]:
        if fixturedef.scope == "function":
            yield
        else:
            self._note(self.test)
            yield
            self._note(self.test, "")

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self) -> None:
        self._note("")
        job.note("traced", is_whole=self.is_whole)


class Monitored(Tracer):
    """From Python 3.12 on, a function reports once for each test, and then runs at full speed.

    One tool finds each function once. A second is armed for the project's functions alone, since
    `restart_events` would also restart every line for coverage.
    """

    # Debuggers, coverage, cProfile and Hypothesis have the tool ids 0 to 3.
    _FINDER = 4
    _WATCHER = 5

    def __init__(self) -> None:
        super().__init__()
        self.monitoring = monitoring = vars(sys)["monitoring"]
        self.event = monitoring.events.PY_START
        self.fired: list[CodeType] = []
        if monitoring.get_tool(self._FINDER) or monitoring.get_tool(self._WATCHER):
            self.is_whole = False
            return
        for tool, callback in ((self._FINDER, self._found), (self._WATCHER, self._started)):
            monitoring.use_tool_id(tool, "uv-gate")
            monitoring.register_callback(tool, self.event, callback)
        monitoring.set_events(self._FINDER, self.event)

    def _found(self, code: CodeType, offset: int) -> object:
        if self.entry(code):
            self._started(code, offset)
        return self.monitoring.DISABLE

    def _started(self, code: CodeType, _offset: int) -> object:
        self.fired.append(code)
        return self.monitoring.DISABLE

    def gather(self) -> None:
        fired = self.fired
        self.fired = []
        for code in fired:
            self.seen.add(self.entry(code))
            self.monitoring.set_local_events(self._WATCHER, code, 0)
            self.monitoring.set_local_events(self._WATCHER, code, self.event)


class Profiled(Tracer):
    """On Python 3.11, cProfile is the cheapest way to see calls beside coverage's tracer.

    It still slows every call. So it rests between tests, and gives up when its seconds are over.
    """

    def __init__(self) -> None:
        import cProfile

        class Profile(cProfile.Profile):
            def __call__(self, *_: object) -> None:
                """pytest-benchmark restores what `getprofile` gave it, which Python then calls."""
                sys.setprofile(None)

        super().__init__()
        self.profile = Profile(subcalls=False, builtins=False)
        self.until = JOB.started + (JOB.trace["seconds"] or float("inf"))
        self.is_on = False
        # Code objects are slow to hash, and equal ones can lie in two files.
        self.by_identity: dict[int, tuple[str, CodeType]] = {}
        self._switch(is_on=True)

    def _see(self, code: Any) -> None:
        if id(code) not in self.by_identity:
            self.by_identity[id(code)] = self.entry(code), code
        self.seen.add(self.by_identity[id(code)][0])

    def _in_a_thread(self, frame: FrameType, event: str, _argument: object) -> None:
        if event == "call":
            self._see(frame.f_code)

    def _switch(self, *, is_on: bool) -> None:
        if self.is_on and sys.getprofile() is not self.profile:
            self.seen.add(PROCESS)  # Another profiler took over, and anything may have run.
        self.is_whole &= clock.now() < self.until
        self.is_on = is_on and self.is_whole
        threading.setprofile(self._in_a_thread if self.is_whole else None)
        if self.is_on:
            self.profile.enable()
        else:
            self.profile.disable()

    def gather(self) -> None:
        was_on = self.is_on
        self._switch(is_on=False)
        for call in self.profile.getstats():
            self._see(call.code)
        self.profile.clear()
        self._switch(is_on=was_on)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtestloop(self) -> Generator[None, None, None]:
        self._switch(is_on=False)
        yield

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Generator[None, None, None]:
        self._switch(is_on=True)
        yield
        self._switch(is_on=False)

    pytest_runtest_setup = pytest_runtest_teardown = pytest_runtest_call
