"""Python imports this as it starts, so a test's child process is fenced, watched and measured."""

from __future__ import annotations

import os
import sys


def _watch_for_the_projects_code(job: str) -> None:
    """A child that runs none of it, such as pip, pays nothing."""
    import json

    waiting_for = [json.loads(job)[0] + os.sep]

    def watch(event: str, arguments: tuple[object, ...]) -> None:
        if event == "exec" and waiting_for:
            name = getattr(arguments[0], "co_filename", "<")
            is_installed = name.startswith(("<", _BIN)) or "site-packages" in name
            if not is_installed and os.path.realpath(name).startswith(waiting_for[0]):
                waiting_for.clear()
                try:
                    from uv_gate_coverage import measure_child  # type: ignore[import-not-found]

                    measure_child()
                except ImportError:
                    return  # It runs in an environment of its own.

    sys.addaudithook(watch)


def _run_the_one_that_this_hides() -> None:
    from importlib.machinery import PathFinder

    others = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
    spec = PathFinder.find_spec("sitecustomize", others)
    if spec and spec.origin and spec.loader:
        from importlib.util import module_from_spec

        spec.loader.exec_module(module_from_spec(spec))


_BIN = os.path.dirname(sys.executable)
if "UV_GATE_FENCE" in os.environ and sys.version_info >= (3, 8):  # A child may be any Python.
    __import__("uv_gate_fence")
if "UV_GATE_READS" in os.environ and sys.version_info >= (3, 8):
    __import__("uv_gate_reads").follow_this_child()
if "UV_GATE_WATCHED_TEST" in os.environ:
    __import__("uv_gate_watching")
if os.environ.get("UV_GATE_CHILD_COVERAGE"):
    _watch_for_the_projects_code(os.environ["UV_GATE_CHILD_COVERAGE"])
_run_the_one_that_this_hides()
