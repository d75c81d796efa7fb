"""The hooks of pre-commit or prek: on a turn's changed files, or on all files outside a turn."""

import re
from collections.abc import Iterator
from pathlib import Path

from uv_gate.base.errors import NotVerifiedError
from uv_gate.base.finding import Finding
from uv_gate.base.process import batches
from uv_gate.base.wording import some
from uv_gate.checks.hook_rewrites import Originals
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change
from uv_gate.project import masking, settings
from uv_gate.project.checkout import Project, RunMode
from uv_gate.tools import install
from uv_gate.tools.base import Call
from uv_gate.tools.output import failure, output_lines

NAME = "pre-commit"
_OUTCOMES = (".Passed", ".Failed", ".Skipped", ".(no files to check)Skipped")
_CONFIGS = ("prek.toml", ".pre-commit-config.yaml")
_DOUBLED = "also-in-the-gate"
"""A hook with this alias would repeat one of the gate's checks, without heeding the debt."""
_ABOUT_A_COMMIT = "no-commit-to-branch"
"""This hook judges the branch, whatever the files hold, and the gate makes no commit."""


def run(project: PreparedProject, change: Change) -> list[Finding]:
    if not _config(project):
        raise NotVerifiedError(
            f"there is no {' or '.join(_CONFIGS)}. Add one, or set pre_commit = false in "
            f"{settings.PATH}."
        )
    if project.checkout.repository.is_absent:
        return []  # pre-commit runs nowhere but in a git repository.
    if change.since is None:
        return _run_and_put_back(project, _tracked_or_new(project, list(change.after.files)))
    # With no file named, pre-commit would stash the work tree. A deleted one it just leaves out.
    deleted = [path for path in change.paths if path not in change.after.files]
    touched = _tracked_or_new(project, change.paths) or deleted[:1]
    if project.checkout.mode is not RunMode.STOP:
        return _run_and_put_back(project, touched)
    findings = _run_hooks(project, touched)
    # A hook that rewrites a file fails once. What counts is the result.
    if any("files were modified" in finding.message for finding in findings):
        findings = _run_hooks(project, touched)
    return findings


def _config(project: Project) -> Path | None:
    return next(filter(Path.exists, (project.folder / name for name in _CONFIGS)), None)


def _tracked_or_new(project: PreparedProject, candidates: list[str]) -> list[str]:
    visible = project.checkout.repository.visible_files()
    return [path for path in candidates if path in visible and (project.folder / path).is_file()]


def _run_hooks(project: PreparedProject, targets: list[str]) -> list[Finding]:
    tool = install.chosen(project)[NAME]
    command, variables = install.command(project, tool, Call())
    # Given a config, prek would pass over those in the folders below.
    config = [] if tool.name == "prek" else ["--config", str(_config(project))]
    command += ["run", "--color=never", *config, "--files"]
    variables |= {"SKIP": f"{_DOUBLED},{_ABOUT_A_COMMIT}", **project.keeping_the_lock()}
    if project.copy:
        variables["UV_NO_SYNC"] = "1"  # A hook's `uv run` would install the copy into `.venv`.
    failures: dict[tuple[str, str], str] = {}
    for batch in batches([f"./{path}" for path in targets]):
        with project.run([*command, *batch], **variables) as output:
            if not output.code:
                continue
            failed = _failures(output_lines("pre-commit", output), set(targets))
            if not failed:
                if output.code == 1:
                    raise failure("pre-commit", output)
                (line,) = install.lines(project, NAME, tool, "run")
                raise NotVerifiedError(f"{tool.name} could not run. Try: {line}\n{output.tail()}")
        failures |= failed
    findings = []
    for (hook, path), text in failures.items():
        scope = ["--files", path] if path else ["--all-files"]
        remedy = f"Repeat: {install.lines(project, NAME, tool, 'run', hook, *scope)[0]}"
        message = masking.masked(project, text.strip() or "failed")
        findings.append(Finding(NAME, path, 0, hook, message, remedy))
    return findings


def _failures(lines: Iterator[str], targets: set[str]) -> dict[tuple[str, str], str]:
    """Return what each failed hook printed, by its id and the file that it named last, if any.

    pre-commit has no machine-readable output.
    """
    printed: dict[tuple[str, str], str] = {}
    hook = path = ""
    expects_an_id = False
    for line in lines:
        if line.endswith(_OUTCOMES):
            hook = path = ""
            expects_an_id = line.endswith("Failed")
        elif expects_an_id and line.startswith("- hook id: "):
            hook = line.removeprefix("- hook id: ")
            expects_an_id = False
            printed[hook, ""] = ""
        elif hook and line and not line.startswith(("- exit code: ", "- duration: ")):
            words = re.split(r"[\s:'\"`,()]+", line[:500].replace("\\", "/"))
            path = next((word for word in words if word in targets), path)
            # What came before the first name is about that file too.
            earlier = printed.get((hook, path), "") or printed.pop((hook, ""), "")
            printed[hook, path] = f"{earlier}{line[:300]}\n"[:1000]
    return printed


def _run_and_put_back(project: PreparedProject, targets: list[str]) -> list[Finding]:
    """Run the hooks and undo their edits, since `check` is to rewrite no file."""
    with project.checkout.store.scratch() as scratch:
        originals = Originals(project, targets, scratch)
        findings = _run_hooks(project, targets)
        left = originals.put_back(lambda copy: _run_hooks(copy, targets))
    if not left:
        return findings
    text = (
        f"{some(left)} changed while pre-commit's hooks ran, and perhaps not through them, so the "
        "change stays. pre-commit may blame a hook for it. See `git diff`, and run this again."
    )
    return [*findings, Finding.notice(NAME, text)]
