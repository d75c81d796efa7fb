"""Django's settings, for a project whose test script gives them to `settings.configure`.

The script runs as far as that call, so it may compute them as it likes.
"""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Any
from unittest import mock


class _Configured(BaseException):
    """No `except Exception` of the script's may catch it."""


def _stop(_settings: object, default_settings: object = None, **options: Any) -> None:
    names = filter(str.isupper, dir(default_settings))
    raise _Configured({**{name: getattr(default_settings, name) for name in names}, **options})


def _settings_of(script: str) -> Any:
    code = compile(Path(script).read_bytes(), script, "exec")
    with mock.patch("django.conf.LazySettings.configure", _stop):  # noqa: SIM117 - for Python 3.8
        with mock.patch.object(sys, "argv", [script]):
            module = os.environ.pop("DJANGO_SETTINGS_MODULE")  # Some scripts give way to it.
            try:
                exec(code, {"__name__": "__main__", "__file__": script})  # noqa: S102
            except _Configured as configured:
                return configured.args[0]
            finally:
                os.environ["DJANGO_SETTINGS_MODULE"] = module
    raise ImportError(f"settings are not configured by {script}")


globals().update(_settings_of(os.environ["UV_GATE_DJANGO_SCRIPT"]))
