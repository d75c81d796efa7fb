"""The jobs of GitHub Actions."""

import re
import shlex
from collections.abc import Iterator
from typing import Any, NamedTuple

from uv_gate.adoption.readers.documents import Folder, as_list, variables_in
from uv_gate.adoption.tasks import CI, ROOT, Task
from uv_gate.base import files
from uv_gate.base.documents import as_table
from uv_gate.shell.syntax import UNKNOWN


class _Action(NamedTuple):
    program: str
    input_with_its_arguments: str
    default_arguments: str


_ACTIONS = {
    "astral-sh/ruff-action": _Action("ruff", "args", "check"),
    "chartboost/ruff-action": _Action("ruff", "args", "check"),
    "psf/black": _Action("black", "options", "--check"),
    "jakebailey/pyright-action": _Action("pyright", "extra-args", ""),
}
_ON_A_CHANGE = {"push", "pull_request", "pull_request_target", "merge_group", "workflow_call"}
_EXPRESSION = re.compile(r"\$\{\{.*?\}\}")


def tasks(folder: Folder) -> Iterator[Task]:
    for path in folder.matching(r"\.github/workflows/(?!gate\.yml)[^/]+\.ya?ml"):
        workflow = folder.document(path)
        triggers = workflow.get("on", "push")
        events = map(str, as_table(triggers) or as_list(triggers))
        is_binding = not _ON_A_CHANGE.isdisjoint(events)
        for name, job in as_table(workflow.get("jobs")).items():
            task = Task(CI, path, name, folder.name, is_binding=is_binding)
            yield from _job(task, workflow, as_table(job))


def _job(task: Task, workflow: dict[str, Any], job: dict[str, Any]) -> Iterator[Task]:
    """The steps that may fail are a task of their own."""
    shared = variables_in(workflow.get("env")) | variables_in(job.get("env"))
    task = task._replace(variables={name: _filled_in(value) for name, value in shared.items()})
    defaults = {"working-directory": "."}
    for holder in (workflow, job):
        defaults |= as_table(files.lookup(holder, "defaults", "run"))
    binding: list[str] = []
    optional: list[str] = []
    for step in map(as_table, as_list(job.get("steps"))):
        may_fail = "true" in (step.get("continue-on-error"), job.get("continue-on-error"))
        (optional if may_fail else binding).append(_script(defaults | step))
    yield task._replace(scripts=binding)
    yield task._replace(name=f"{task.name} (may fail)", scripts=optional, is_binding=False)


def _script(step: dict[str, Any]) -> str:
    """Return the step as a shell script that sets its own folder and variables."""
    lines = [f"cd {shlex.quote(_filled_in(str(step['working-directory'])))}"]
    for name, value in variables_in(step.get("env")).items():
        lines.append(f"export {name}={shlex.quote(_filled_in(value))}")
    lines.append(_filled_in(_command(step)).replace("$GITHUB_WORKSPACE", ROOT))
    return "\n".join(lines)


def _command(step: dict[str, Any]) -> str:
    action = _ACTIONS.get(str(step.get("uses")).partition("@")[0])
    if not action:
        return str(step.get("run", ""))
    inputs = as_table(step.get("with"))
    arguments = inputs.get(action.input_with_its_arguments, action.default_arguments)
    return f"{action.program} {arguments} {inputs.get('src', '')}"


def _filled_in(text: str) -> str:
    for spelling in ("${{ github.workspace }}", "${{github.workspace}}"):
        text = text.replace(spelling, ROOT)
    return _EXPRESSION.sub(UNKNOWN, text)
