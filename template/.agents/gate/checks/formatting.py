"""ruff format --check."""

import json

from gate.checks import Finding, failure, output_lines
from gate.workspace.change import Change
from gate.workspace.projects import Project

NAME = "format"
RULE = "unformatted"


def run(project: Project, change: Change) -> list[Finding]:
    command = [*project.environment.tool("ruff"), "format", "--check", "."]
    remedy = project.repeat("ruff", "format", "--check")
    found: dict[str, Finding] = {}
    # An older ruff refuses the flag for JSON here, but ignores the variable and prints text.
    with project.run(command, RUFF_OUTPUT_FORMAT="json-lines") as output:
        for line in output_lines("ruff", output):
            if line.startswith("Would reformat: "):
                item = {"filename": line.split(": ", 1)[1], "code": RULE}
            elif line.startswith('{"'):
                item = json.loads(line)
            else:
                continue
            path = project.path_of(item["filename"])
            message = "`ruff format` would change it" if item["code"] == RULE else item["message"]
            found.setdefault(path, Finding(NAME, path, 0, item["code"], message, remedy))
        if output.code and not found:
            raise failure("ruff", output)
    return [finding for finding in found.values() if project.owns(finding.path)]
