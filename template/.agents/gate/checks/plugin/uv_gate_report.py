"""A pytest plugin that writes down what really ran, and what it covered.

It runs in the project's own environment, so it keeps to Python 3.8 and imports nothing of the
gate. It lies alone in its folder because that folder goes on PYTHONPATH.
"""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import Any

import pytest

LONGEST_MESSAGE = 600


def pytest_addoption(parser: Any) -> None:
    parser.addoption("--uv-gate-job", help="the gate's instructions, as a JSON file")
    # The gate sets this even where the cache plugin, which declares it, is switched off.
    parser.addini("cache_dir", "cache folder")


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config: Any) -> Generator[None, None, None]:
    """Start before any conftest imports the project's code."""
    options = early_config.known_args_namespace
    job_file = Path(options.uv_gate_job)
    job = json.loads(job_file.read_bytes())
    if getattr(options, "cov_source", None):
        options.cov_report = {"term": None}  # The project's own reports would litter its tree.
    measurement = None
    if job["sources"] is not None:
        measurement = Measurement(job_file.parent, job["sources"], options)
    recorder = Recorder(job_file.parent, job, measurement)
    early_config.pluginmanager.register(recorder, "uv-gate-recorder")
    yield


class Measurement:
    """Coverage by the project's own config. Where pytest-cov already measures, its data serves."""

    def __init__(self, folder: Path, sources: list[str], options: Any) -> None:
        import coverage

        self.folder, self.project = folder, Path.cwd()
        own = [] if getattr(options, "no_cov", False) else getattr(options, "cov_source", [])
        self.is_ours = not own
        self.coverage = coverage.Coverage(
            data_file=str(folder / "coverage"),
            data_suffix=True if self.is_ours else None,
            config_file=getattr(options, "cov_config", None) or True,
        )
        named = [source for source in own if isinstance(source, str)]
        for key in ("source", "source_pkgs", "source_dirs"):
            named = named or getattr(self.coverage.config, key, None) or []
        self.sources = [self.project / source for source in named or sources]
        self.is_scoped_by_project = bool(named)
        self.coverage.set_option(
            "run:disable_warnings", ["no-data-collected", "module-not-imported"]
        )
        if self.is_ours:
            if not named:
                self.coverage.set_option("run:source", [str(self.project)])
            self.coverage.start()

    def stop(self) -> None:
        if self.is_ours:
            self.coverage.stop()
            self.coverage.save()

    def lines(self) -> dict[str, tuple[list[int], list[int]]]:
        """Each source file's executed and missing lines."""
        import coverage

        os.chdir(self.project)
        if self.is_ours:
            self.coverage.combine([str(self.folder)])
        else:
            self.coverage.load()
        # coverage itself misses a module that no test imports, where `__init__.py` is missing.
        found = {
            str(file)
            for source in self.sources
            for file in (source.rglob("*.py") if source.is_dir() else [source])
            if file.is_file() and not any(p[0] == "." for p in file.relative_to(source).parts)
        }
        if self.is_scoped_by_project:
            found |= self.coverage.get_data().measured_files()
        if not found:
            return {}
        config, report = self.coverage.config, self.folder / "lines.json"
        try:
            self.coverage.json_report(
                sorted(found),
                outfile=str(report),
                omit=[*(config.run_omit or []), *(config.report_omit or [])],
                ignore_errors=True,
            )
        except coverage.CoverageException as error:
            if "No data" in str(error):
                return {}
            raise
        return {
            str(self.project / name): (file["executed_lines"], file["missing_lines"])
            for name, file in json.loads(report.read_bytes())["files"].items()
        }


class Recorder:
    def __init__(self, folder: Path, job: dict[str, Any], measurement: Measurement | None) -> None:
        self.folder, self.job, self.measurement = folder, job, measurement
        self.stopped_early = False
        self.progress_due = monotonic() + 1
        self.selected: set[str] = set()
        self.outcomes: dict[str, str] = {}
        self.failures: dict[str, tuple[int, str]] = {}
        self.session: Any = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: Any) -> None:
        config.option.xmlpath = None  # The project's own JUnit report would litter its tree.
        self.is_worker = hasattr(config, "workerinput")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self) -> bool | None:
        """The gate may be able to install a missing module, and would then start over."""
        self.stopped_early = self.job["stops_at_missing_module"] and not self.is_worker
        self.stopped_early &= any("No module named" in text for _, text in self.failures.values())
        return self.stopped_early or None

    def pytest_runtest_logfinish(self) -> None:
        if monotonic() > self.progress_due and not self.is_worker:
            self.progress_due += 1
            _write(self.folder / "progress", f"{len(self.outcomes)} of {len(self.selected)}")

    def pytest_collection_finish(self, session: Any) -> None:
        self.selected.update(item.nodeid for item in session.items)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        self.selected.update(ids)

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self.pytest_runtest_logreport(report)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:
            self.outcomes[report.nodeid] = "failed"
            self.failures.setdefault(report.nodeid, _describe(report))
        elif report.nodeid in self.failures or report.outcome == "rerun":
            return
        elif report.skipped and not hasattr(report, "context"):  # A subtest has a context.
            self.outcomes[report.nodeid] = "xfailed" if hasattr(report, "wasxfail") else "skipped"
        elif report.when == "call":
            self.outcomes[report.nodeid] = "passed"

    def pytest_sessionfinish(self, session: Any) -> None:
        self.session = session
        if self.measurement:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # The project may have made warnings errors.
                self.measurement.stop()

    def pytest_unconfigure(self, config: Any) -> None:
        if self.session is None or self.is_worker:
            return
        report: dict[str, Any] = {
            "root": str(config.rootpath),
            "outcomes": self.outcomes,
            "failures": self.failures,
            "stopped_early": self.stopped_early,
            "not_run": sorted(self.selected - self.outcomes.keys()),
        }
        if self.measurement and not self.stopped_early:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                try:
                    report["coverage"] = self.measurement.lines()
                except Exception as error:  # noqa: BLE001 - the tests' result must still get out
                    report["coverage_error"] = f"{type(error).__name__}: {error}"
        _write(self.folder / "report.json", json.dumps(report))


def _write(file: Path, text: str) -> None:
    with suppress(OSError), open(file, "w", encoding="utf-8") as stream:  # Tests fake file systems.
        stream.write(text)


def _describe(report: Any) -> tuple[int, str]:
    """The line in the test's file, and the failure with its values."""
    crash = getattr(report.longrepr, "reprcrash", None)
    _, line, _ = getattr(report, "location", None) or (None, None, None)
    line = -1 if line is None else line
    if crash is not None and report.when != "collect":
        is_in_test = Path(crash.path).as_posix().endswith(report.nodeid.split("::")[0])
        return crash.lineno if is_in_test else line + 1, crash.message[:LONGEST_MESSAGE]
    text = str(report.longrepr)[-20 * LONGEST_MESSAGE :]
    errors = [row[1:].strip() for row in text.splitlines() if row.startswith("E ")]
    return line + 1, ("\n".join(errors) or text)[-LONGEST_MESSAGE:]
