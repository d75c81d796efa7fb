"""Write the type checker, the formatter and the coverage threshold into gate.toml."""

import re
from collections.abc import Iterable
from contextlib import suppress

from uv_gate.base import files
from uv_gate.base.errors import BrokenConfigError, NotVerifiedError
from uv_gate.checks import formatting, tool_run
from uv_gate.commands.adopt import guess_tools
from uv_gate.commands.adopt.guesses import Evidence, Guess
from uv_gate.envs.preparing import prepare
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
    file = checkout.root / settings.PATH
    content = files.read(file)
    before = files.decode(settings.PATH, content).replace("\r\n", "\n")
    text, lines = settings.without_overruled(before), []
    if not checkout.projects:
        return
    names = [project.name for project in checkout.projects]
    for check, key in guess_tools.SETTINGS.items():
        was, now = (_tool(plan, names, check) for plan in (earlier, checkout.plan))
        line = re.search(rf'(?m)^{key} = "{was}" +{settings.FOUND}.*\n?', text)
        if line and now != was and (earlier.projects or now != "none"):
            text = text.replace(line[0], "")
        if not settings.is_set(key, text):
            found = Guess(now, "see plan.toml" if now != "none" else "no sign of one")
            if (check, now) == ("format", "none"):
                found = _formatter_by_the_code(checkout) or found
            lines.append(f'{key} = "{found.value}"  {settings.FOUND}: {found.origin}\n')
    if not settings.is_set("coverage", text):
        # The setting is shared, so the lowest has to do.
        thresholds = (coverage_threshold(each) for each in evidence if each.project.name in names)
        lowest = min(thresholds, key=lambda guess: float(guess.value))
        lines.append(f"coverage = {lowest.value}  {settings.FOUND}: {lowest.origin}\n")
    if lines:
        text = text.rstrip("\n") + "\n\n" + "".join(lines)
    if text != before:
        files.write_inside(checkout.root, file, files.encode_like(content, text))


def coverage_threshold(evidence: Evidence) -> Guess:
    for name in _CONFIGS:
        text = re.sub(r"(?m)^\s*[#;].*|\s#.*", "", files.read_text(evidence.project.folder / name))
        if found := re.search(_IN_A_CONFIG, text):
            return Guess(found[1], name)
    for step in filter(evidence.is_here, evidence.steps):
        if found := re.search(_IN_A_COMMAND, " ".join(step.words)):
            return Guess(found[1], step.written_in.origin)
    return Guess("0", "no sign of one")


def _tool(plan: Plan, projects: list[str], check: str) -> str:
    entries = (plan.projects.get(name, ProjectPlan()) for name in projects)
    names = {next((c.program for c in entry.commands(check)), "none") for entry in entries}
    return names.pop() if len(names) == 1 else "auto"


def _formatter_by_the_code(checkout: Checkout) -> Guess | None:
    """The linter is a formatter too, and people run that with no config for it."""
    with suppress(BrokenConfigError, NotVerifiedError):
        if all(
            project.plan.lint
            and len(tool_run.run(formatting.NAME, prepare(project)))
            <= len(project.python_files()) // 20
            for project in checkout.projects
        ):
            return Guess(checkout.settings.formatter, "the code is in its style")
    return None
