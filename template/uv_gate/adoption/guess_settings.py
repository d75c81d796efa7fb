"""Write the type checker, the formatter and the coverage threshold into gate.toml."""

import re
from collections.abc import Iterable

from uv_gate.adoption import guess_tools, toml_files
from uv_gate.adoption.evidence import Evidence, Guess
from uv_gate.base import files
from uv_gate.project import settings
from uv_gate.project.checkout import Checkout, Project
from uv_gate.project.plan import Plan, ProjectPlan
from uv_gate.project.requirements import lines_in
from uv_gate.testrun import pytest_setup

_NO_SIGN = "no sign of one"
_NUMBER = r"(\d+(?:\.\d+)?)"
# pylint, interrogate and diff-cover have a `--fail-under` too, which means something else.
_THRESHOLD_OPTION = re.compile(rf"""(?:--cov-|^coverage\d* .*--)fail-under["', =]+{_NUMBER}""")
_THRESHOLD = re.compile(_NUMBER)


def write(checkout: Checkout, earlier: Plan, evidence: Iterable[Evidence]) -> None:
    """An answer or a line of the user's always wins. A line of `adopt`'s follows the plan."""
    names = [project.name for project in checkout.projects]
    if not names:
        return
    with toml_files.editing(checkout.root, settings.PATH) as document:

        def is_unset(key: str) -> bool:
            return toml_files.key_in(document, key) not in document

        def put(key: str, value: object, origin: str) -> None:
            toml_files.put(document, key, value, f"{settings.FOUND}: {origin}")

        for check, key in guess_tools.SETTINGS.items():
            old_tool = _planned_tool(earlier, names, check)
            tool = _planned_tool(checkout.plan, names, check)
            if is_unset(key) or (key in checkout.settings.found and document[key] == old_tool):
                put(key, tool, _NO_SIGN if tool == "none" else "see plan.toml")
        if is_unset("coverage"):
            # All projects share the setting, so the lowest threshold has to do.
            own = (each for each in evidence if each.project.name in names)
            text, origin, _ = min(map(coverage_threshold, own), key=lambda each: float(each.value))
            put("coverage", float(text) if "." in text else int(text), origin)


def coverage_threshold(evidence: Evidence) -> Guess:
    """Take it from coverage's config, or else from an option in pytest's config or a command."""
    for file, value in _fail_under_by_file(evidence.project).items():
        if _THRESHOLD.fullmatch(str(value)):
            return Guess(str(value), file)
    config = pytest_setup.config(evidence.project, {"tox.ini": "pytest"})
    lines = [(line, "pytest's config") for line in lines_in(config)]
    lines += [(step.line, step.written_in.origin) for step in evidence.own_steps]
    for line, origin in lines:
        if option := _THRESHOLD_OPTION.search(line):
            return Guess(option[1], origin)
    return Guess("0", _NO_SIGN)


def _fail_under_by_file(project: Project) -> dict[str, object]:
    """Return the key's value or None for each config file, in the order that coverage tries."""
    folder = project.folder
    toml = files.parse_toml(".coveragerc.toml", files.read(folder / ".coveragerc.toml"))
    sections = {
        ".coveragerc": files.read_ini(folder / ".coveragerc").get("report"),
        ".coveragerc.toml": (files.lookup(toml, "tool", "coverage") or toml).get("report"),
        "setup.cfg": files.read_ini(folder / "setup.cfg").get("coverage:report"),
        "tox.ini": files.read_ini(folder / "tox.ini").get("coverage:report"),
        "pyproject.toml": project.manifest.get("tool", "coverage", "report"),
    }
    return {file: files.lookup(section, "fail_under") for file, section in sections.items()}


def _planned_tool(plan: Plan, projects: list[str], check: str) -> str:
    """Name the tool that all these projects use for the check, or else say "auto"."""
    entries = (plan.projects.get(name, ProjectPlan()) for name in projects)
    tools = {next((each.program for each in entry.commands(check)), "none") for entry in entries}
    return tools.pop() if len(tools) == 1 else "auto"
