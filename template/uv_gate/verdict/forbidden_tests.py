"""`gate:no-tests`: none of the project's code is to run in this turn."""

import re
from collections.abc import Sequence
from dataclasses import replace

from uv_gate.base import files, tool_names
from uv_gate.base.finding import Finding
from uv_gate.base.wording import counted
from uv_gate.checks import extra, pre_commit, tests, types
from uv_gate.project.checkout import Checkout, Project
from uv_gate.testrun import history
from uv_gate.verdict.verdict import Verdict


def switch_off_checks(checkout: Checkout) -> Checkout:
    """Return the checkout without the checks that would run the project's code."""
    off = [tests.NAME, extra.NAME, pre_commit.NAME]
    if any(map(_has_mypy_plugins, checkout.projects)):
        off.append(types.NAME)
    settings = checkout.settings
    off = list(filter(settings.wants, off))
    return replace(checkout, settings=settings._replace(skip=[*settings.skip, *off], forbidden=off))


def verdict(checkout: Checkout, projects: Sequence[Project]) -> Verdict:
    if not checkout.settings.forbidden:
        return Verdict()
    failing = sum(len(history.FAILING.read(checkout.store, each.name) or ()) for each in projects)
    reason = "this turn had `gate:no-tests`, so the gate ran no code of yours. "
    if failing:
        reason += f"At the last run, {counted(failing, 'test')} failed. "
    reason += "Once the tests may run again, run: uv run .agents/gate.py check"
    return Verdict.of([Finding.unverified(check, reason) for check in checkout.settings.forbidden])


def _has_mypy_plugins(project: Project) -> bool:
    """A mypy plugin may import the project, as Django's does."""
    configs = (
        project.folder / n for n in (*tool_names.CONFIGS["mypy"], "pyproject.toml", "setup.cfg")
    )
    return any(
        re.search(r"(?ms)^\[(tool\.)?mypy\].*^plugins\s*=", files.read_text(f)) for f in configs
    )
