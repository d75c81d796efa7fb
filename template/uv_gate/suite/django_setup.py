"""Where a Django project keeps the settings for its tests."""

import posixpath
import re
from typing import NamedTuple

from uv_gate.base import files, paths
from uv_gate.envs.prepared import PreparedProject
from uv_gate.project.habits import Habits

FROM_A_SCRIPT = "uv_gate_django"
"""The module in `plugin/` that takes the settings from the script which `origin` names."""
_SETTINGS_MODULE = r"""(?:DJANGO_SETTINGS_MODULE["'\]]*\s*[=,:]|--settings[= ])\s*["']?(\w[\w.]*)"""
_SCRIPT = r"(.*/)?(manage|run_?tests?)\.py"
_RUNS_OWN_TESTS = r"(([^/]+/)?test\w*/|scripts/)?run_?tests?\.py"


class Django(NamedTuple):
    """Empty where the gate need not bring in pytest-django."""

    module: str = ""
    origin: str = ""
    site: str = ""
    """The folder from which that module is imported."""


def find(project: PreparedProject, pytest_config: str, code: list[str]) -> Django:
    """`code` holds the project's Python files, from its folder."""
    installed = project.environment.installed()
    if "django" not in installed:
        return Django()
    conftests = (files.read_text(project.folder / p) for p in code if p.endswith("conftest.py"))
    if any(re.search(r"settings\.configure|django\.setup", text) for text in conftests):
        return Django()
    found = re.search(_SETTINGS_MODULE, pytest_config) or re.search(r"--ds[= ](\S+)", pytest_config)
    if found and "pytest-django" in installed:
        return Django()
    configured = [Django(found[1], "pytest's config")] if found else []
    best = next(iter(configured + _candidates(project, code)), Django())
    if best.module == FROM_A_SCRIPT:
        return best._replace(site=posixpath.dirname(best.origin))
    path = best.module.replace(".", "/")
    beside = posixpath.dirname(best.origin)
    nearest = sorted(code, key=lambda each: (not paths.is_within(each, beside), len(each)))
    homes = (re.fullmatch(rf"(?:(.*)/)?{path}(/__init__)?\.py", each) for each in nearest)
    return best._replace(site=next((home[1] or "" for home in homes if home), ""))


def in_commands(habits: Habits) -> list[Django]:
    return [Django(*found)] if (found := habits.scripts.search(_SETTINGS_MODULE)) else []


def _candidates(project: PreparedProject, code: list[str]) -> list[Django]:
    """The likeliest first. A library keeps settings for its tests alone, beside a sample's."""
    commanded = in_commands(project.habits)
    scripted = []
    for path in sorted((path for path in code if re.fullmatch(_SCRIPT, path)), key=len):
        text = files.read_text(project.folder / path)
        if named := re.search(_SETTINGS_MODULE, text):
            scripted.append(Django(named[1], path))
        elif "settings.configure(" in text:
            scripted.append(Django(FROM_A_SCRIPT, path))
    for_tests = [
        Django(path.removesuffix(".py").replace("/", "."), path)
        for path in sorted(code, key=lambda path: ("test_settings" not in path, len(path)))
        if re.fullmatch(r"test\w*/\w*settings\.py|test_?settings\.py", path)
        if "INSTALLED_APPS" in files.read_text(project.folder / path)
    ]
    return [
        *(each for each in commanded if "test" in each.module),
        *(each for each in scripted if re.fullmatch(_RUNS_OWN_TESTS, each.origin)),
        *(each for each in scripted if re.fullmatch(r"(test\w*/)?manage\.py", each.origin)),
        *for_tests,
        *scripted,
        *commanded,
    ]
