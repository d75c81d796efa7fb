"""The jobs of GitHub Actions, GitLab and Travis that judge a change."""

import re
import shlex
from collections.abc import Iterator
from typing import Any

from uv_gate.base import files
from uv_gate.commands.adopt.reading.tasks import (
    ROOT,
    Task,
    listed,
    matching,
    table,
    variables_in,
    yaml_of,
)
from uv_gate.project import requirements
from uv_gate.project.checkout import Checkout

_ON_A_CHANGE = {"push", "pull_request", "pull_request_target", "merge_group", "workflow_call"}
_ACTIONS = {
    "astral-sh/ruff-action": ("ruff", "args", "check"),
    "chartboost/ruff-action": ("ruff", "args", "check"),
    "psf/black": ("black", "options", "--check"),
    "jakebailey/pyright-action": ("pyright", "extra-args", ""),
}
"""Each with its program, the input that holds its arguments, and their default."""
_EXPRESSION = r"\$\{\{\s*(.*?)\s*\}\}"


def github(checkout: Checkout, folder: str) -> Iterator[Task]:
    for path in matching(checkout, folder, r"\.github/workflows/(?!gate\.yml)[^/]+\.ya?ml"):
        workflow = yaml_of(checkout, path)
        events = workflow.get("on", "push")
        if not _ON_A_CHANGE.isdisjoint(table(events) or listed(events)):
            for name, job in table(workflow.get("jobs")).items():
                yield _job(path, name, workflow, table(job))


def others(checkout: Checkout, folder: str) -> Iterator[Task]:
    for path in matching(checkout, folder, r"\.(gitlab-ci|travis)\.yml"):
        document = yaml_of(checkout, path)
        for name, given in [("script", document), *document.items()]:
            job = table(given)
            lines = [
                x
                for key in ("install", "before_script", "script")
                for x in requirements.texts_in(job.get(key))
            ]
            if job.get("script") and job.get("allow_failure") != "true":
                variables = variables_in(document.get("variables")) | variables_in(
                    job.get("variables")
                )
                has_services = bool(job.get("services") or document.get("services"))
                yield Task(
                    "",
                    path,
                    name,
                    folder,
                    ["\n".join(lines)],
                    variables,
                    has_outside_help=has_services,
                )


def _job(path: str, name: str, workflow: dict[str, Any], job: dict[str, Any]) -> Task:
    shared = variables_in(workflow.get("env")) | variables_in(job.get("env"))
    matrix = table(files.lookup(job, "strategy", "matrix"))
    known = {f"matrix.{key}": str(listed(values)[-1]) for key, values in matrix.items() if values}
    known |= {"github.workspace": ROOT} | {f"env.{key}": f"${{{key}}}" for key in shared}

    def filled_in(text: str) -> str:
        return re.sub(_EXPRESSION, lambda found: known.get(found[1], "${UNKNOWN}"), text)

    scripts = []
    for step in map(table, listed(job.get("steps"))):
        defaults = (files.lookup(each, "defaults", "run") for each in (job, workflow))
        folders = (table(each).get("working-directory") for each in (step, *defaults))
        start = [["cd", next(filter(None, folders), ".")]]
        start += [["export", f"{k}={v}"] for k, v in variables_in(step.get("env")).items()]
        if "true" not in (step.get("continue-on-error"), job.get("continue-on-error")):
            scripts.append(filled_in("\n".join([*map(shlex.join, start), _command(step)])))
    variables = {"GITHUB_WORKSPACE": ROOT} | {key: filled_in(v) for key, v in shared.items()}
    has_help = bool(job.get("services")) or bool(
        re.search(r"secrets\.(?!GITHUB_|CODECOV)", str([shared, job]))
    )
    return Task("", path, name, "", scripts, variables, has_outside_help=has_help)


def _command(step: dict[str, Any]) -> str:
    action, inputs = str(step.get("uses")).partition("@")[0], table(step.get("with"))
    if action in _ACTIONS:
        program, key, default = _ACTIONS[action]
        return f"{program} {inputs.get(key, default)} {inputs.get('src', '')}"
    return str(step.get("run", ""))
