"""What pytest loads with `-p`. It registers the parts that the job asks for."""

from __future__ import annotations

import os
import sys
from collections.abc import Generator
from typing import Any

import pytest

from . import audit, job, names
from .ending import Ending, limit_memory
from .job import JOB
from .reporting import Reporter
from .selecting import Selector
from .server_guard import ServerGuard
from .unreachable_services import Connections

_SHARE_OF_MEMORY = 0.5
_NO_NARROWING = {"no-testmon": True, "picked": None}
"""pytest-testmon and pytest-picked would run only the tests that they think a change affects."""

if JOB.fence and not audit.is_installed():
    sys.exit("The gate's fence did not load, so no test ran. Run: uv run .agents/gate.py doctor")
if not audit.is_installed():
    audit.install()
if not JOB.fence:  # Another plugin may connect as it loads settings, before any hook of ours runs.
    audit.listen(ServerGuard.that_only_notes(audit.note_reach).handlers())
_CONNECTIONS = Connections()
audit.listen(_CONNECTIONS.handlers())


def pytest_addoption(parser: Any) -> None:
    # The gate sets this even where the cache plugin, which declares it, is switched off.
    parser.addini("cache_dir", "cache folder")


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config: Any) -> Generator[None, Any, None]:
    """Start before any conftest imports the project's code."""
    options = early_config.known_args_namespace
    plugins = early_config.pluginmanager
    names.start_from(str(early_config.rootpath))
    if getattr(options, "cov_source", None):
        options.cov_report = {"term": None}  # The project's own reports would litter its tree.
        # A part of the suite would never reach its `--cov-fail-under`.
        options.no_cov = options.no_cov or JOB.is_partial
    if JOB.original and hasattr(os, "sysconf"):
        limit_memory(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") * _SHARE_OF_MEMORY)
    reporter = Reporter(_CONNECTIONS, options)
    ending = Ending()
    plugins.register(reporter)
    plugins.register(ending)
    if JOB.is_partial:
        plugins.register(Selector(job.load("selection")))
    if JOB.trace and sys.version_info >= (3, 11):
        from . import tracing

        plugins.register(tracing.start())
    if JOB.bugs:
        from .mutants import Mutants

        plugins.register(Mutants(ending))
    if failure := (yield).excinfo:
        _, error, _ = failure
        reporter.note_abort(error)


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config: Any) -> Generator[None, None, None]:
    config.option.xmlpath = None  # The project's own JUnit report would litter its tree.
    vars(config.option).update(_NO_NARROWING)
    if JOB.is_partial:
        config.option.no_cov = True
    if JOB.seconds:  # A few seconds are too short to start xdist's workers.
        vars(config.option).update(numprocesses=0, dist="no", tx=[], distload=False)
    yield
