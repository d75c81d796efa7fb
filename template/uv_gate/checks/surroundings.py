"""Notices about a run of the tests whose packages or variables were not the expected ones."""

import os

from uv_gate.base.finding import Finding
from uv_gate.base.variables import MAYBE_EXPORTED
from uv_gate.base.wording import some
from uv_gate.checks.failed_tests import NAME
from uv_gate.envs import loaded_packages
from uv_gate.envs.prepared import PreparedProject
from uv_gate.project import settings
from uv_gate.testrun.report import Report


def notices(project: PreparedProject, report: Report) -> list[Finding]:
    texts = [_edited_packages(project, report), _withheld_variables(project, report)]
    return [Finding.notice(NAME, text) for text in texts if text]


def _edited_packages(project: PreparedProject, report: Report) -> str:
    edited = loaded_packages.edited(project.environment, report.loaded)
    if not edited:
        return ""
    packages = " ".join(sorted({*edited.values()}))
    environment = project.environment
    remedy = f"install {packages} again"
    if environment.is_gates_own:
        remedy = f"delete {environment.prefix}, which the gate then makes anew"
    return (
        "the tests loaded an installed module that somebody has edited, so others may get another "
        f"result: {some(sorted(edited), most=1)}. To undo that, clear the package manager's "
        f"cache, as with `uv cache clean {packages}`, and {remedy}."
    )


def _withheld_variables(project: PreparedProject, report: Report) -> str:
    withheld = [
        name
        for name in os.environ.get(MAYBE_EXPORTED, "").split()
        if name.upper() in report.variables and name not in project.variables()
    ]
    if not withheld:
        return ""
    return (
        "the tests looked up variables that the gate did not pass on, since Gemini CLI may have "
        f"loaded them from `.env`: {some(withheld)}. If your own test runs have those, set them "
        f"under `env` in {settings.PATH}."
    )
