"""Write down what really ran: each test's outcome, and for a failure its words and its cause."""

from __future__ import annotations

import atexit
import gc
import re
import warnings
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from . import audit, job, names
from .ending import clock
from .job import JOB
from .unreachable_services import Connections, causes_of

LONGEST_MESSAGE = 600
_REFUSED_BY_THE_SYSTEM = re.compile(r"Permission denied|Operation not permitted|os error 13\b")
_QUOTED_PATH = re.compile(r"""["'](/[^"'\n]+)["']""")


class Reporter:
    """Under xdist the workers add to each report, and only their controller writes notes."""

    def __init__(self, connections: Connections, options: Any) -> None:
        self.connections = connections
        self.has_own_coverage = bool(getattr(options, "cov_source", None))
        self.is_worker = False
        self.has_finished = False
        self.lacks_a_module = False
        self.failed: set[str] = set()
        self.collected: list[Any] = []
        self.measurement = None
        if JOB.coverage:
            from .measuring import Measurement

            self.measurement = Measurement(options)

    def pytest_configure(self, config: Any) -> None:
        self.is_worker = hasattr(config, "workerinput")

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> None:
        """By now xdist has started its own children."""
        if self.measurement:
            self.measurement.follow_children()

    def pytest_collectstart(self, collector: Any) -> None:
        is_file = collector.nodeid.endswith(".py")
        job.set_test(names.of_test(collector.nodeid) if is_file else "")

    def pytest_collectreport(self, report: Any) -> None:
        self.lacks_a_module |= report.failed and "No module named" in str(report.longrepr)
        if not report.passed:
            self.pytest_runtest_logreport(report)

    def pytest_itemcollected(self, item: Any) -> None:
        self.collected.append(item)

    def pytest_collection_finish(self, session: Any) -> None:
        self.pytest_xdist_node_collection_finished([item.nodeid for item in session.items])
        if not JOB.is_partial:  # Under xdist only the workers collect.
            selected = set(map(id, session.items))
            left = [item.nodeid for item in self.collected if id(item) not in selected]
            job.note("deselected", tests=list(map(names.of_test, left)))

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        self._note("selected", tests=list(map(names.of_test, ids)))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self) -> bool | None:
        """`adopt` may be able to install a missing module, and would then start over."""
        if not JOB.stops_at_missing_module or not self.lacks_a_module or self.is_worker:
            return None
        self.measurement = None
        self._note("stopped early")
        return True

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        job.set_test(names.of_test(nodeid))
        self.connections.forget_the_last()
        self._note("started", test=names.of_test(nodeid), at=clock.now())

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, call: Any) -> Generator[None, Any, None]:
        self._add_the_cause((yield).get_result(), call)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self) -> Generator[None, Any, None]:
        report = (yield).get_result()
        self._add_the_cause(report, getattr(report, "call", None))

    def pytest_runtest_logreport(self, report: Any) -> None:
        test = names.of_test(report.nodeid)
        if test in self.failed or report.outcome == "rerun":
            return
        if report.failed:
            self.failed.add(test)
            self._note("outcome", test=test, outcome="failed", failure=_describe(report))
        elif report.skipped and not hasattr(report, "context"):  # A subtest has a context.
            outcome = "xfailed" if hasattr(report, "wasxfail") else "skipped"
            self._note("outcome", test=test, outcome=outcome)
        elif report.when == "call":
            self._note("outcome", test=test, outcome="passed")

    def pytest_internalerror(self, excinfo: Any) -> None:
        self.note_abort(excinfo.value)

    def pytest_keyboard_interrupt(self, excinfo: Any) -> None:
        """pytest calls this for `pytest.exit` too."""
        self.note_abort(excinfo.value)

    def note_abort(self, error: BaseException) -> None:
        if unanswered := self.connections.unreachable_service(error):
            job.note("aborted", service=unanswered["service"])

    def pytest_sessionfinish(self) -> None:
        job.set_test("")
        self.has_finished = True
        if self.measurement:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # The project may have made warnings errors.
                self.measurement.stop()

    def pytest_unconfigure(self) -> None:
        audit.reads.save()
        if self.has_finished and not self.is_worker:
            job.note("finished", has_own_coverage=self.has_own_coverage, **self._coverage())
        # Collecting garbage at exit can take longer than a few tests did.
        if JOB.is_partial:
            gc.freeze()
        atexit.register(gc.freeze)

    def _coverage(self) -> dict[str, Any]:
        if not self.measurement:
            return {}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                measured = self.measurement.lines()
            except Exception as error:  # noqa: BLE001 - the tests' result must still get out
                return {"coverage_error": f"{type(error).__name__}: {error}"}
        return {"coverage": {names.of_file(file): lines for file, lines in measured.items()}}

    def _add_the_cause(self, report: Any, call: Any) -> None:
        """xdist carries a report's attributes from the worker to the controller."""
        if report.failed and call and call.excinfo:
            report.uv_gate_cause = self.connections.unreachable_service(call.excinfo.value)
            if not isinstance(call.excinfo.value, AssertionError) and call.excinfo.traceback:
                report.uv_gate_cause["raised_in"] = str(call.excinfo.traceback[-1].path)
            if JOB.fence and JOB.fence["writable"]:
                _note_a_refusal_by_the_system(call.excinfo.value, report)

    def _note(self, kind: str, **fields: object) -> None:
        if not self.is_worker and not job.current_bug():
            job.note(kind, **fields)


def _note_a_refusal_by_the_system(error: BaseException, report: Any) -> None:
    """The system reports none, and a library that is written in C passes on only its words."""
    texts = [f"{cause!r} {getattr(cause, 'stderr', '')}" for cause in causes_of(error)]
    text = "\n".join([_describe(report)["message"], *texts, report.capstderr])
    if _REFUSED_BY_THE_SYSTEM.search(text):
        named = _QUOTED_PATH.search(text)
        audit.note_reach(named[1] if named else "something outside its copy", is_stopped=True)


def _describe(report: Any) -> dict[str, Any]:
    line, message = _line_and_message(report)
    described = {"line": line, "message": message, "is_shared": report.when == "setup"}
    return {**described, **getattr(report, "uv_gate_cause", {})}


def _line_and_message(report: Any) -> tuple[int, str]:
    """Return the line in the test's file, and the failure with its values."""
    _, index, _ = getattr(report, "location", None) or (None, None, None)
    first_line = 0 if index is None else index + 1
    crash: Any = getattr(report.longrepr, "reprcrash", None)
    if getattr(crash, "message", "") and report.when != "collect":
        is_in_test = Path(crash.path).as_posix().endswith(report.nodeid.partition("::")[0])
        return crash.lineno if is_in_test else first_line, crash.message[:LONGEST_MESSAGE]
    for place, rows in getattr(report.longrepr, "reprlocation_lines", ()):
        # A doctest's report starts with the page around the example, and ends with a traceback.
        text = "\n".join(rows).partition("\nTraceback (most")[0]
        _, prompt, example_and_result = text.rpartition(">>>")
        return place.lineno or 0, (prompt + example_and_result)[:LONGEST_MESSAGE]
    text = str(report.longrepr)[-20 * LONGEST_MESSAGE :]
    errors = [row[1:].strip() for row in text.splitlines() if row.startswith("E ")]
    return first_line, ("\n".join(errors) or text)[-LONGEST_MESSAGE:]
