"""Where a Django project keeps the settings for its tests."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from uv_gate.adoption.evidence import Evidence
from uv_gate.adoption.tasks import Step
from uv_gate.base import files, paths
from uv_gate.testrun import pytest_setup

_VARIABLE = "DJANGO_SETTINGS_MODULE"
_FROM_A_SCRIPT = "uv_gate_django"
"""The module in `pytest_plugin/` that takes the settings from the script which `origin` names."""
_SETTINGS_MODULE = rf"""(?:{_VARIABLE}["'\]]*\s*[=,:]|--(?:settings|ds)[= ])\s*["']?(\w[\w.]*)"""
_FOR_TESTS = r"test\w*/\w*settings\.py|test_?settings\.py|(\w+/)?settings/test(s|ing)?\.py"
_SCRIPT = r"(.*/)?(manage|run_?tests?)\.py"
_RUNS_OWN_TESTS = r"(([^/]+/)?test\w*/|scripts/)?run_?tests?\.py"


class Django(NamedTuple):
    module: str = ""
    """Empty where pytest's own config names it."""
    origin: str = ""
    """Empty where the gate need not bring in pytest-django."""
    site: str = ""
    """The folder from which that module is imported."""

    def variables(self, given: Mapping[str, str]) -> dict[str, str]:
        found = {_VARIABLE: self.module} if self.module else {}
        if self.module == _FROM_A_SCRIPT:
            found["UV_GATE_DJANGO_SCRIPT"] = f"{{project}}/{self.origin}"
        if self.site:
            found["PYTHONPATH"] = ":".join(filter(None, [self.site, given.get("PYTHONPATH")]))
        return found


def find(evidence: Evidence, variables: Mapping[str, str], steps: Sequence[Step]) -> Django:
    """`variables` and `steps` are those of the test command."""
    project, code = evidence.project, evidence.code
    texts = {path: files.read_text(project.folder / path) for path in code}
    if not any(re.search(r"(?m)^\s*(from|import) django\b", text) for text in texts.values()):
        return Django()
    conftests = (text for path, text in texts.items() if path.endswith("conftest.py"))
    if any(re.search(r"settings\.configure|django\.setup", text) for text in conftests):
        return Django()
    config = pytest_setup.config(project, {"tox.ini": "pytest"})
    commanded = _in_steps(steps)
    if not commanded and _VARIABLE not in variables and re.search(_SETTINGS_MODULE, config):
        return Django("", "pytest's config")
    best = next(iter(commanded + _candidates(texts)), Django())
    if best.module == _FROM_A_SCRIPT:
        return best._replace(site=posixpath.dirname(best.origin))
    path = best.module.replace(".", "/")
    beside = posixpath.dirname(best.origin)
    nearest = sorted(code, key=lambda each: (not paths.is_within(each, beside), len(each)))
    homes = (re.fullmatch(rf"(?:(.*)/)?{path}(/__init__)?\.py", each) for each in nearest)
    return best._replace(site=next((home[1] or "" for home in homes if home), ""))


def _in_steps(steps: Sequence[Step]) -> list[Django]:
    found = []
    for step in steps:
        named = re.search(_SETTINGS_MODULE, " ".join(step.words))
        if module := named[1] if named else step.variables.get(_VARIABLE, ""):
            found.append(Django(module, step.written_in.file))
    return [each for each in found if re.fullmatch(r"[\w.]+", each.module)]


def _candidates(texts: dict[str, str]) -> list[Django]:
    """The likeliest first. A library keeps settings for its tests alone, beside a sample's."""
    scripted = []
    for path in sorted((path for path in texts if re.fullmatch(_SCRIPT, path)), key=len):
        if named := re.search(_SETTINGS_MODULE, texts[path]):
            scripted.append(Django(named[1], path))
        elif "settings.configure(" in texts[path]:
            scripted.append(Django(_FROM_A_SCRIPT, path))
    for_tests = [
        Django(path.removesuffix(".py").replace("/", "."), path)
        for path in sorted(texts, key=lambda path: ("test_settings" not in path, len(path)))
        if re.fullmatch(_FOR_TESTS, path)
        if re.search(r"INSTALLED_APPS|import \*", texts[path])
    ]
    return [
        *(each for each in scripted if re.fullmatch(_RUNS_OWN_TESTS, each.origin)),
        *(each for each in scripted if re.fullmatch(r"(test\w*/)?manage\.py", each.origin)),
        *for_tests,
        *scripted,
    ]
