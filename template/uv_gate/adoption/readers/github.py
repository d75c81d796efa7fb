"""The jobs of GitHub Actions."""

import re
import shlex
from collections.abc import Iterator
from typing import Any

from uv_gate.adoption.readers.documents import Folder, listed, table, variables_in
from uv_gate.adoption.tasks import CI, ROOT, Task
from uv_gate.base import files
from uv_gate.shell.syntax import UNKNOWN

_ON_A_CHANGE = {"push", "pull_request", "pull_request_target", "merge_group", "workflow_call"}
_ACTIONS = {
    "astral-sh/ruff-action": ("ruff", "args", "check"),
    "chartboost/ruff-action": ("ruff", "args", "check"),
    "psf/black": ("black", "options", "--check"),
    "jakebailey/pyright-action": ("pyright", "extra-args", ""),
}
"""Each with its program, the input that holds its arguments, and their default."""


def tasks(folder: Folder) -> Iterator[Task]:
    for path in folder.matching(r"\.github/workflows/(?!gate\.yml)[^/]+\.ya?ml"):
        workflow = folder.document(path)
        events = workflow.get("on", "push")
        is_binding = any(
            event in _ON_A_CHANGE for event in map(str, table(events) or listed(events))
        )
        for name, job in table(workflow.get("jobs")).items():
            task = Task(CI, path, name, folder.name, (), is_binding=is_binding)
            yield from _job(task, workflow, table(job))


def _job(task: Task, workflow: dict[str, Any], job: dict[str, Any]) -> Iterator[Task]:
    """The steps that may fail are a task of their own."""
    shared = variables_in(workflow.get("env")) | variables_in(job.get("env"))
    task = task._replace(variables={name: _filled_in(value) for name, value in shared.items()})
    binding, optional = list[str](), list[str]()
    for step in map(table, listed(job.get("steps"))):
        holders = (step, *(files.lookup(each, "defaults", "run") for each in (job, workflow)))
        folders = (table(each).get("working-directory") for each in holders)
        lines = [f"cd {shlex.quote(_filled_in(str(next(filter(None, folders), '.'))))}"]
        for name, value in variables_in(step.get("env")).items():
            lines.append(f"export {name}={shlex.quote(_filled_in(value))}")
        lines.append(_filled_in(_command(step)).replace("$GITHUB_WORKSPACE", ROOT))
        may_fail = "true" in (step.get("continue-on-error"), job.get("continue-on-error"))
        (optional if may_fail else binding).append("\n".join(lines))
    yield task._replace(scripts=binding)
    yield task._replace(name=f"{task.name} (may fail)", scripts=optional, is_binding=False)


def _command(step: dict[str, Any]) -> str:
    action, inputs = str(step.get("uses")).partition("@")[0], table(step.get("with"))
    if action in _ACTIONS:
        program, key, default = _ACTIONS[action]
        return f"{program} {inputs.get(key, default)} {inputs.get('src', '')}"
    return str(step.get("run", ""))


def _filled_in(text: str) -> str:
    text = re.sub(r"\$\{\{\s*github\.workspace\s*\}\}", ROOT, text)
    return re.sub(r"\$\{\{.*?\}\}", UNKNOWN, text)
