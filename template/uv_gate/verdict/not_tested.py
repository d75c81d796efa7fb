"""The user forbade running the tests, and the agent's last message says so."""

import re
from collections.abc import Sequence
from dataclasses import replace

from uv_gate.base import files, report, tool_names
from uv_gate.base.finding import Finding
from uv_gate.base.wording import counted
from uv_gate.checks import extra, pre_commit, tests, types
from uv_gate.project.checkout import Checkout, Project
from uv_gate.verdict.verdict import Verdict

_LINE = r"(?m)^[ \t]*[*_]{0,2}Not tested:[*_]{0,2}(.*)"


def heeding(checkout: Checkout, last_message: str) -> Checkout:
    """With the checks off that would run the project's code, if the message asks for that."""
    if not (found := re.search(_LINE, last_message)):
        return checkout
    off = [tests.NAME, extra.NAME, pre_commit.NAME]
    if any(map(_has_mypy_plugins, checkout.projects)):
        off.append(types.NAME)
    if not (off := list(filter(checkout.settings.wants, off))):
        return checkout
    said = report.clip(f"Not tested: {found[1].strip()}", 200)
    return replace(
        checkout,
        settings=checkout.settings._replace(skip=[*checkout.settings.skip, *off]),
        options=checkout.options._replace(not_tested=said, left_out=off),
    )


def verdict(checkout: Checkout, projects: Sequence[Project]) -> Verdict:
    if not checkout.options.not_tested:
        return Verdict()
    failing = sum(len(tests.FAILING.read(checkout.store, each.name) or ()) for each in projects)
    reason = (
        f'the agent wrote "{checkout.options.not_tested}", so the gate ran no code of yours. '
        + (f"At the last run, {counted(failing, 'test')} failed. " if failing else "")
        + "When it may, run: uv run .agents/gate.py check"
    )
    return Verdict.of([Finding.unverified(check, reason) for check in checkout.options.left_out])


def _has_mypy_plugins(project: Project) -> bool:
    """Such a one may import the project, as Django's does."""
    configs = (
        project.folder / n for n in (*tool_names.CONFIGS["mypy"], "pyproject.toml", "setup.cfg")
    )
    return any(
        re.search(r"(?ms)^\[(tool\.)?mypy\].*^plugins\s*=", files.read_text(f)) for f in configs
    )
