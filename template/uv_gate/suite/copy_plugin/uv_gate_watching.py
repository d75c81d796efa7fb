"""Notes which tests run a watched line: in pytest's process, in its threads and in its children.

Like the plugin beside it, it keeps to Python 3.8. A child imports it as it starts.
"""

from __future__ import annotations

import json
import os
import sys
import threading
from typing import Any

TEST = "UV_GATE_WATCHED_TEST"
with open(os.environ["UV_GATE_EARLIER"], "rb") as _file:
    JOB = json.load(_file)
_noted = {""}


def _trace(frame: Any, _event: str, _argument: object) -> Any:
    lines = JOB["watched"].get(frame.f_code.co_filename)
    # An import runs every `def`, which says nothing of what the test uses.
    is_import = frame.f_code.co_name == "<module>" and frame.f_globals.get("__name__") != "__main__"
    if not lines or is_import:
        return None
    if frame.f_lineno in lines and (test := os.environ.get(TEST, "")) not in _noted:
        _noted.add(test)
        with open(JOB["met_watched"], "a", encoding="utf-8") as file:
            file.write(f"{test}\n")
    return _trace


def start() -> None:
    sys.settrace(_trace)
    threading.settrace(_trace)


if TEST in os.environ:
    start()
