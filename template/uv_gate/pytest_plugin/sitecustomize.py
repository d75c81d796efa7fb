"""Python imports this as it starts, so each Python of a run gets the gate's audit hook."""

from __future__ import annotations

import os
import sys


def _run_the_one_that_this_hides() -> None:
    from importlib.machinery import PathFinder

    others = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
    spec = PathFinder.find_spec("sitecustomize", others)
    if spec and spec.origin and spec.loader:
        from importlib.util import module_from_spec

        spec.loader.exec_module(module_from_spec(spec))


# A child may be any Python, and a server that a test left may start one after the job is gone.
if sys.version_info >= (3, 8) and os.path.exists(os.environ.get("UV_GATE_JOB", "")):
    from uv_gate_plugin import audit  # type: ignore[import-not-found]

    audit.install()
_run_the_one_that_this_hides()
