"""The project's pre-commit config: on a turn's changed files, or on all files outside a turn."""

import filecmp
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from gate.checks import Finding, failure, output_lines
from gate.workspace import NotVerifiedError
from gate.workspace.change import Change
from gate.workspace.projects import Project, batches

NAME = "pre-commit"
CONFIG = ".pre-commit-config.yaml"
_DOUBLED = "also-in-the-gate"
"""The alias of hooks that would repeat one of the gate's checks, and without heeding debt."""


def run(project: Project, change: Change) -> list[Finding]:
    if not (project.folder / CONFIG).exists():
        return []
    if project.checkout.repository.is_stand_in:
        return []  # pre-commit runs nowhere but in a git repository.
    if change.since is None:
        everything = _tracked_or_new(project, list(change.after.files))
        with _undoing_rewrites(project, everything):
            return _run_hooks(project, everything)
    touched = _tracked_or_new(project, change.paths)
    findings = _run_hooks(project, touched)
    # A hook that rewrites a file fails once. What counts is the result.
    if any("files were modified" in finding.message for finding in findings):
        findings = _run_hooks(project, touched)
    return findings


def _tracked_or_new(project: Project, candidates: list[str]) -> list[str]:
    visible = project.checkout.repository.visible_files()
    return [path for path in candidates if path in visible and (project.folder / path).is_file()]


def _run_hooks(project: Project, targets: list[str]) -> list[Finding]:
    command = [*project.environment.tool("pre-commit"), "run", "--color=never", "--config"]
    command += [str(project.folder / CONFIG), "--files"]
    findings: dict[str, Finding] = {}
    for batch in batches([f"./{path}" for path in targets]):
        with project.run([*command, *batch], SKIP=_DOUBLED, **project.keeping_the_lock()) as output:
            if not output.code:
                continue
            failed = _failed_hooks(output_lines("pre-commit", output))
            if not failed and output.code == 1:
                raise failure("pre-commit", output)
            if not failed:
                raise NotVerifiedError(
                    f"pre-commit could not run. Try `uv run pre-commit run`.\n{output.tail()}"
                )
        for hook, said in failed.items():
            remedy = project.repeat("pre-commit", "run", hook, "--files", *batch[:3])
            if len(batch) > 3:
                remedy = project.repeat("pre-commit", "run", hook, "--all-files")
            findings.setdefault(hook, Finding(NAME, "", 0, hook, said.strip(), remedy))
    return list(findings.values())


def _failed_hooks(lines: Iterator[str]) -> dict[str, str]:
    """What each failed hook printed, by its id. pre-commit has no machine-readable output."""
    failed: dict[str, str] = {}
    hook, is_failing = "", False
    for line in lines:
        if outcome := re.search(
            r"\.(?:\(no files to check\))?(Passed|Failed|Skipped)$", line[-40:]
        ):
            hook, is_failing = "", outcome[1] == "Failed"
        elif is_failing and not hook and line.startswith("- hook id: "):
            hook = line.removeprefix("- hook id: ")
            failed[hook] = ""
        elif hook and line and len(failed[hook]) < 1000:
            failed[hook] += line[:300] + "\n"
    return failed


@contextmanager
def _undoing_rewrites(project: Project, targets: list[str]) -> Iterator[None]:
    """`check` rewrites no file, and pre-commit has no dry run."""
    with project.checkout.store.scratch() as scratch:
        copies = {project.folder / path: scratch / str(n) for n, path in enumerate(targets)}
        for original, copy in copies.items():
            shutil.copy2(original, copy)
        try:
            yield
        finally:
            for original, copy in copies.items():
                if not original.exists() or not filecmp.cmp(original, copy):
                    shutil.copy(copy, original)
