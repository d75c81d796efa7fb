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
    """Where pytest-cov already measures, its data serves."""

    def __init__(self, options: Any) -> None:
        import coverage

        self.folder, self.project = Path(job.FOLDER), Path(JOB.project)
        own = getattr(options, "cov_source", None) or []
        self.is_ours = not own or getattr(options, "no_cov", False)
        self.coverage = coverage.Coverage(
            data_file=str(self.folder / "coverage"),
            data_suffix=True if self.is_ours else None,
            config_file=getattr(options, "cov_config", None) or True,
        )
        named = [source for source in own if isinstance(source, str)]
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
        if not named or not (self.coverage.config.source or self.coverage.config.source_pkgs):
            self.coverage.set_option("run:source", named or [str(self.project)])
        # Only statements count, and for those alone `sys.monitoring` is nearly free.
        self.coverage.set_option("run:branch", False)
        self.coverage.set_option("run:dynamic_context", None)
        config = self.coverage.config
        is_plain = not config.plugins and set(config.concurrency or ()) <= {"thread"}
        asked = os.environ.get("COVERAGE_CORE")
        if sys.version_info >= (3, 12) and is_plain and not asked:
            # coverage reads the variable before version 7.9, and its config since.
            os.environ["COVERAGE_CORE"] = config.core = "sysmon"
        else:
            follow_greenlets(self.coverage)
        try:
            self.coverage.start()
        finally:
            if not asked:
                os.environ.pop("COVERAGE_CORE", None)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=lambda: save_at_any_exit(self.coverage))

    def follow_children(self) -> None:
        """Unless the project's own config does: two tracers would drive each other out."""
        theirs = ("COVERAGE_PROCESS_START", "COVERAGE_PROCESS_CONFIG", "COV_CORE_SOURCE")
        if not any(name in os.environ for name in theirs):
            os.environ[CHILD_COVERAGE] = str(self.folder / "child")

    def stop(self) -> None:
        if self.is_ours:
            self.coverage.stop()
            self.coverage.save()

    def lines(self) -> dict[str, tuple[list[int], list[int]]]:
        """Each source file's executed and missing lines."""
        os.chdir(self.project)
        self._refuse_if_lost_in_greenlets()
        data = self._gathered()
        # coverage itself misses a module that no test imports, where `__init__.py` is missing.
        found = {
            str(file)
            for source in self.sources
            for file in (source.rglob("*.py") if source.is_dir() else [source])
            if file.is_file() and not any(p[0] == "." for p in file.relative_to(source).parts)
        }
        if self.is_scoped_by_project:
            found |= {os.path.abspath(name) for name in self.in_scope}
        found = {name for name in found if "tests" not in Path(os.path.relpath(name)).parts}
        # Reading a file's statements is slow, and most files are as they were at the last run.
        memo, known = Path(JOB.coverage["memo"]), {}
        with suppress(OSError, ValueError):
            known = json.loads(memo.read_bytes())
        keys = {name: self._key(name, data) for name in found if os.path.isfile(name)}
        stale = [name for name, key in keys.items() if known.get(name, [None])[0] != key]
        analysed = self._analyse(stale)
        known.update({name: [keys[name], analysed.get(name)] for name in stale})
        with suppress(OSError):
            memo.parent.mkdir(parents=True, exist_ok=True)
            memo.write_text(json.dumps(known))
        return {name: known[name][1] for name in keys if known[name][1]}

    def _refuse_if_lost_in_greenlets(self) -> None:
        if self.is_ours or "sqlalchemy.ext.asyncio" not in sys.modules:
            return
        config = self.coverage.config
        core = os.environ.get("COVERAGE_CORE") or getattr(config, "core", None)
        is_monitored = core == "sysmon" if core else sys.version_info >= (3, 14)
        if not is_monitored and _OF_GREENLETS.isdisjoint(config.concurrency or ()):
            raise ValueError(
                "pytest-cov misses the lines after each async SQLAlchemy call, unless "
                '[tool.coverage.run] has concurrency = ["thread", "greenlet"].'
            )

    def _gathered(self) -> Any:
        import coverage

        if self.is_ours:
            # A child that read the project's config has measured branches, which do not combine.
            for file in list(self.folder.glob("coverage.*")):
                with suppress(coverage.CoverageException):
                    if _has_branches(file):
                        file.rename(file.with_name(f"child.{file.name}"))
            self.coverage.combine([str(self.folder)])
        else:
            self.coverage.load()
        data = self.coverage.get_data()
        self.in_scope = set(data.measured_files())
        for file in self.folder.glob("child.*"):
            with suppress(coverage.CoverageException):  # The child was killed as it wrote.
                child = coverage.CoverageData(str(file))
                child.read()
                ran = {
                    self._named(name): child.lines(name) or [] for name in child.measured_files()
                }
                if data.has_arcs():
                    data.add_arcs({name: [(n, n) for n in lines] for name, lines in ran.items()})
                else:
                    data.add_lines(ran)
        return data

    def _named(self, file: str) -> str:
        return os.path.relpath(file) if self.coverage.config.relative_files else file

    def _key(self, file: str, data: Any) -> str:
        settings = [
            (k, v)
            for k, v in sorted(vars(self.coverage.config).items())
            if "clude" in k or "omit" in k
        ]
        parts = (Path(file).read_bytes(), sorted(data.lines(self._named(file)) or ()), settings)
        return hashlib.sha256(repr(parts).encode()).hexdigest()

    def _analyse(self, names: list[str]) -> dict[str, list[list[int]]]:
        import coverage

        config, report = self.coverage.config, self.folder / "lines.json"
        omit = [*(config.run_omit or []), *(config.report_omit or [])]
        try:
            if names:
                self.coverage.json_report(names, outfile=str(report), omit=omit, ignore_errors=True)
        except coverage.CoverageException as error:
            if "No data" not in str(error):
                raise
        files = json.loads(report.read_bytes())["files"] if names and report.exists() else {}
        return {
            str(self.project / name): [file["executed_lines"], file["missing_lines"]]
            for name, file in files.items()
        }


def _has_branches(file: Path) -> bool:
    import coverage

    data = coverage.CoverageData(str(file))
    data.read()
    return bool(data.has_arcs())


def follow_greenlets(measuring: Any) -> None:
    """Async SQLAlchemy switches greenlets, and a tracer that is not told loses its place there."""
    from importlib.util import find_spec

    named = set(measuring.config.concurrency or ())
    core = os.environ.get("COVERAGE_CORE") or getattr(measuring.config, "core", None)
    is_traced = core == "ctrace" if core else sys.version_info < (3, 14) or bool(named - {"thread"})
    # Only the tracer that is written in C can follow them.
    is_able = is_traced and not measuring.config.timid and find_spec("coverage.tracer")
    if is_able and named.isdisjoint(_OF_GREENLETS) and find_spec("greenlet"):
        measuring.set_option("run:concurrency", sorted({*named, "thread", "greenlet"}))


def measure_child() -> None:
    import atexit

    import coverage

    project, data_file = JOB.project, os.environ[CHILD_COVERAGE]
    if coverage.Coverage.current():
        return
    measuring = coverage.Coverage(
        data_file=data_file, data_suffix=True, config_file=False, include=[f"{project}/*"]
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
