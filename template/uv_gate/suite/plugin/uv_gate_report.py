"""A pytest plugin that runs the tests which the gate names, and writes down what really ran.

This folder runs in the project's own environment, so it keeps to Python 3.8 and imports nothing of
the gate. It holds nothing else because it goes on PYTHONPATH.
"""

from __future__ import annotations

import atexit
import gc
import json
import os
import re
import sys
import threading
import warnings
from collections.abc import Generator
from contextlib import suppress
from json import dumps as _dumps  # Bound now, since a test may replace it.
from pathlib import Path
from typing import Any

import pytest
from uv_gate_reads import JOB, Reads  # type: ignore[import-not-found]

READS = Reads()  # Now, since another plugin may load settings before any hook of ours runs.
LONGEST_MESSAGE = 600
SECONDS_FOR_THREADS = 2


def pytest_addoption(parser: Any) -> None:
    parser.addoption("--uv-gate-job", help="the gate's instructions, as a JSON file")
    # The gate sets this even where the cache plugin, which declares it, is switched off.
    parser.addini("cache_dir", "cache folder")


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config: Any) -> Generator[None, None, None]:
    """Start before any conftest imports the project's code."""
    options, plugins = early_config.known_args_namespace, early_config.pluginmanager
    job_file = Path(options.uv_gate_job)
    job = json.loads(job_file.read_bytes())
    if getattr(options, "cov_source", None):
        options.cov_report = {"term": None}  # The project's own reports would litter its tree.
        # A part of the suite would never reach its `--cov-fail-under`.
        options.no_cov = options.no_cov or job["files"] is not None
    names = Names(job["root"], str(early_config.rootpath))
    recorder = Recorder(job_file.parent, job, names)
    if job["sources"] is not None:
        from uv_gate_coverage import Measurement  # type: ignore[import-not-found]

        recorder.measurement = Measurement(job_file.parent, job, options)
    plugins.register(recorder, "uv-gate-recorder")
    if job["files"] is not None:
        plugins.register(Selection(job, names), "uv-gate-selection")
    if job["reach"] and sys.version_info >= (3, 11):
        from uv_gate_reach import Monitored, Profiled  # type: ignore[import-not-found]

        watcher = Monitored if hasattr(sys, "monitoring") else Profiled
        plugins.register(watcher(job["root"], job["reach"], names.of_test, READS), "uv-gate-reach")
    yield


class Names:
    """The gate names files and tests from the checkout's root, and pytest from its own."""

    def __init__(self, root: str, pytests_root: str) -> None:
        self.root, self.pytests_root = root, pytests_root
        self.known: dict[str, str] = {}

    def of_file(self, file: str) -> str:
        if file not in self.known:
            path = os.path.join(self.pytests_root, file)
            with suppress(ValueError):  # On Windows it may lie on another drive.
                path = os.path.relpath(path, self.root)
            self.known[file] = path.replace(os.sep, "/")
        return self.known[file]

    def of_test(self, test: str) -> str:
        file, separator, name = test.partition("::")
        return self.of_file(file) + separator + name


class Selection:
    """Collect only some files and folders. Run the tests in `only`, or all but `leave_out`."""

    def __init__(self, job: dict[str, Any], names: Names) -> None:
        self.names, self.files = names, set(job["files"])
        self.only, self.leave_out = set(job["only"]), set(job["leave_out"])
        self.folders = {folder.as_posix() for file in self.files for folder in Path(file).parents}

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        name = self.names.of_file(str(collection_path))
        leads_there = name in self.folders or name.endswith("__init__.py")
        return None if leads_there or _is_in(name, self.files) else True

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        def is_wanted(test: str) -> bool:
            file, _, name = test.partition("::")
            function = "::".join([file, re.split(r"[\[@]", name)[0]])  # Without its parameters.
            is_named = not self.only or {test, function} & self.only or _is_in(file, self.only)
            return bool(is_named) and _is_in(file, self.files) and test not in self.leave_out

        named = [(item, self.names.of_test(item.nodeid)) for item in items]
        items[:] = [item for item, test in named if is_wanted(test)]
        self.passed_over = [test for _, test in named if test in self.leave_out]


def _is_in(path: str, places: set[str]) -> bool:
    """The empty path is the root's."""
    return path in places or (bool(path) and _is_in(path.rpartition("/")[0], places))


class Recorder:
    def __init__(self, folder: Path, job: dict[str, Any], names: Names) -> None:
        self.folder, self.job, self.names = folder, job, names
        self.measurement: Any = None
        self.stopped_early = False
        self.progress = (folder / "progress").open("ab", buffering=0)
        self.selected: set[str] = set()
        self.outcomes: dict[str, str] = {}
        self.failures: dict[str, tuple[int, str]] = {}
        self.session: Any = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: Any) -> None:
        config.option.xmlpath = None  # The project's own JUnit report would litter its tree.
        if self.job["files"] is not None:
            config.option.no_cov = True
        self.is_worker = hasattr(config, "workerinput")

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> None:
        """By now xdist has started its own children."""
        os.environ[JOB] = f"{self.folder}\n{self.job['root']}"
        if self.measurement:
            self.measurement.follow_children()

    def pytest_collection_finish(self, session: Any) -> None:
        self.selected.update(item.nodeid for item in session.items)
        selection = session.config.pluginmanager.get_plugin("uv-gate-selection")
        # Under xdist only the workers collect, and each of them the same.
        _write(self.folder / "passed-over.json", json.dumps(getattr(selection, "passed_over", [])))

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        self.selected.update(ids)

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self.pytest_runtest_logreport(report)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self) -> bool | None:
        """The gate may be able to install a missing module, and would then start over."""
        self.stopped_early = self.job["stops_at_missing_module"] and not self.is_worker
        self.stopped_early &= any("No module named" in text for _, text in self.failures.values())
        return self.stopped_early or None

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:
            self.outcomes[report.nodeid] = "failed"
            self.failures.setdefault(report.nodeid, _describe(report))
            self._note_progress(report.nodeid)
        elif report.nodeid in self.failures or report.outcome == "rerun":
            return
        elif report.skipped and not hasattr(report, "context"):  # A subtest has a context.
            self.outcomes[report.nodeid] = "xfailed" if hasattr(report, "wasxfail") else "skipped"
        elif report.when == "call":
            self.outcomes[report.nodeid] = "passed"

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._note_progress(nodeid)
        self._tell_the_fence(nodeid)

    def pytest_collectstart(self, collector: Any) -> None:
        self._tell_the_fence(collector.nodeid if collector.nodeid.endswith(".py") else "")

    def _tell_the_fence(self, test: str) -> None:
        if fence := sys.modules.get("uv_gate_fence"):
            fence.now_running(test and self.names.of_test(test))

    def _note_progress(self, test: str) -> None:
        """A run that is ended for its time writes no report."""
        if not self.is_worker:
            done = f"{len(self.outcomes)} of {len(self.selected)}"
            entry = [self.names.of_test(test), done, self.failures.get(test)]
            with suppress(OSError):
                self.progress.write(_dumps(entry).encode() + b"\n")

    def pytest_sessionfinish(self, session: Any) -> None:
        self._tell_the_fence("")
        self.session = session
        if self.measurement:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # The project may have made warnings errors.
                self.measurement.stop()

    def pytest_unconfigure(self) -> None:
        self.progress.close()
        if self.session is None:
            return
        READS.save(self.folder, self.job["root"])  # Before coverage reads every source file.
        if not self.is_worker:
            _write(self.folder / "report.json", json.dumps(self._report()))
        # Collecting garbage at exit can take longer than a few tests did.
        if self.job["files"] is not None:
            gc.freeze()
        atexit.register(gc.freeze)
        # Python would wait for ever for a thread that a failed test has left running.
        if sum(not thread.daemon for thread in threading.enumerate()) > 1:
            timer = threading.Timer(SECONDS_FOR_THREADS, os._exit, [int(self.session.exitstatus)])
            timer.daemon = True
            timer.start()

    def _report(self) -> dict[str, Any]:
        named = self.names.of_test
        report: dict[str, Any] = {
            "outcomes": {named(test): outcome for test, outcome in self.outcomes.items()},
            "failures": {named(test): failure for test, failure in self.failures.items()},
            "not_run": sorted(map(named, self.selected - self.outcomes.keys())),
            "stopped_early": self.stopped_early,
            "has_own_coverage": bool(getattr(self.session.config.option, "cov_source", None)),
        }
        if self.measurement and not self.stopped_early:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                try:
                    measured = self.measurement.lines()
                    report["coverage"] = {self.names.of_file(f): v for f, v in measured.items()}
                except Exception as error:  # noqa: BLE001 - the tests' result must still get out
                    report["coverage_error"] = f"{type(error).__name__}: {error}"
        return report


def _write(file: Path, text: str) -> None:
    with suppress(OSError), open(file, "w", encoding="utf-8") as stream:  # Tests fake file systems.
        stream.write(text)


def _describe(report: Any) -> tuple[int, str]:
    """The line in the test's file, and the failure with its values."""
    crash: Any = getattr(report.longrepr, "reprcrash", None)
    _, line, _ = getattr(report, "location", None) or (None, None, None)
    line = -1 if line is None else line
    if getattr(crash, "message", "") and report.when != "collect":
        is_in_test = Path(crash.path).as_posix().endswith(report.nodeid.split("::")[0])
        return crash.lineno if is_in_test else line + 1, crash.message[:LONGEST_MESSAGE]
    for place, rows in getattr(report.longrepr, "reprlocation_lines", ()):
        # A doctest's report starts with the page around the example, and ends with a traceback.
        example = [row[4:].strip() for row in rows if re.match(r"[\d?]{3} +>>>", row)][-1:]
        said = "\n".join(row for row in rows if not re.match(r"[\d?]{3}|EXAMPLE LOC", row))
        text = "\n".join([*example, said.partition("\nTraceback (most")[0]])
        return place.lineno or 0, text[:LONGEST_MESSAGE]
    text = str(report.longrepr)[-20 * LONGEST_MESSAGE :]
    errors = [row[1:].strip() for row in text.splitlines() if row.startswith("E ")]
    return line + 1, ("\n".join(errors) or text)[-LONGEST_MESSAGE:]
