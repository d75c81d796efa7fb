"""Run the tool of a check, and read its errors as findings."""

import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from uv_gate.base import files, notebooks, stale_caches
from uv_gate.base.errors import NotVerifiedError
from uv_gate.base.finding import FATAL, Finding, Weight
from uv_gate.envs.prepared import PreparedProject
from uv_gate.project import settings
from uv_gate.project.checkout import Project
from uv_gate.tools import concessions, providing, repair
from uv_gate.tools.base import UNFORMATTED, Call, Error, Tool
from uv_gate.tools.output import failure


def run(check: str, project: PreparedProject, named: list[str] | None = None) -> list[Finding]:
    """On the whole project, or on the `named` files of its folder alone."""
    tool = providing.chosen(project).get(check)
    if not tool or not _has_code(check, project):
        return []
    if check == "types":
        project.need_packages()
    calls = providing.calls(project, check, tool)
    lines = providing.lines(project, check, tool, *tool.dry_run)
    found: list[Finding] = []
    for call, line in zip(calls, lines, strict=True):
        reached = [p for p in named or () if tool.reaches(project, call, project.path_of(p))]
        attempt = partial(_errors, project, tool, call, reached)
        errors = repair.on_failure(project, tool.name, attempt) if reached or named is None else []
        if stuck := next((error for error in errors if error.rule == FATAL), None):
            name = tool.concession(project, call, stuck)
            if name and name not in concessions.made(project, tool.name) and not named:
                return _run_with_concession(check, project, stuck, name)
            _raise_if_not_the_projects(check, tool, stuck)
        known = {finding[:5] for finding in found}  # Two calls may find the same.
        own = _findings(check, project, tool, errors, f"Repeat: {line}")
        found += [f for f in own if f[:5] not in known and _is_about(project, f, named)]
    return found


def has_work(check: str, project: Project) -> bool:
    return check in providing.chosen(project) and _has_code(check, project)


def read_among(check: str, project: PreparedProject, listed: list[str]) -> list[str]:
    if not listed or not (tool := providing.chosen(project).get(check)):
        return []
    own = (path for path in listed if project.owns(path) and tool.covers(project, path))
    calls = providing.calls(project, check, tool)
    return [path for path in own if any(tool.reaches(project, call, path) for call in calls)]


def _has_code(check: str, project: Project) -> bool:
    own = filter(project.owns, filter(notebooks.is_notebook, project.checkout.tree.files))
    return bool(project.python_files()) or (check == "lint" and any(own))


def _errors(project: PreparedProject, tool: Tool, call: Call, named: list[str]) -> list[Error]:
    """With their paths from the project's folder."""
    # mypy takes a file of the same size and second for unchanged, and quick edits can be both.
    # A cache of their own keeps that from ever reaching a verdict, and so for a copy's files.
    cache = "copies" if project.copy else "cache"
    cache = "edits" if named else cache
    command, variables = providing.command(project, tool, call, cache)
    if cache == "cache" and (kept := variables.get("MYPY_CACHE_DIR")):
        stale_caches.before_a_run(Path(kept), (project.root / p for p in project.python_files()))
    folder = project.folder / call.folder
    given = [files.relative(project.folder / path, folder) for path in named]
    given = [f"./{path}" if path.startswith(("-", "@")) else path for path in given]
    command += [*tool.dry_run, *tool.reporting, *(given or files.expanded(call.targets, folder))]
    with project.run(command, folder, **variables | tool.reporting_variables()) as output:
        errors = list(tool.errors(output)) if output.code else []
        if output.code and not errors:
            raise failure(tool.name, output)
    return [error._replace(file=os.path.join(call.folder, error.file)) for error in errors]


def _raise_if_not_the_projects(check: str, tool: Tool, stuck: Error) -> None:
    if stuck.in_package:
        raise NotVerifiedError(
            f"{tool.name} cannot read {stuck.in_package}, of an installed package: "
            f"{stuck.message}. Name a newer {tool.name} or an older package, or put "
            f'skip = ["{check}"] into {settings.PATH}.'
        )


def _findings(
    check: str, project: Project, tool: Tool, errors: list[Error], remedy: str
) -> Iterator[Finding]:
    for file, line, rule, message, cell in errors:
        path = project.path_of(file)
        if cell:
            line, message = notebooks.located(project.root / path, cell, line, message)
        if rule == UNFORMATTED:
            line, message = 0, f"`{tool.line}` would change it"
        if rule == FATAL or (project.owns(path) and tool.covers(project, path)):
            yield Finding(check, path, line, rule, message, remedy)


def _is_about(project: Project, finding: Finding, named: list[str] | None) -> bool:
    return not named or finding.rule == FATAL or project.local(finding.path) in named


def _run_with_concession(
    check: str, project: PreparedProject, stuck: Error, name: str
) -> list[Finding]:
    tool, tree = providing.chosen(project)[check], project.checkout.tree
    made = concessions.made(project, tool.name)
    causes = list(
        map(project.path_of, [stuck.file, *re.findall(r'"([^"]+\.pyi?)"', stuck.message)])
    )
    concessions.note(
        project, tool.name, made | {name: {path: tree.files.get(path) for path in causes}}
    )
    findings = run(check, project)
    if any(finding.rule == FATAL for finding in findings):
        concessions.note(project, tool.name, made)
    elif not stuck.in_package and not project.copy:
        said = f"{tool.name} runs {name} until {causes[0]} is mended or excluded: {stuck.message}"
        findings.append(Finding(check, causes[0], 0, "concession", said, "", Weight.NOTICE))
    return findings
