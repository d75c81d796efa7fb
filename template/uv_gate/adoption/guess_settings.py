"""Write the type checker, the formatter and the coverage threshold into gate.toml."""

import re
from collections.abc import Iterable

from uv_gate.adoption import guess_tools, toml_files
from uv_gate.adoption.evidence import Evidence, Guess
from uv_gate.base import files
from uv_gate.project import settings
from uv_gate.project.checkout import Checkout
from uv_gate.project.plan import Plan, ProjectPlan

# pylint, interrogate and diff-cover have a `fail-under` too, which means something else.
_IN_A_CONFIG = r"""(?mix)
    (?: --cov-
      | ^\s*\[ (?:(?:tool\.)?coverage(?:[.:]report)? | report) \] (?:.|\n(?!\s*\[\w))*?
      | \bcoverage (?:\.report\. | \s*=\s*{.*?)
    ) fail[_-]under ["', =:]+ (\d+(?:\.\d+)?)"""
_IN_A_COMMAND = r"(?:--cov-|^coverage\d* .*--)fail-under[ =](\d+(?:\.\d+)?)"
_CONFIGS = (
    ".coveragerc",
    ".coveragerc.toml",
    "pyproject.toml",
    "setup.cfg",
    "pytest.ini",
    "tox.ini",
)


def write(checkout: Checkout, earlier: Plan, evidence: Iterable[Evidence]) -> None:
    """An answer or a line of the user's always wins. A line of `adopt`'s follows the plan."""
    if not (names := [project.name for project in checkout.projects]):
        return
    with toml_files.editing(checkout.root, settings.PATH) as document:

        def put(key: str, value: object, origin: str) -> None:
            toml_files.put(document, key, value, f"{settings.FOUND}: {origin}")

        for check, key in guess_tools.SETTINGS.items():
            was, now = (_tool(plan, names, check) for plan in (earlier, checkout.plan))
            is_outdated = key in checkout.settings.found and document.get(key) == was
            if is_outdated or toml_files.key_in(document, key) not in document:
                put(key, now, "no sign of one" if now == "none" else "see plan.toml")
        if toml_files.key_in(document, "coverage") not in document:
            # The setting is shared, so the lowest has to do.
            thresholds = (
                coverage_threshold(each) for each in evidence if each.project.name in names
            )
            lowest = min(thresholds, key=lambda guess: float(guess.value))
            put(
                "coverage",
                float(lowest.value) if "." in lowest.value else int(lowest.value),
                lowest.origin,
            )


def coverage_threshold(evidence: Evidence) -> Guess:
    for name in _CONFIGS:
        text = re.sub(r"(?m)^\s*[#;].*|\s#.*", "", files.read_text(evidence.project.folder / name))
        if found := re.search(_IN_A_CONFIG, text):
            return Guess(found[1], name)
    for step in evidence.own_steps:
        if found := re.search(_IN_A_COMMAND, step.line):
            return Guess(found[1], step.written_in.origin)
    return Guess("0", "no sign of one")


def _tool(plan: Plan, projects: list[str], check: str) -> str:
    entries = (plan.projects.get(name, ProjectPlan()) for name in projects)
    names = {next((c.program for c in entry.commands(check)), "none") for entry in entries}
    return names.pop() if len(names) == 1 else "auto"
