"""Guess where a Django project keeps the settings for its tests."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from uv_gate.adoption.evidence import Evidence
from uv_gate.adoption.tasks import Step, is_spelled_out
from uv_gate.base import paths
from uv_gate.testrun import pytest_setup

_VARIABLE = "DJANGO_SETTINGS_MODULE"
_FROM_A_SCRIPT = "uv_gate_django"
"""This module of `pytest_plugin/` takes the settings from the script that `origin` names."""
_IMPORTS_DJANGO = re.compile(r"(?m)^\s*(from|import) django\b")
_NAMES_THE_SETTINGS = re.compile(
    rf"""(?:{_VARIABLE}["'\]]*\s*[=,:]|--(?:settings|ds)[= ])\s*["']?(\w[\w.]*)"""
)
_SETTINGS_FOR_TESTS = re.compile(
    r"test\w*/\w*settings\.py|test_?settings\.py|(\w+/)?settings/test(s|ing)?\.py"
)
_SCRIPTS = ("manage.py", "runtests.py", "run_tests.py", "runtest.py", "run_test.py")


class Django(NamedTuple):
    module: str = ""
    """This is empty where pytest's own config names the settings module."""
    origin: str = ""
    """This is empty where the gate need not bring in pytest-django."""
    site: str = ""
    """The module is imported from this folder."""

    def variables(self, given: Mapping[str, str]) -> dict[str, str]:
        """Return the variables to add to those that the test command is `given`."""
        added = {_VARIABLE: self.module} if self.module else {}
        if self.module == _FROM_A_SCRIPT:
            added["UV_GATE_DJANGO_SCRIPT"] = f"{{project}}/{self.origin}"
        if self.site:
            added["PYTHONPATH"] = f"{self.site}:{given.get('PYTHONPATH', '')}".rstrip(":")
        return added


def guess(evidence: Evidence, test_steps: Sequence[Step]) -> Django:
    texts = {path: evidence.read(path) for path in evidence.code}
    if not any(map(_IMPORTS_DJANGO.search, texts.values())) or _conftest_sets_it_up(texts):
        return Django()
    in_commands = _named_by_commands(test_steps)
    config = pytest_setup.config(evidence.project, {"tox.ini": "pytest"})
    if not in_commands and _NAMES_THE_SETTINGS.search(config):
        return Django(origin="pytest's config")
    best = next(iter(in_commands + _candidates(texts)), Django())
    return best._replace(site=_site(best, evidence.code))


def _conftest_sets_it_up(texts: dict[str, str]) -> bool:
    conftests = "".join(text for path, text in texts.items() if path.endswith("conftest.py"))
    return "settings.configure" in conftests or "django.setup" in conftests


def _named_by_commands(steps: Sequence[Step]) -> list[Django]:
    """An option of a command comes before its variable."""
    return [
        Django(module, step.written_in.file)
        for step in steps
        for module in [*_NAMES_THE_SETTINGS.findall(step.line), step.variables.get(_VARIABLE)]
        if module and is_spelled_out(module)
    ]


def _candidates(texts: dict[str, str]) -> list[Django]:
    """Return the likeliest first. A library keeps settings for its tests, beside a sample's."""
    of_scripts = []
    for path in sorted((path for path in texts if posixpath.basename(path) in _SCRIPTS), key=len):
        if named := _NAMES_THE_SETTINGS.search(texts[path]):
            of_scripts.append(Django(named[1], path))
        elif "settings.configure(" in texts[path]:
            of_scripts.append(Django(_FROM_A_SCRIPT, path))
    of_own_scripts = [each for each in of_scripts if _is_the_projects_own(each.origin)]
    of_own_scripts.sort(key=lambda each: each.origin.endswith("manage.py"))
    for_tests = [
        Django(path.removesuffix(".py").replace("/", "."), path)
        for path in sorted(texts, key=lambda path: ("test_settings" not in path, len(path)))
        if _SETTINGS_FOR_TESTS.fullmatch(path)
        if "INSTALLED_APPS" in texts[path] or "import *" in texts[path]
    ]
    return [*of_own_scripts, *for_tests, *of_scripts]


def _is_the_projects_own(script: str) -> bool:
    """A script anywhere else than at the top or among the tests may be that of a sample site."""
    folder = posixpath.dirname(script)
    return folder in ("", "scripts") or posixpath.basename(folder).startswith("test")


def _site(django: Django, code: list[str]) -> str:
    """Return the folder from which the settings module is imported."""
    beside = posixpath.dirname(django.origin)
    if django.module == _FROM_A_SCRIPT:
        return beside
    ending = "/" + django.module.replace(".", "/")
    for path in sorted(code, key=lambda path: (not paths.is_within(path, beside), len(path))):
        module = "/" + path.removesuffix(".py").removesuffix("/__init__")
        if module.endswith(ending):
            return module.removesuffix(ending).lstrip("/")
    return ""
