"""Run the tool of a check, and read its errors as findings."""

import re

from gate.checks import NOTICE, Finding
from gate.workspace import NotVerifiedError, files, settings
from gate.workspace.projects import Project
from gate.workspace.tools.base import UNFORMATTED, Error
from gate.workspace.tools.output import failure


def run(check: str, project: Project, named: list[str] | None = None) -> list[Finding]:
    """On the whole project, or on the `named` files of its folder alone."""
    tool = project.tools().get(check)
    if named is not None and tool:
        named = [path for path in named if tool.reaches(project, project.path_of(path))]
    if not tool or not (project.python_files() if named is None else named):
        return []
    # mypy takes a file of the same size and second for unchanged, and quick edits can be both.
    # A cache of their own keeps that from ever reaching a verdict, and so for a copy's files.
    cache = "edits" if named else "cache" if project.root == project.checkout.root else "copies"
    command, variables = project.provide(tool, cache)
    targets = [f"./{p}" if p.startswith(("-", "@")) else p for p in named or tool.targets(project)]
    command += [*tool.dry_run, *tool.reporting, *targets]
    with project.run(command, **variables | tool.reporting_variables()) as output:
        errors = list(tool.errors(output)) if output.code else []
        if output.code and not errors:
            # The cache may be what it fell over.
            files.remove_tree(project.checkout.store.folder / f"{tool.name}-{cache}")
            raise failure(tool.name, output)
    if stuck := next((error for error in errors if error.rule == "fatal"), None):
        name = tool.concession(project, stuck)
        if name and name not in project.concessions(tool) and not named:
            return _run_with_concession(check, project, stuck, name)
        if stuck.in_package:
            # No change to the project's code would mend this.
            raise NotVerifiedError(
                f"{tool.name} cannot read {stuck.in_package}, of an installed package: "
                f"{stuck.message}. Name a newer {tool.name} or an older package, or put "
                f'skip = ["{check}"] into {settings.PATH}.'
            )
    remedy = f"Repeat: {project.tool_line(tool, *tool.dry_run)}" if errors else ""
    findings = []
    for file, line, rule, message in errors:
        path = project.path_of(file)
        if rule == UNFORMATTED:
            line, message = 0, f"`{tool.line}` would change it"
        is_named = not named or project.local(path) in named
        if rule == "fatal" or (is_named and project.owns(path) and tool.covers(project, path)):
            findings.append(Finding(check, path, line, rule, message, remedy))
    return findings


def _run_with_concession(check: str, project: Project, stuck: Error, name: str) -> list[Finding]:
    tool, tree = project.tools()[check], project.checkout.latest_tree()
    made = project.concessions(tool)
    causes = list(
        map(project.path_of, [stuck.file, *re.findall(r'"([^"]+\.pyi?)"', stuck.message)])
    )
    project.note_concessions(tool, made | {name: {path: tree.files.get(path) for path in causes}})
    findings = run(check, project)
    if any(finding.rule == "fatal" for finding in findings):
        project.note_concessions(tool, made)
    elif not stuck.in_package and project.root == project.checkout.root:
        said = f"{tool.name} runs {name} until {causes[0]} is mended or excluded: {stuck.message}"
        findings.append(Finding(check, causes[0], 0, "concession", said, "", NOTICE))
    return findings
