"""Run the tool of a check, and read its errors as findings."""

import os
import weakref
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from uv_gate.base import files, notebooks, stale_caches
from uv_gate.base.errors import NotVerifiedError
from uv_gate.base.finding import FATAL, Finding
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Tree
from uv_gate.project import settings
from uv_gate.project.checkout import Project
from uv_gate.tools import install, repair
from uv_gate.tools.base import UNFORMATTED, Call, Error, Tool
from uv_gate.tools.output import failure

_WHOLE_RUNS: "weakref.WeakKeyDictionary[Tree, dict[str, list[Error]]]" = weakref.WeakKeyDictionary()


def run(check: str, project: PreparedProject, named: list[str] | None = None) -> list[Finding]:
    """Run the check's tool on the whole project, or on the `named` files of its folder alone."""
    if not has_work(check, project):
        return []
    tool = install.chosen(project)[check]
    if check == "types":
        project.need_packages()
    calls = install.calls(project, check, tool)
    lines = install.lines(project, check, tool, *tool.dry_run)
    found: list[Finding] = []
    for call, line in zip(calls, lines, strict=True):
        if named is None:
            errors = _run_once(project, tool, call)
        else:
            errors = _run_on(project, tool, call, named)
        known = {finding._replace(remedy="") for finding in found}  # Two calls may find the same.
        found += [
            finding._replace(remedy=f"Repeat: {line}")
            for finding in _findings(check, project, tool, errors)
            if finding not in known and _is_about(project, finding, named)
        ]
    return found


def has_work(check: str, project: Project) -> bool:
    return check in install.chosen(project) and _has_code(check, project)


def files_read(check: str, project: PreparedProject, listed: list[str]) -> list[str]:
    """Return those of the listed files that the check's tool reads."""
    if not listed or not (tool := install.chosen(project).get(check)):
        return []
    own = (path for path in listed if project.owns(path) and tool.covers(project, path))
    calls = install.calls(project, check, tool)
    return [path for path in own if any(tool.reaches(project, call, path) for call in calls)]


def _has_code(check: str, project: Project) -> bool:
    own_notebooks = filter(project.owns, filter(notebooks.is_notebook, project.checkout.tree.files))
    return bool(project.python_files()) or (check == "lint" and any(own_notebooks))


def _run_once(project: PreparedProject, tool: Tool, call: Call) -> list[Error]:
    """A command that covers a workspace stands in each member's plan, and they share its run."""
    folder = os.path.normpath(project.folder / call.folder)
    key = repr([tool.line, call._replace(folder=folder), project.environment.fingerprint])
    runs = {} if project.copy else _WHOLE_RUNS.setdefault(project.checkout.tree, {})
    if key not in runs:
        runs[key] = repair.on_failure(project, tool.name, partial(_errors, project, tool, call, []))
    return runs[key]


def _run_on(project: PreparedProject, tool: Tool, call: Call, named: list[str]) -> list[Error]:
    reached = [path for path in named if tool.reaches(project, call, project.path_of(path))]
    if not reached:
        return []
    return repair.on_failure(project, tool.name, partial(_errors, project, tool, call, reached))


def _errors(project: PreparedProject, tool: Tool, call: Call, named: list[str]) -> list[Error]:
    """Run the tool, and return its errors with absolute paths."""
    # mypy takes a file of the same size and second for unchanged, and quick edits can be both.
    # So runs after an edit, and runs in a copy, have caches of their own, which no verdict uses.
    if named:
        cache = "edits"
    elif project.copy:
        cache = "copies"
    else:
        cache = "cache"
    command, variables = install.command(project, tool, call, cache)
    if cache == "cache" and (kept := variables.get("MYPY_CACHE_DIR")):
        stale_caches.before_a_run(Path(kept), (project.root / p for p in project.python_files()))
    folder = project.folder / call.folder
    targets = files.expanded(call.targets, folder)
    if named:
        given = (files.relative(project.folder / path, folder) for path in named)
        # A tool would take a name that starts with `-` for an option, and one with `@` for a list.
        targets = [f"./{path}" if path.startswith(("-", "@")) else path for path in given]
        command += tool.for_named_files(project, call)
    command += [*tool.dry_run, *tool.reporting, *targets]
    variables |= tool.reporting_variables()
    with (
        tool.undoing_its_writes(project, call),
        project.run(command, folder, **variables) as output,
    ):
        if not output.code:
            return []
        errors = list(tool.errors(output))
        if not errors:
            raise failure(tool.name, output)
    return [error._replace(file=os.path.join(folder, error.file)) for error in errors]


def _findings(check: str, project: Project, tool: Tool, errors: list[Error]) -> Iterator[Finding]:
    for file, line, rule, message, cell in errors:
        path = project.path_of(file)
        if rule == FATAL and "site-packages" in file:
            module = file.partition("site-packages")[2][1:]
            raise NotVerifiedError(
                f"{tool.name} cannot read {module}, of an installed package: {message}. Name a "
                f"newer {tool.name}, a newer Python in its config or an older package, or put "
                f'skip = ["{check}"] into {settings.PATH}.'
            )
        if cell:
            line, message = notebooks.located(project.root / path, cell, line, message)
        if rule == UNFORMATTED:
            line = 0
            message = f"`{tool.line}` would change it"
        if rule == FATAL or (project.owns(path) and tool.covers(project, path)):
            yield Finding(check, path, line, rule, message, remedy="")


def _is_about(project: Project, finding: Finding, named: list[str] | None) -> bool:
    return not named or finding.rule == FATAL or project.local(finding.path) in named
