"""pytest, judged by its own report: an exit code alone is too easy to come by."""

import json
import os
from pathlib import Path
from typing import Any

from gate.checks import Finding, runs
from gate.workspace import BrokenConfigError, NotVerifiedError
from gate.workspace.change import Change
from gate.workspace.process import Output
from gate.workspace.projects import Project

NAME = "tests"
_PLUGIN_FOLDER = Path(__file__).with_name("plugin")
_NO_TESTS = 5


def run(project: Project, change: Change) -> list[Finding]:
    settings = project.settings
    is_measuring = settings.wants("coverage")
    search_path = [str(_PLUGIN_FOLDER), os.getenv("PYTHONPATH")]
    if not project.manifest.is_installable and "src" in project.sources(change.after):
        search_path.append(str(project.folder / "src"))  # Nothing else would put it there.
    nested = [
        project.local(other.name)
        for other in project.checkout.projects(change.after)
        if other is not project and other.folder.is_relative_to(project.folder)
    ]
    with project.checkout.store.scratch() as scratch:
        job = {"sources": project.sources(change.after) if is_measuring else None}
        (scratch / "job.json").write_text(json.dumps(job))
        command = [
            *project.environment.python_with("pytest", *["coverage"] * is_measuring),
            *("-m", "pytest", "-p", "uv_gate_report", f"--uv-gate-job={scratch / 'job.json'}"),
            # An empty cache leaves `--last-failed` and `--stepwise` nothing to leave out.
            *("-o", f"cache_dir={scratch / 'cache'}", "--color=no"),
            *settings.pytest_args,
            # A failure that is debt must not hide the tests after it.
            *("--maxfail=0", "--continue-on-collection-errors"),
            *(f"--ignore={folder}" for folder in nested),
        ]
        variables = {
            "PYTHONPATH": os.pathsep.join(filter(None, search_path)),
            "COVERAGE_FILE": str(scratch / "coverage"),
        }
        with project.run(command, **variables) as output:
            if not (scratch / "report.json").exists():
                return [_no_report(project, output)]
            report = json.loads((scratch / "report.json").read_bytes())
            return _judge(project, change, report, output)


def _judge(
    project: Project, change: Change, report: dict[str, Any], output: Output
) -> list[Finding]:
    def locate(test: str) -> tuple[str, str]:
        file, separator, name = test.partition("::")
        return project.path_of(os.path.join(report["root"], file)), separator + name

    findings = []
    for test, (line, message) in report["failures"].items():
        path, name = locate(test)
        remedy = _repeat(project, project.local(path) + name)
        findings.append(Finding(NAME, path, line, name[2:] or "collection", message, remedy))
    if not_run := report["not_run"]:
        message = f"pytest ended before {len(not_run)} test(s) ran, first {not_run[0]}"
        return [*findings, _about_the_run(project, message, output)]
    if output.code not in (0, 1, _NO_TESTS):
        return [*findings, _about_the_run(project, f"pytest exited with {output.code}", output)]
    if output.code == 1 and not findings:
        # Every test ran, so this hides nothing and can be debt. `--cov-fail-under` is one cause.
        refusal = _about_the_run(project, "no test failed, but a plugin failed the run:", output)
        findings.append(refusal._replace(rule="exit-status"))
    outcomes = {"".join(locate(test)): outcome for test, outcome in report["outcomes"].items()}
    measured = report.get("coverage")
    coverage = measured and {project.path_of(file): lines for file, lines in measured.items()}
    runs.record(
        project, change.after, runs.Run(outcomes, coverage, report.get("coverage_error", ""))
    )
    return findings


def _no_report(project: Project, output: Output) -> Finding:
    said = output.tail()
    if said.startswith("error:") or "No module named pytest" in said:
        raise NotVerifiedError(f"pytest could not start. Run `uv add --dev pytest`.\n{said}")
    if "ConfigError" in said or (output.code == 4 and "conftest" not in said):
        raise BrokenConfigError(f"pytest stopped before any test. Fix the config.\n{said}")
    return _about_the_run(project, f"pytest ended (exit {output.code}) without a report", output)


def _about_the_run(project: Project, message: str, output: Output) -> Finding:
    return Finding(
        NAME, project.name, 0, "fatal", f"{message}\n{output.tail(600)}", _repeat(project)
    )


def _repeat(project: Project, *test: str) -> str:
    return project.repeat("pytest", "-q", *(test or project.settings.pytest_args))
