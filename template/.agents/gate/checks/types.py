"""The type checker that the settings name."""

import configparser
import contextlib
import os
import shutil
from collections.abc import Callable, Iterator
from typing import NamedTuple

from gate.checks import Finding, failure, json_document, json_lines
from gate.workspace import paths
from gate.workspace.change import Change
from gate.workspace.process import Output
from gate.workspace.projects import Project
from gate.workspace.store import digest

NAME = "types"

Errors = Iterator[tuple[str, int, str, str]]
"""File, line, rule and message."""


def _pyright(output: Output) -> Errors:
    for item in json_document("pyright", output)["generalDiagnostics"]:
        if item["severity"] == "error":
            line = item["range"]["start"]["line"] + 1 if "range" in item else 0
            yield item["file"], line, item.get("rule", "error"), item["message"]


def _mypy(output: Output) -> Errors:
    for item in json_lines("mypy", output):
        if item["severity"] == "error":
            yield item["file"], max(0, item["line"]), item["code"] or "error", item["message"]


def _ty(output: Output) -> Errors:
    items = json_document("ty", output)
    # Warnings count only where they are what made ty fail.
    for item in [item for item in items if item["severity"] not in ("info", "minor")] or items:
        place, rule = item["location"], item["check_name"]
        line = place["positions"]["begin"]["line"] if "positions" in place else 0
        yield place["path"], line, rule, item["description"].removeprefix(f"{rule}: ")


def _pyrefly(output: Output) -> Errors:
    for item in json_document("pyrefly", output)["errors"]:
        if item.get("severity", "error") == "error":
            yield item["path"], item["line"], item["name"], item["concise_description"]


class Checker(NamedTuple):
    command: tuple[str, ...]
    flags: tuple[str, ...]
    """The last one takes the project's interpreter."""
    errors: Callable[[Output], Errors]


CHECKERS = {
    "pyright": Checker(("pyright",), ("--outputjson", "--pythonpath"), _pyright),
    "mypy": Checker(("mypy",), ("--output=json", "--python-executable"), _mypy),
    "ty": Checker(("ty", "check"), ("--output-format=gitlab", "--force-exclude", "--python"), _ty),
    "pyrefly": Checker(
        ("pyrefly", "check"), ("--output-format=json", "--python-interpreter-path"), _pyrefly
    ),
}


def run(project: Project, change: Change) -> list[Finding]:
    code = [project.local(path) for path in project.python_files(change.after)]
    if not code:
        return []
    targets = []
    if project.settings.type_checker == "mypy" and not _mypy_targets(project):
        tests = {path.split("/")[0] for path in code} & paths.TEST_FOLDERS
        targets = sorted({*project.top_levels(change.after), *tests})
        if not targets:
            return []
    return _check(project, targets, cache="mypy")


def check_paths(project: Project, targets: list[str]) -> list[Finding]:
    """Findings in these files alone."""
    if project.settings.type_checker == "mypy" and (covered := _mypy_targets(project)):
        targets = [path for path in targets if paths.matches(path, covered)]
    if not targets:
        return []
    # mypy takes a file of the same size and second for unchanged, and quick edits can be both.
    # A cache of their own keeps that from ever reaching a verdict.
    findings = _check(project, targets, cache="mypy-edits")
    return [finding for finding in findings if project.local(finding.path) in targets]


def _check(project: Project, targets: list[str], cache: str) -> list[Finding]:
    name = project.settings.type_checker
    checker, environment = CHECKERS[name], project.environment
    variables = {}
    arguments = [f"./{path}" if path.startswith(("-", "@")) else path for path in targets]
    cache_folder = project.checkout.store.folder / cache / digest(project.name)
    if name == "mypy":
        variables["MYPY_CACHE_DIR"] = str(cache_folder)
        if targets and not _mypy_targets(project):
            # Without these, two files of one name would stop mypy before it checks anything.
            arguments.insert(0, "--explicit-package-bases")
            variables["MYPYPATH"] = os.pathsep.join(filter(None, ["src", os.getenv("MYPYPATH")]))
    if name == "pyrefly" and not _pyrefly_is_configured(project):
        arguments.insert(0, "--preset=default")  # Unconfigured, it passes `y: int = "a"`.
    remedy = project.repeat(*checker.command, *arguments)
    command = [*environment.tool(name), *checker.command[1:], *checker.flags, environment.python]
    with project.run([*command, *arguments], **variables) as output:
        errors = list(checker.errors(output)) if output.code else []
        if output.code and not errors:
            shutil.rmtree(cache_folder, ignore_errors=True)  # It may be what mypy fell over.
            raise failure(name, output)
        # One such error hides all others, so it must never become debt.
        was_stopped = name == "mypy" and output.code == 2
    findings = [
        Finding(NAME, project.path_of(file), line, "fatal" if was_stopped else rule, text, remedy)
        for file, line, rule, text in errors
    ]
    return [finding for finding in findings if was_stopped or project.owns(finding.path)]


def _mypy_targets(project: Project) -> list[str]:
    """What the project's own config tells mypy to check."""
    parser = configparser.RawConfigParser()
    with contextlib.suppress(configparser.Error, UnicodeError):
        names = ("setup.cfg", ".mypy.ini", "mypy.ini")
        parser.read([project.folder / name for name in names], encoding="utf-8-sig")
    for key in ("files", "packages", "modules"):
        value = parser.get("mypy", key, fallback="") or project.manifest.get("tool", "mypy", key)
        if value and key != "files":
            return ["**"]
        if value:
            listed = value.split(",") if isinstance(value, str) else value
            return ["**" if item.strip() == "." else item.strip() for item in listed]
    return []


def _pyrefly_is_configured(project: Project) -> bool:
    return any(
        (each.folder / "pyrefly.toml").exists() or each.manifest.get("tool", "pyrefly") is not None
        for each in (project, project.home)
    )
