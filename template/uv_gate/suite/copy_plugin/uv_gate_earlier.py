"""A pytest plugin for runs in a scratch copy: it notes what the tests met.

It runs in the project's own environment, so it keeps to Python 3.8 and imports nothing of the
gate. It has a folder of its own because that folder goes on PYTHONPATH.
"""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest
import uv_gate_watching as watching  # type: ignore[import-not-found]

JOB = watching.JOB
COPY = Path(JOB["copy"])
UNBOUND: dict[str, str] = {}


def trap() -> None:
    """Stands before an assertion. Those of a fixture's set-up say nothing about the test."""
    if os.environ.get("PYTEST_CURRENT_TEST", "").endswith("(call)"):
        raise AssertionError("reached an assertion")


def unbound(names: list[str]) -> None:
    """Called where a statement that may bind these names has raised."""
    error = sys.exc_info()[1]
    missing = re.match(r"name '(\w+)'", str(error))
    cause = missing and UNBOUND.get(missing[1])
    for name in names:
        UNBOUND.setdefault(name, cause or f"{type(error).__name__}: {error}")


def _name(path: object) -> str:
    return Path(os.path.relpath(str(path), COPY)).as_posix()


def _function(item: Any) -> str:
    name = re.split(r"[\[@]", item.nodeid.partition("::")[2])[0]
    return f"{_name(item.path)}::{name}"


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item: Any) -> Generator[None, None, None]:
    if JOB["watched"]:
        os.environ[watching.TEST] = _function(item)
        watching.start()
    yield


def pytest_unconfigure() -> None:
    """Each worker of pytest-xdist writes a file of its own."""
    Path(JOB["notes"], f"{os.getpid()}.json").write_text(json.dumps(UNBOUND), encoding="utf-8")
