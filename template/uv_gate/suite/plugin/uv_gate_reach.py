"""Write down which of the project's functions each test runs. It needs Python 3.11 or later.

A function is *lasting* when what it did can reach a test that never runs it: it ran at import, in a
shared fixture, or beneath a *keeper*, which is a function that keeps results for later calls.
"""

from __future__ import annotations

import functools
import multiprocessing.process
import os
import re
import subprocess
import sys
import threading
import zlib
from collections.abc import Callable, Container, Generator
from json import dumps as _dumps
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

import pytest
from uv_gate_keeping import EVERY_LINE, keeping_lines  # type: ignore[import-not-found]

ALWAYS = "always--"
"""Stands among a test's functions when it started a process, or could not be watched."""
_HARMLESS_AT_IMPORT = re.compile(r"(git|uname|ldconfig|file|gcc|ld|lscpu)\b")
_MOST_REARMINGS = 20
_real_path = os.path.realpath  # Bound now, since a test may replace it.


def function_id(path: str, qualified_name: str) -> str:
    """A nested function counts as the one around it. The gate computes the same."""
    name = qualified_name.partition(".<locals>")[0]
    return f"{zlib.crc32(f'{path}::{name}'.encode(errors='replace')):08x}"


class Function:
    def __init__(self, code: CodeType, name: str) -> None:
        self.code, self.name = code, name
        self.is_examined = not name
        self.keeping: Container[int] = ()
        """The lines whose results are kept. A keeper is a function that has any."""


class Reach:
    """What both ways of watching share, and the plugin that parts one test from the next."""

    def __init__(self, root: str, folder: str, named: Callable[[str], str]) -> None:
        self.root, self.named = os.path.realpath(root) + os.sep, named
        self.file = Path(folder, f"{os.getpid()}.txt").open("w", encoding="utf-8")  # noqa: SIM115
        self.ran: set[str] = set()
        self.lasting: set[str] = set()
        self.is_in_test = False
        # By identity: code objects are slow to hash, and equal ones can lie in two files.
        self.functions: dict[int, Function] = {}
        self.paths: dict[str, str] = {}
        self.serving: set[str] = set()
        """Shared fixtures that started a process."""
        self._intercept()

    def settle(self) -> None:
        """Bring `ran` up to date, and see to it that each function is noticed again."""
        raise NotImplementedError

    def function(self, code: CodeType) -> Function:
        """Its name is empty for code that is not the project's."""
        if id(code) not in self.functions:
            path = self._path(code.co_filename)
            name = path and function_id(path, code.co_qualname)
            self.functions[id(code)] = Function(code, name)
        function = self.functions[id(code)]
        # Outside a test all that runs is lasting, so reading its source would be a waste.
        if self.is_in_test and not function.is_examined:
            function.keeping, function.is_examined = function.keeping or keeping_lines(code), True
        return function

    def note(self, function: Function, frame: FrameType | None) -> None:
        """`frame` is where to start looking for a keeper, if one may be under way."""
        self.ran.add(function.name)
        if function.keeping:
            self.lasting.add(function.name)
        while frame and function.name not in self.lasting:
            above = self.functions.get(id(frame.f_code))
            if above and above.keeping and frame.f_lineno in above.keeping:
                self.lasting.add(function.name)
            frame = frame.f_back

    def _path(self, file: str) -> str:
        if file not in self.paths:
            real = file if file.startswith(self.root) else _real_path(file)
            is_ours = real.startswith(self.root) and file[:1] != "<"
            path = os.path.normpath(real)[len(self.root) :].replace(os.sep, "/") if is_ours else ""
            self.paths[file] = "" if re.search(r"^\.agents/|site-packages/", path) else path
        return self.paths[file]

    def _intercept(self) -> None:
        """Notice each new process, and each function that is put behind a cache."""

        def before(owner: object, name: str, notice: Callable[..., None]) -> None:
            original = getattr(owner, name)

            @functools.wraps(original)
            def noticing(*arguments: Any, **options: Any) -> Any:
                notice(*arguments)
                return original(*arguments, **options)

            setattr(owner, name, noticing)

        for name in ("system", "posix_spawn", "posix_spawnp", "spawnv", "spawnve"):
            if hasattr(os, name):
                before(os, name, self._note_process)
        before(subprocess.Popen, "__init__", lambda _, *rest: self._note_process(*rest))
        before(multiprocessing.process.BaseProcess, "start", self._note_process)
        before(functools, "update_wrapper", self._note_wrapper)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(before=self._note_process)

    def _note_process(self, command: object = "", *_: object) -> None:
        """Libraries ask `git` or `uname` something as they load, which runs none of our code."""
        program = command[0] if isinstance(command, (list, tuple)) and command else command
        if self.is_in_test or not _HARMLESS_AT_IMPORT.match(os.path.basename(str(program))):
            self.ran.add(ALWAYS)

    def _note_wrapper(self, wrapper: object = None, wrapped: object = None, *_: object) -> None:
        if hasattr(type(wrapper), "cache_info"):
            for _depth in range(8):
                if isinstance(code := getattr(wrapped, "__code__", None), CodeType):
                    self.function(code).keeping = EVERY_LINE
                wrapped = getattr(wrapped, "__wrapped__", None) or getattr(wrapped, "func", None)

    def _take(self) -> set[str]:
        self.settle()
        ran, self.ran = self.ran, set()
        return ran

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: Any) -> Generator[None, None, None]:
        self.lasting |= self._take()
        self.is_in_test = True
        yield
        ran, self.is_in_test = self._take(), False
        is_served = self.serving.intersection(getattr(item, "fixturenames", ()))
        if is_served or getattr(multiprocessing.process, "_children", None):
            ran.add(ALWAYS)  # A process that started earlier may have worked for this test.
        self.file.write(f"{_dumps(self.named(item.nodeid))}\t{' '.join(ran)}\n")
        self.file.flush()  # A forked child would write a filled buffer once more.

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, None, None]:
        if fixturedef.scope == "function":
            yield
            return
        earlier = self._take()
        yield
        shared = self._take()
        if ALWAYS in shared:
            self.serving.add(fixturedef.argname)
        self.lasting |= shared - {ALWAYS}
        self.ran |= earlier | shared

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self) -> None:
        # Its last line shows that this file is whole.
        self.file.write(f"null\t{' '.join(self.lasting | (self._take() - {ALWAYS}))}\n")
        self.file.close()


class Monitored(Reach):
    """Python 3.12 and later. A function reports once for each test, and then costs nothing.

    One tool finds each function once. A second is armed for the project's functions alone, since
    `restart_events` would also restart every line for coverage.
    """

    def __init__(self, root: str, folder: str, named: Callable[[str], str]) -> None:
        super().__init__(root, folder, named)
        self.monitoring = monitoring = sys.monitoring  # type: ignore[attr-defined]
        self.events = monitoring.events.PY_START | monitoring.events.PY_RESUME
        self.fired: list[CodeType] = []
        self.resting: list[CodeType] = []
        """Keepers that are called so often that they are left alone until the next test."""
        self.rearmings = 0
        finder, self.tool = [n for n in (4, 3, 2) if monitoring.get_tool(n) is None][:2]
        for tool, callback in ((finder, self.found), (self.tool, self.started)):
            monitoring.use_tool_id(tool, "uv-gate")
            monitoring.register_callback(tool, monitoring.events.PY_START, callback)
        monitoring.register_callback(self.tool, monitoring.events.PY_RESUME, self.started)
        monitoring.set_events(finder, monitoring.events.PY_START)

    def found(self, code: CodeType, _offset: int) -> object:
        function = self.function(code)
        if function.name:
            self._started(function, sys._getframe(1))
            self.monitoring.set_local_events(self.tool, code, self.events)
        return self.monitoring.DISABLE

    def started(self, code: CodeType, _offset: int) -> object:
        return self._started(self.function(code), sys._getframe(1))

    def _started(self, function: Function, frame: FrameType) -> object:
        if function.keeping:
            # What has already reported in this test must report again if it runs beneath this.
            self.rearmings += 1
            self._rearm()
        self.note(function, frame if self.rearmings else None)
        if function.keeping and self.rearmings < _MOST_REARMINGS:
            return None
        if function.keeping or not function.is_examined or function.name not in self.lasting:
            (self.resting if function.keeping else self.fired).append(function.code)
        return self.monitoring.DISABLE

    def settle(self) -> None:
        self.fired += self.resting
        self.resting, self.rearmings = [], 0
        self._rearm()

    def _rearm(self) -> None:
        fired, self.fired = self.fired, []
        for code in fired:
            self.monitoring.set_local_events(self.tool, code, 0)
            self.monitoring.set_local_events(self.tool, code, self.events)


class Profiled(Reach):
    """Python 3.11, where cProfile is the cheapest way to see calls beside coverage's tracer."""

    def __init__(self, root: str, folder: str, named: Callable[[str], str]) -> None:
        import cProfile

        class Profile(cProfile.Profile):
            def __call__(self, *_: object) -> None:
                """pytest-benchmark restores what `getprofile` gave it, which Python then calls."""
                sys.setprofile(None)

        super().__init__(root, folder, named)
        self.profile = Profile(builtins=False)
        threading.setprofile(self.in_thread)
        self.profile.enable()

    def in_thread(self, frame: FrameType, event: str, _argument: object) -> None:
        if event == "call" and (function := self.function(frame.f_code)).name:
            self.note(function, frame)

    def settle(self) -> None:
        if sys.getprofile() is not self.profile:
            self.ran.add(ALWAYS)
        self.profile.disable()
        entries: dict[int, Any] = {id(entry.code): entry for entry in self.profile.getstats()}
        self.profile.clear()
        functions = {key: self.function(entry.code) for key, entry in entries.items()}
        self.ran.update(function.name for function in functions.values() if function.name)
        beneath = {key for key, function in functions.items() if function.keeping}
        pending = list(beneath)
        for key in pending:
            called = {id(call.code) for call in entries[key].calls or ()} & entries.keys()
            pending += called - beneath
            beneath |= called
        self.lasting.update({functions[key].name for key in beneath} - {""})
        self.profile.enable()
