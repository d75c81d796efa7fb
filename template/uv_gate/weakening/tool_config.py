"""A tool's settings changed. The earlier ones, run on today's files, show what that hid."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from uv_gate.base import paths, report, tool_names
from uv_gate.base.errors import BrokenConfigError
from uv_gate.base.finding import Finding
from uv_gate.base.wording import some
from uv_gate.checks import coverage, formatting, tool_run
from uv_gate.checks.known_debt import set_debt_aside
from uv_gate.envs.preparing import prepare
from uv_gate.git.change import Change, Tree
from uv_gate.project.checkout import Project
from uv_gate.testrun import copies, history
from uv_gate.testrun.copying import Contents
from uv_gate.testrun.launcher import Request
from uv_gate.tools import install
from uv_gate.weakening import config_changes, reported_findings
from uv_gate.weakening.config_changes import ConfigChange
from uv_gate.weakening.findings import short, weakened

_FOLLOWS_THE_SETTINGS = re.compile(
    r"RUF100|I001|unused-.*ignore.*|reportUnnecessaryTypeIgnoreComment"
)
"""These rules only say that today's code follows today's settings, and not the earlier ones."""
_OLDEST_PYTHON = re.compile(rb"(?m)^(?:requires-python|python_requires|python) *=.*")
_TARGETED_PYTHON = re.compile(rb'(?im)^[ \t"]*(requires-python|(?:python|target)[-_]?version)\b.*')


def find_changed_settings(top: Project, change: Change, today: list[Finding]) -> Iterator[Finding]:
    """`today` holds what the checks have found with today's settings."""
    for config in config_changes.of_all_tools(top, change):
        hidden = _hidden_by(config, top.checkout.owner(config.path), change, today)
        message = f"{config.tool} {some(config.descriptions)}"
        if hidden:
            message += f". The earlier settings report:\n{listed(hidden)}"
        yield weakened("tool-config", config.path, message, blocks=bool(hidden))


def listed(findings: list[Finding]) -> str:
    return some(
        [f"{report.place(each)} {each.rule}: {short(each.message, 80)}" for each in findings]
    )


def _hidden_by(
    config: ConfigChange, project: Project, change: Change, today: list[Finding]
) -> list[Finding]:
    """Return what only the earlier settings report, debt aside."""
    try:
        found = _with_the_earlier_settings(config, project, change)
    except BrokenConfigError:
        return []  # Settings that no longer fit the files, say after a folder moved, prove nothing.
    # A copy is no repository, so there a tool also reads what git ignores.
    ignored = change.after.files.keys() - project.checkout.repository.visible_files()
    found = [finding for finding in found if finding.path not in ignored]
    red, _ = set_debt_aside(project.checkout, found, change)
    more = Counter(finding.key for finding in red) - Counter(finding.key for finding in today)
    return [
        each for each in red if each.key in more and not _FOLLOWS_THE_SETTINGS.fullmatch(each.rule)
    ]


def _with_the_earlier_settings(
    config: ConfigChange, project: Project, change: Change
) -> list[Finding]:
    if config.tool in tool_names.HOOK_RUNNERS:
        # Hooks may rewrite files, so they are not run again. What they said in this turn counts.
        reported = reported_findings.during(project, change)
        return [each.finding for each in reported if each.finding.check == "pre-commit"]
    contents = _earlier_configs(project, change, config.changed_files)
    if config.tool == "coverage":
        return _uncovered_code(project, change, contents)
    if config.tool == "pytest":
        return _failing_new_tests(project, change, contents)
    checks = _checks_to_repeat(project, config)
    if not checks:
        return []
    with copies.copy(project, change, contents) as root:
        in_the_copy = prepare(project).in_copy(root)
        return [finding for check in checks for finding in tool_run.run(check, in_the_copy)]


def _checks_to_repeat(project: Project, config: ConfigChange) -> list[str]:
    checks = [
        check
        for check, tool in install.chosen(project).items()
        if config.tool in (tool.name, *tool.also_configured_as)
    ]
    if any("exclude" in each or "include" in each for each in config.descriptions):
        return checks
    # Another line length makes every file differ for the formatter, and hides nothing.
    return [check for check in checks if check != formatting.NAME]


def _earlier_configs(project: Project, change: Change, configs: list[str]) -> Contents:
    """If the project has dropped an old Python, the earlier configs get today's target.

    Code that only the dropped Python refuses is no fault.
    """
    contents = copies.as_before(change, configs)
    if _oldest_python(project, change.before) == _oldest_python(project, change.after):
        return contents
    for path, content in contents.items():
        if content:
            today = {
                line[1]: line[0] for line in _TARGETED_PYTHON.finditer(change.after.read(path))
            }
            for line in _TARGETED_PYTHON.finditer(content):
                content = content.replace(line[0], today.get(line[1], b""))
            contents[path] = content
    return contents


def _oldest_python(project: Project, tree: Tree) -> list[list[bytes]]:
    manifests = [posixpath.join(project.name, name) for name in paths.MANIFESTS]
    return [_OLDEST_PYTHON.findall(tree.read(path)) for path in manifests]


def _uncovered_code(project: Project, change: Change, contents: Contents) -> list[Finding]:
    if not project.settings.wants("coverage") or not history.recorded(project, change.after):
        return []
    prepared = prepare(project)
    request = Request(measures_coverage=True, import_first=[Path(project.name, "src")])
    run = copies.run(prepared, change, contents, request)
    if run.failures or not run.coverage:
        return []
    tree = change.after.with_files_of(change.before, contents)
    history.record(prepared, tree, history.Run(run.outcomes, run.coverage))
    return coverage.run(prepared, change.ending_at(tree))


def _failing_new_tests(project: Project, change: Change, contents: Contents) -> list[Finding]:
    """Run the new test files that today's settings leave out. `changed_tests` runs the old ones."""
    today = history.recorded(project, change.after)
    if not today or not project.settings.wants("tests"):
        return []
    new_modules = set(filter(paths.is_test_module, change.paths)) - change.before.files.keys()
    left_out = new_modules - {case.path for case in today.outcomes}
    wanted = sorted(filter(project.owns, left_out))
    if not wanted:
        return []
    failures = copies.run_tests(prepare(project), change, wanted, contents).failures
    return [
        Finding("tests", case.path, failure.line, case.name, failure.message, "")
        for case, failure in failures.items()
        if not failure.fenced_from
    ]
