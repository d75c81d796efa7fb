"""The variables that the plan and the `env` setting give to a project's checks."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from uv_gate.base import files
from uv_gate.base.errors import NotVerifiedError
from uv_gate.base.store import digest
from uv_gate.project import plan as plan_file
from uv_gate.project import settings
from uv_gate.project.checkout import Project

PROJECT, TEMP = "{project}", "{tmp}"
_REFERENCE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")
_IN_A_FILE = re.compile(
    r"""(?m)^[ \t]*(?:export )?(\w+)[ \t]*=[ \t]*(?:"(.*)"|'(.*)'|(.*?))(?:[ \t]+#.*)?[ \t]*$"""
)


def of(project: Project, of_a_command: Mapping[str, str] | None = None) -> dict[str, str]:
    found: dict[str, str] = {}
    for name in project.plan.env_files:
        # `.env` holds one machine's values. Another file may be what keeps tests from real data.
        if not (file := project.folder / name).is_file() and file.name != ".env":
            raise NotVerifiedError(
                f"{name} is missing, and the checks take variables from it. Create it, or take it "
                f"out of `env_files` in {plan_file.PATH}."
            )
    for name in env_files(project):
        for key, *forms in in_file(project.folder / name):
            found[key] = forms[1] or filled_in(project, "".join(forms), found)
    for name, value in {**project.plan.env, **(of_a_command or {})}.items():
        if name not in project.settings.env:
            if "$(" in value:
                raise NotVerifiedError(
                    f"your commands compute {name} as `{value}`, which the gate does not do. Give "
                    f"it a value under `env`, in {plan_file.PATH} or {settings.PATH}."
                )
            found[name] = filled_in(project, value, found)
    return found | dict(project.settings.env)


def env_files(project: Project) -> list[str]:
    """From the project's folder, in the order in which they are loaded."""
    # `uv run pytest` loads those too.
    of_uv = os.environ.get("UV_ENV_FILE", "").split() if project.plan.manager == "uv" else []
    return [*of_uv, *project.plan.optional_env_files, *project.plan.env_files]


def in_file(file: Path) -> list[tuple[str, str, str, str]]:
    """Each name with its value, which stands in double quotes, in single quotes or in none."""
    return _IN_A_FILE.findall(files.read_text(file))


def filled_in(project: Project, text: str, known: Mapping[str, str] | None = None) -> str:
    """`${NAME}` and `${NAME:-default}` read as in a shell."""
    if TEMP in text:
        temp_folder(project).mkdir(parents=True, exist_ok=True)
    text = text.replace(PROJECT, str(project.folder)).replace(TEMP, str(temp_folder(project)))
    values = {**os.environ, **(known or {})}
    return _REFERENCE.sub(lambda found: values.get(found[1]) or found[2] or "", text)


def temp_folder(project: Project) -> Path:
    return project.checkout.store.folder / "scratch" / f"temp-{digest(str(project.folder))}"
