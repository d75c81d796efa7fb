"""Write down what each test runs and opens, as `suite/reach.py` reads it. It needs Python 3.11."""

from __future__ import annotations

import functools
import json
import multiprocessing.process
import os
import re
import sys
import threading
from collections.abc import Callable, Generator
from types import CodeType, FrameType
from typing import Any

import pytest

ALWAYS, OUTSIDE = "always", ""
# Libraries ask the system something as they load, which runs none of the project's code.
_HARMLESS = re.compile(r"(?i)(\S*[/\\])?(git|uname|ldconfig|file|gcc|ld|lscpu)\b|(.*\W)?ver\W*$")
_NOT_THE_PROJECTS = re.compile(r"^\.(agents|git)/|site-packages/|\.pyc$|__pycache__")
_LOADS_CODE = re.compile(r"<frozen (importlib|zipimport)|linecache|[/\\](_pytest|coverage)[/\\]")
_KEEPS_FILES = re.compile(r"[/\\](jinja2|django|mako|babel)[/\\]|gettext\.py")
_real_path, _read = os.path.realpath, os.read  # Bound now, since a test may replace them.
_Wrapper = Generator[None, None, None]


class Reach:
    """What both ways of watching share, and the plugin that parts one test from the next."""

    def __init__(self, root: str, folder: str, named: Callable[[str], str], reads: Any) -> None:
        self.root, self.folder, self.named = _real_path(root) + os.sep, folder, named
        self.entries: dict[str, int] = {}
        self.tests: dict[str, int] = {}
        self.shared, self.loaders = {OUTSIDE: 0}, dict[str, str]()
        self.ran, self.in_this_test, self.is_in_test = 0, 0, False
        self.collecting = ""
        self.new_modules: list[str] = []
        # By identity: code objects are slow to hash, and equal ones can lie in two files.
        self.bits: dict[int, int] = {}
        self.codes: list[CodeType] = []
        self.paths: dict[str, str] = {}
        reads.on_read, reads.on_process = self.on_read, self.on_process
        self.unheard = 0
        """Processes that were started, and have not told what they run."""
        self.children = os.open(log := f"{folder}/{os.getpid()}.log", os.O_RDONLY | os.O_CREAT)
        os.environ["UV_GATE_CHILDREN"] = log
        start = multiprocessing.process.BaseProcess.start

        @functools.wraps(start)
        def starting(process: Any) -> None:
            self.ran |= self.bit(ALWAYS)  # No audit event tells of its "spawn".
            start(process)

        multiprocessing.process.BaseProcess.start = starting  # type: ignore[method-assign,assignment]

    def settle(self) -> None:
        """Bring `ran` up to date, and see to it that each function is noticed again."""
        raise NotImplementedError

    def bit(self, entry: str) -> int:
        return 1 << self.entries.setdefault(entry, len(self.entries))

    def bit_of(self, code: CodeType) -> int:
        """0 for code that is not the project's."""
        if (bit := self.bits.get(id(code))) is None:
            entry = self._entry(code)
            bit = self.bits[id(code)] = self.bit(entry) if entry else 0
            self.codes.append(code)  # Or another could get its id.
            if entry.endswith("<module>"):
                self.new_modules.append(entry.partition("::")[0])
        return bit

    def on_process(self, command: str) -> None:
        if not _HARMLESS.match(command) or (self.is_in_test and "git" in command):
            self.unheard += 1

    def _hear_children(self, *, may_serve_others: bool) -> None:
        if may_serve_others and self.unheard:
            self.ran |= self.bit(ALWAYS)
        said = b"".join(iter(lambda: _read(self.children, 1 << 20), b""))
        for line in os.fsdecode(said).splitlines():
            file, _, name = line.partition("\t")
            self.unheard += (line == "-") - (line == "+")
            if len(line) > 1 and (path := self._path(file)):
                self.ran |= self.bit(f"{path}::{name.partition('.<locals>')[0]}" if name else path)
        if self.unheard > 0:
            self.ran |= self.bit(ALWAYS)
        self.unheard = 0

    def on_read(self, file: str) -> None:
        path = "./" if file == self.root else self._path(file)
        if not path:
            return
        path += "/" * (file.endswith(os.sep) and path != "./")
        frame: FrameType | None = sys._getframe(3)
        is_kept = False
        while frame and not self._entry(frame.f_code):
            if _LOADS_CODE.search(frame.f_code.co_filename):
                if path.endswith((".py", "/")) or not self.is_in_test:
                    return
                break
            is_kept |= bool(_KEEPS_FILES.search(frame.f_code.co_filename))
            frame = frame.f_back
        reader = self._entry(frame.f_code) if frame else ""
        self.ran |= self.bit(path) | self.bit(f"{path}|{reader}")
        if is_kept or reader.endswith("<module>"):
            self.shared[OUTSIDE] |= self.bit(path)

    def _entry(self, code: CodeType) -> str:
        """A nested function counts as the one around it."""
        path = self._path(code.co_filename)
        return path and f"{path}::{code.co_qualname.partition('.<locals>')[0]}"

    def _path(self, file: str) -> str:
        if file not in self.paths:
            real = os.path.normpath(file if file.startswith(self.root) else _real_path(file))
            is_ours = real.startswith(self.root) and file[:1] != "<"
            path = real[len(self.root) :].replace(os.sep, "/") if is_ours else ""
            self.paths[file] = (
                "" if _NOT_THE_PROJECTS.search(path + "/" * os.path.isdir(real)) else path
            )
        return self.paths[file]

    def _take(self, *, is_shared: bool = False) -> int:
        self.settle()
        self._hear_children(may_serve_others=is_shared or not self.is_in_test)
        ran, self.ran = self.ran, 0
        if self.is_in_test:
            self.in_this_test |= ran
        else:
            self.shared[OUTSIDE] |= ran
            self.loaders.update(dict.fromkeys(self.new_modules, self.collecting))
        self.new_modules.clear()
        return ran

    def pytest_collectstart(self, collector: Any) -> None:
        if "::" not in collector.nodeid:
            self._take()
            self.collecting = (
                self.named(collector.nodeid).removeprefix(".") if collector.nodeid else ""
            )

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: Any) -> _Wrapper:
        self._take()
        self.is_in_test, self.in_this_test = True, 0
        request = getattr(item, "_request", None)
        yield
        self._take()
        self.is_in_test = False
        for fixture in getattr(request, "_fixture_defs", {}).values():
            if getattr(fixture, "scope", "function") != "function":
                self.in_this_test |= self.bit(_key(fixture))
        if getattr(multiprocessing.process, "_children", None):
            self.in_this_test |= self.bit(ALWAYS)  # It may have worked for this test.
        self.tests[self.named(item.nodeid)] = self.in_this_test

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> _Wrapper:
        if is_shared := fixturedef.scope != "function":
            self._take()
        yield
        if is_shared:
            self.pytest_fixture_post_finalizer(fixturedef)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_teardown(self, item: Any) -> _Wrapper:
        if has_shared := len(self.shared) > 1:
            self._take()
        yield from self._during(has_shared or getattr(item, "fixturenames", True))

    def _during(self, is_wanted: object) -> _Wrapper:
        yield

    def pytest_fixture_post_finalizer(self, fixturedef: Any) -> None:
        if fixturedef.scope != "function":
            self.shared[_key(fixturedef)] = self.shared.get(_key(fixturedef), 0) | self._take(
                is_shared=True
            )

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: Any) -> None:
        self.settle()
        self.shared[OUTSIDE] |= self.ran & ~self.bit(ALWAYS)
        if session.config.pluginmanager.hasplugin("dsession"):
            self.shared[OUTSIDE] &= ~self.bit(ALWAYS)  # Those are the workers of pytest-xdist.
        sets = {"tests": self.tests, "shared": self.shared}
        found = {kind: {k: f"{bits:x}" for k, bits in of.items()} for kind, of in sets.items()}
        text = json.dumps({**found, "entries": list(self.entries), "loaders": self.loaders})
        with open(os.path.join(self.folder, f"{os.getpid()}.json"), "w") as stream:
            stream.write(text)


def _key(fixture: Any) -> str:
    return f"fixture:{fixture.argname} {getattr(fixture, 'baseid', '').replace('::', ' ')}"


class Monitored(Reach):
    """Python 3.12 and later. A function reports once for each test, and then costs nothing.

    One tool finds each function once. A second is armed for the project's functions alone, since
    `restart_events` would also restart every line for coverage.
    """

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.monitoring = monitoring = sys.monitoring  # type: ignore[attr-defined]
        self.events = monitoring.events.PY_START | monitoring.events.PY_RESUME
        self.fired: list[CodeType] = []
        # Debuggers, coverage, cProfile and Hypothesis have 0 to 3.
        finder, self.tool = 4, 5
        if monitoring.get_tool(finder) or monitoring.get_tool(self.tool):
            self.ran |= self.bit(ALWAYS)
            return
        for tool, callback in ((finder, self.found), (self.tool, self.started)):
            monitoring.use_tool_id(tool, "uv-gate")
            monitoring.register_callback(tool, monitoring.events.PY_START, callback)
        monitoring.register_callback(self.tool, monitoring.events.PY_RESUME, self.started)
        monitoring.set_events(finder, monitoring.events.PY_START)

    def found(self, code: CodeType, _offset: int) -> object:
        if self._path(code.co_filename):
            self.started(code, 0)
            self.monitoring.set_local_events(self.tool, code, self.events)
        return self.monitoring.DISABLE

    def started(self, code: CodeType, _offset: int) -> object:
        self.ran |= self.bit_of(code)
        self.fired.append(code)
        return self.monitoring.DISABLE

    def settle(self) -> None:
        fired, self.fired = self.fired, []
        for code in fired:
            self.monitoring.set_local_events(self.tool, code, 0)
            self.monitoring.set_local_events(self.tool, code, self.events)


class Profiled(Reach):
    """Python 3.11, where cProfile is the cheapest way to see calls beside coverage's tracer.

    Between tests it rests: pytest's own work there can be more than that of a small test.
    """

    def __init__(self, *arguments: Any) -> None:
        import cProfile

        class Profile(cProfile.Profile):
            def __call__(self, *_: object) -> None:
                """pytest-benchmark restores what `getprofile` gave it, which Python then calls."""
                sys.setprofile(None)

        super().__init__(*arguments)
        self.profile = Profile(subcalls=False, builtins=False)
        self.is_on = self.has_own_hooks = False
        threading.setprofile(self.in_thread)
        self.switch(True)

    def in_thread(self, frame: FrameType, event: str, _argument: object) -> None:
        if event == "call":
            self.ran |= self.bit_of(frame.f_code)

    def switch(self, is_on: bool) -> None:
        if self.is_on and sys.getprofile() is not self.profile:
            self.ran |= self.bit(ALWAYS)
        self.is_on = is_on
        self.profile.enable() if is_on else self.profile.disable()

    def settle(self) -> None:
        was_on, known = self.is_on, self.bits
        self.switch(False)
        for entry in self.profile.getstats():
            if known.get(id(code := entry.code)) != 0:
                self.ran |= self.bit_of(code)  # type: ignore[arg-type]
        self.profile.clear()
        self.switch(was_on)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtestloop(self, session: Any) -> _Wrapper:
        hooks = (hook for name, hook in vars(session.config.hook).items() if "_runtest" in name)
        own = (
            getattr(each.function, "__code__", None) for h in hooks for each in h.get_hookimpls()
        )
        self.has_own_hooks = any(self._entry(code) for code in own if code)
        self.switch(self.has_own_hooks)
        yield
        self.switch(True)

    def _during(self, is_wanted: object) -> _Wrapper:
        self.switch(bool(is_wanted) or self.has_own_hooks)
        yield
        self.switch(self.has_own_hooks)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_setup(self, item: Any) -> _Wrapper:
        yield from self._during(getattr(item, "fixturenames", True))

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self) -> _Wrapper:
        yield from self._during(True)
