"""ruff check."""

from gate.checks import Finding, failure, json_lines
from gate.workspace.change import Change
from gate.workspace.projects import Project

NAME = "lint"


def run(project: Project, change: Change) -> list[Finding]:
    return check_paths(project, ["."])


def check_paths(project: Project, targets: list[str]) -> list[Finding]:
    # `fix = true` or `fix-only = true` in a config would make ruff rewrite files.
    flags = ["--no-fix", "--no-fix-only", "--force-exclude", "--output-format=json-lines"]
    remedy = project.repeat("ruff", "check")
    with project.run([*project.environment.tool("ruff"), "check", *flags, "--", *targets]) as out:
        findings = [
            Finding(
                NAME,
                project.path_of(item["filename"]),
                item["location"]["row"],
                item["code"] or item.get("name") or "invalid-syntax",
                item["message"],
                remedy,
            )
            for item in json_lines("ruff", out)
            if out.code
        ]
        if out.code and not findings:
            raise failure("ruff", out)
    return [finding for finding in findings if project.owns(finding.path)]
