"""Run the tool of a check, and read its errors as findings."""

import re
from collections.abc import Iterator

from uv_gate.base import files
from uv_gate.base.errors import NotVerifiedError
from uv_gate.base.finding import FATAL, Finding, Weight
from uv_gate.envs.prepared import PreparedProject
from uv_gate.project import settings
from uv_gate.tools import concessions, providing
from uv_gate.tools.base import UNFORMATTED, Error, Tool
from uv_gate.tools.output import failure


def run(check: str, project: PreparedProject, named: list[str] | None = None) -> list[Finding]:
    """On the whole project, or on the `named` files of its folder alone."""
    tool = providing.chosen(project).get(check)
    if named is not None and tool:
        named = [path for path in named if tool.reaches(project, project.path_of(path))]
    if not tool or not (project.python_files() if named is None else named):
        return []
    errors = _errors(project, tool, named)
    if stuck := next((error for error in errors if error.rule == FATAL), None):
        name = tool.concession(project, stuck)
        if name and name not in concessions.made(project, tool.name) and not named:
            return _run_with_concession(check, project, stuck, name)
        if stuck.in_package:
            # No change to the project's code would mend this.
            raise NotVerifiedError(
                f"{tool.name} cannot read {stuck.in_package}, of an installed package: "
                f"{stuck.message}. Name a newer {tool.name} or an older package, or put "
                f'skip = ["{check}"] into {settings.PATH}.'
            )
    return list(_findings(check, project, tool, errors, named)) if errors else []


def _errors(project: PreparedProject, tool: Tool, named: list[str] | None) -> list[Error]:
    # mypy takes a file of the same size and second for unchanged, and quick edits can be both.
    # A cache of their own keeps that from ever reaching a verdict, and so for a copy's files.
    cache = "copies" if project.copy else "cache"
    cache = "edits" if named else cache
    command, variables = providing.command(project, tool, cache)
    targets = [f"./{p}" if p.startswith(("-", "@")) else p for p in named or tool.targets(project)]
    command += [*tool.dry_run, *tool.reporting, *targets]
    with project.run(command, **variables | tool.reporting_variables()) as output:
        errors = list(tool.errors(output)) if output.code else []
        if output.code and not errors:
            # The cache may be what it fell over.
            files.remove_tree(project.checkout.store.folder / f"{tool.name}-{cache}")
            raise failure(tool.name, output)
    return errors


def _findings(
    check: str, project: PreparedProject, tool: Tool, errors: list[Error], named: list[str] | None
) -> Iterator[Finding]:
    remedy = f"Repeat: {providing.line(project, tool, *tool.dry_run)}"
    for file, line, rule, message in errors:
        path = project.path_of(file)
        if rule == UNFORMATTED:
            line, message = 0, f"`{tool.line}` would change it"
        is_named = not named or project.local(path) in named
        if rule == FATAL or (is_named and project.owns(path) and tool.covers(project, path)):
            yield Finding(check, path, line, rule, message, remedy)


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
    elif not stuck.in_package and project.root == project.checkout.root:
        said = f"{tool.name} runs {name} until {causes[0]} is mended or excluded: {stuck.message}"
        findings.append(Finding(check, causes[0], 0, "concession", said, "", Weight.NOTICE))
    return findings
