"""A pytest plugin that collects once, surveys the tests with no bug on, and then tries each bug.

All that it finds goes into the notes at once, since the gate ends it when the time is up.
"""

from __future__ import annotations

import functools
import json
import os
import re
import sys
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest
import uv_gate_apart as apart  # type: ignore[import-not-found]
import uv_gate_fence as fence  # type: ignore[import-not-found]
import uv_gate_probes as probes  # type: ignore[import-not-found]

JOB = json.loads(Path(fence.job_folder(), "job.json").read_bytes())
_FILES = {Path(JOB["copy"], test.partition("::")[0]) for test in JOB["tests"]}
_WANTED = _FILES | {folder for file in _FILES for folder in file.parents}


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config: Any) -> Generator[None, None, None]:
    early_config.known_args_namespace.no_cov = True
    yield


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config: Any) -> Generator[None, None, None]:
    vars(config.option).update(numprocesses=0, dist="no", tx=[], no_cov=True, reruns=0)
    config.pluginmanager.register(Trials())
    yield


def pytest_ignore_collect(collection_path: Path) -> bool | None:
    return None if collection_path in _WANTED or collection_path.name == "__init__.py" else True


class Trials:
    def __init__(self) -> None:
        self.bug, self.test = probes.NO_BUG, ""
        self.reports: list[Any] = []

    def pytest_runtest_logreport(self, report: Any) -> None:
        self.reports.append(report)

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            probes.note("unloaded", str(report.longrepr)[-600:])

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, None, None]:
        """What a shared fixture computes serves the later tests too."""
        if fixturedef.scope != "function":
            probes.begin(self.bug, probes.ANY_TEST)
        yield
        probes.begin(self.bug, self.test)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> None:
        rank = JOB["tests"]
        self.items = [item for item in session.items if _function(item) in rank]
        self.items.sort(key=lambda item: rank[_function(item)])
        self.session = session
        apart.run(self.survey, lambda: None, 0, JOB["seconds"])
        notes = _notes()
        self.seconds = {n[1]: n[4] for n in notes if n[0] == "tested" and n[3] == "passed"}
        self.reaching: dict[int, set[str]] = {}
        for _, _, test, probe in (note for note in notes if note[0] == "reached"):
            self.reaching.setdefault(probe, set()).add(test)
        self.try_bugs()
        probes.note("finished")
        os._exit(0)  # The reports that plugins write at the end would only take time.

    def survey(self) -> None:
        for item, following in zip(self.items, [*self.items[1:], None]):  # noqa: B905 - Python 3.8
            outcome = self.run(item, following)
            said = "".join(str(_crash(report))[-600:] for report in self.reports if report.failed)
            seconds = sum(report.duration for report in self.reports)
            probes.note("tested", item.nodeid, _function(item), outcome, seconds, said)
            if outcome == "failed" and JOB["is_on_earlier_source"] and "fence" not in said:
                self.tear_down()
                return
        if not _has_loaded_another_copy():
            probes.note("surveyed")

    def try_bugs(self) -> None:
        told = set()
        for bug, function, is_lasting in JOB["bugs"]:
            if function in told or not (items := self.tests_of(bug, is_lasting)):
                continue
            usual = sum(self.seconds[item.nodeid] for item in items)
            probes.note("planted", bug)
            ending = functools.partial(probes.note, "tried", bug)
            limits = 0.3 + 5 * usual, JOB["patience"] + 5 * usual
            apart.run(functools.partial(self.try_bug, bug, items), ending, *limits)
            if JOB["one_to_a_function"] and ["missed", bug] in _notes():
                told.add(function)

    def tests_of(self, bug: int, is_lasting: bool) -> list[Any]:
        """Those that reach it, and then any that could get its result from an earlier test."""
        passing = [item for item in self.items if item.nodeid in self.seconds]
        reaching = self.reaching.get(bug, set())
        own = [item for item in passing if _function(item) in reaching]
        if probes.ANY_TEST in reaching or (own and is_lasting):
            return own + [item for item in passing if _function(item) not in reaching]
        return own

    def try_bug(self, bug: int, items: list[Any]) -> None:
        self.bug = bug
        for item, following in zip(items, [*items[1:], None]):  # noqa: B905 - Python 3.8
            if self.run(item, following) != "passed":
                self.tear_down()
                return
        probes.note("harmless" if ["excused", bug] in _notes() else "missed", bug)

    def run(self, item: Any, following: Any) -> str:
        self.test, self.reports = _function(item), []
        probes.begin(self.bug, self.test)
        item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
        vars(item).pop("_instance", None)  # Without fork, the item runs again.
        outcomes = {report.outcome for report in self.reports if not hasattr(report, "context")}
        if any(report.failed for report in self.reports):
            return "failed"
        return "passed" if outcomes == {"passed"} else "skipped"

    def tear_down(self) -> None:
        """The fixtures that were kept for the next test."""
        try:
            self.session._setupstate.teardown_exact(None)
        except BaseException:  # noqa: BLE001 - a test has already failed
            return


def _function(item: Any) -> str:
    """As the gate names it: from the checkout's root, and without its parameters."""
    file, _, name = item.nodeid.partition("::")
    return "::".join([_path(str(item.config.rootpath), file), re.split(r"[\[@]", name)[0]])


@functools.lru_cache(maxsize=None)  # noqa: UP033 - Python 3.8
def _path(root: str, file: str) -> str:
    return os.path.relpath(os.path.join(root, file), JOB["copy"]).replace(os.sep, "/")


def _crash(report: Any) -> object:
    return getattr(getattr(report.longrepr, "reprcrash", None), "message", report.longrepr)


def _notes() -> list[list[Any]]:
    """A process that a test has left running may be in the middle of a line."""
    lines = Path(probes.NOTES).read_bytes().split(b"\n") if os.path.exists(probes.NOTES) else []
    return [json.loads(line) for line in lines[:-1]]


def _has_loaded_another_copy() -> bool:
    """Then the tests run the code, and no probe shows it."""
    for name in JOB["modules"]:
        file = getattr(sys.modules.get(name), "__file__", None)
        is_own = name not in getattr(sys, "stdlib_module_names", ())
        if file and is_own and not os.path.realpath(file).startswith(JOB["copy"]):
            return True
    return False
