"""Coverage of a pytest run by the project's own config, child processes included."""

from __future__ import annotations

import hashlib
import json
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from . import job
from .audit import CHILD_COVERAGE
from .job import JOB

_OF_GREENLETS = {"greenlet", "gevent", "eventlet"}


class Measurement:
    """The coverage of this run. Where pytest-cov already measures, its data serves."""

    def __init__(self, options: Any) -> None:
        import coverage

        self.folder = Path(job.FOLDER)
        self.project = Path(JOB.project)
        cov_options = getattr(options, "cov_source", None) or []
        self.is_ours = not cov_options or getattr(options, "no_cov", False)
        self.coverage = coverage.Coverage(
            data_file=str(self.folder / "coverage"),
            data_suffix=True if self.is_ours else None,
            config_file=getattr(options, "cov_config", None) or True,
        )
        named = [source for source in cov_options if isinstance(source, str)]  # `--cov` gives True.
        for key in ("source", "source_pkgs", "source_dirs"):
            named = named or getattr(self.coverage.config, key, None) or []
        self.sources = [self.project / source for source in named or JOB.coverage["sources"]]
        self.is_scoped_by_project = bool(named)
        self.coverage.set_option(
            "run:disable_warnings", ["no-data-collected", "module-not-imported", "no-sysmon"]
        )
        if self.is_ours:
            self._start(named)

    def _start(self, named: list[str]) -> None:
        config = self.coverage.config
        if not (config.source or config.source_pkgs):
            self.coverage.set_option("run:source", named or [str(self.project)])
        # Only statements count, and for those alone `sys.monitoring` is nearly free.
        self.coverage.set_option("run:branch", False)
        self.coverage.set_option("run:dynamic_context", None)
        is_plain = not config.plugins and _concurrency(config) <= {"thread"}
        if sys.version_info >= (3, 12) and is_plain and not os.environ.get("COVERAGE_CORE"):
            # coverage reads the variable before version 7.9, and its config since.
            os.environ["COVERAGE_CORE"] = config.core = "sysmon"
            try:
                self.coverage.start()
            finally:
                del os.environ["COVERAGE_CORE"]
        else:
            follow_greenlets(self.coverage)
            self.coverage.start()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=lambda: save_at_any_exit(self.coverage))

    def follow_children(self) -> None:
        """Measure child Pythons, unless the project does: two tracers drive each other out."""
        already_measured = ("COVERAGE_PROCESS_START", "COVERAGE_PROCESS_CONFIG", "COV_CORE_SOURCE")
        if not any(name in os.environ for name in already_measured):
            os.environ[CHILD_COVERAGE] = str(self.folder / "child")

    def stop(self) -> None:
        if self.is_ours:
            self.coverage.stop()
            self.coverage.save()

    def lines(self) -> dict[str, list[list[int]]]:
        """Return each source file's executed lines, and its missing ones."""
        os.chdir(self.project)
        self._refuse_if_lost_in_greenlets()
        data = self._own_data()
        sources = self._source_files(data)
        self._add_childrens_data(data)
        # Reading a file's statements is slow, and most files are as they were at the last run.
        memo = Path(JOB.coverage["memo"])
        known = {}
        with suppress(OSError, ValueError):
            known = json.loads(memo.read_bytes())
        keys = {name: self._key(name, data) for name in sources}
        stale = [name for name, key in keys.items() if key not in known]
        analysed = self._analyse(stale)
        known.update({keys[name]: analysed.get(name) for name in stale})
        with suppress(OSError):
            memo.parent.mkdir(parents=True, exist_ok=True)
            memo.write_text(json.dumps({key: known[key] for key in keys.values()}))
        return {name: known[key] for name, key in keys.items() if known[key]}

    def _refuse_if_lost_in_greenlets(self) -> None:
        if self.is_ours or "sqlalchemy.ext.asyncio" not in sys.modules:
            return
        config = self.coverage.config
        if _core(config) != "sysmon" and _OF_GREENLETS.isdisjoint(_concurrency(config)):
            raise ValueError(
                "pytest-cov misses the lines after each async SQLAlchemy call, unless "
                '[tool.coverage.run] has concurrency = ["thread", "greenlet"].'
            )

    def _own_data(self) -> Any:
        """Return what was measured by the project's config: by pytest, its workers and forks."""
        import coverage

        if self.is_ours:
            # A child that read the project's config has measured branches, which do not combine.
            for file in list(self.folder.glob("coverage.*")):
                with suppress(coverage.CoverageException):
                    if _read_data(file).has_arcs():
                        file.rename(file.with_name(f"child.{file.name}"))
            self.coverage.combine([str(self.folder)])
        else:
            self.coverage.load()
        return self.coverage.get_data()

    def _source_files(self, data: Any) -> list[str]:
        found = set()
        # coverage itself misses a module that no test imports, where `__init__.py` is missing.
        for source in self.sources:
            for file in (source, *source.rglob("*.py")):
                if not any(part.startswith(".") for part in file.relative_to(source).parts):
                    found.add(str(file))
        if self.is_scoped_by_project:
            found.update(map(os.path.abspath, data.measured_files()))
        return [
            name
            for name in found
            if os.path.isfile(name) and "tests" not in Path(os.path.relpath(name)).parts
        ]

    def _add_childrens_data(self, data: Any) -> None:
        import coverage

        for file in self.folder.glob("child.*"):
            with suppress(coverage.CoverageException):  # The child was killed as it wrote.
                child = _read_data(file)
                ran = {self._named(name): child.lines(name) for name in child.measured_files()}
                if data.has_arcs():
                    data.add_arcs({name: [(n, n) for n in lines] for name, lines in ran.items()})
                else:
                    data.add_lines(ran)

    def _named(self, file: str) -> str:
        """Return the name that coverage's data has for the file."""
        return os.path.relpath(file) if self.coverage.config.relative_files else file

    def _key(self, file: str, data: Any) -> str:
        """Return a digest of all that the file's result rests on."""
        config = sorted(vars(self.coverage.config).items())
        filters = [(name, value) for name, value in config if "clude" in name or "omit" in name]
        executed = sorted(data.lines(self._named(file)) or ())
        parts = (file, Path(file).read_bytes(), executed, filters)
        return hashlib.sha256(repr(parts).encode()).hexdigest()

    def _analyse(self, names: list[str]) -> dict[str, list[list[int]]]:
        import coverage

        if not names:
            return {}  # With no names, coverage would report on all files.
        config = self.coverage.config
        report = self.folder / "lines.json"
        omit = [*(config.run_omit or []), *(config.report_omit or [])]
        try:
            self.coverage.json_report(names, outfile=str(report), omit=omit, ignore_errors=True)
        except coverage.CoverageException as error:
            if "No data" in str(error):
                return {}
            raise
        return {
            str(self.project / name): [file["executed_lines"], file["missing_lines"]]
            for name, file in json.loads(report.read_bytes())["files"].items()
        }


def _read_data(file: Path) -> Any:
    import coverage

    data = coverage.CoverageData(str(file))
    data.read()
    return data


def _concurrency(config: Any) -> set[str]:
    return set(config.concurrency or ())


def _core(config: Any) -> str:
    """Return the name of the tracer that coverage takes with this config."""
    chosen = os.environ.get("COVERAGE_CORE") or getattr(config, "core", None)
    can_monitor = sys.version_info >= (3, 14) and _concurrency(config) <= {"thread"}
    return chosen or ("sysmon" if can_monitor else "ctrace")


def follow_greenlets(measuring: Any) -> None:
    """Async SQLAlchemy switches greenlets, and a tracer that is not told loses its place there."""
    from importlib.util import find_spec

    config = measuring.config
    named = _concurrency(config)
    # Only the tracer that is written in C can follow them.
    is_able = _core(config) == "ctrace" and not config.timid and find_spec("coverage.tracer")
    if is_able and named.isdisjoint(_OF_GREENLETS) and find_spec("greenlet"):
        measuring.set_option("run:concurrency", sorted({*named, "thread", "greenlet"}))


def measure_child() -> None:
    """Start coverage in a Python that a test has started."""
    import atexit

    import coverage

    if coverage.Coverage.current():
        return
    measuring = coverage.Coverage(
        data_file=os.environ[CHILD_COVERAGE],
        data_suffix=True,
        config_file=False,
        include=[f"{JOB.project}/*"],
    )
    measuring.set_option("run:omit", ["*/site-packages/*"])
    measuring.set_option("run:disable_warnings", ["no-data-collected"])
    follow_greenlets(measuring)
    measuring.start()
    atexit.register(save_at_any_exit(measuring))


def save_at_any_exit(measuring: Any) -> Any:
    """multiprocessing ends its workers with `os._exit` or SIGTERM, and `atexit` sees neither."""
    leave = os._exit

    def save() -> None:
        with suppress(ValueError):  # A pool asks its workers to leave, and at once terminates them.
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
        with suppress(Exception):
            measuring.save()

    def save_and_leave(code: int) -> None:
        save()
        leave(code)

    def save_and_die(number: int, _frame: object) -> None:
        save()
        signal.signal(number, signal.SIG_DFL)
        os.kill(os.getpid(), number)

    os._exit = save_and_leave  # type: ignore[assignment]
    with suppress(ValueError):  # Only the main thread may set a handler.
        if signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
            signal.signal(signal.SIGTERM, save_and_die)
    return save
