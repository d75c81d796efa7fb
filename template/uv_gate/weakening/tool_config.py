"""A tool's settings changed. The earlier ones, run on today's tree, show what that hid."""

import configparser
import contextlib
import json
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from uv_gate.base import files, paths, report, tool_names
from uv_gate.base.errors import BrokenConfigError
from uv_gate.base.finding import Finding
from uv_gate.base.wording import some
from uv_gate.checks import coverage, formatting, tool_run
from uv_gate.checks.known_debt import set_debt_aside
from uv_gate.envs.prepared import PreparedProject
from uv_gate.envs.preparing import prepare
from uv_gate.git.change import Change, Tree
from uv_gate.project.checkout import Project
from uv_gate.source import syntax
from uv_gate.testrun import copies, history
from uv_gate.testrun.copying import Contents
from uv_gate.testrun.launcher import Request
from uv_gate.tools import install
from uv_gate.weakening import reported_findings, tool_settings
from uv_gate.weakening.findings import short, weakened
from uv_gate.weakening.tool_settings import FILES, SHARED

_NAMES = {name for names in FILES.values() for name in names}
_HARMLESS = {"markers", "minversion", "required-version", "$schema"}
_OF_ANOTHER_STYLE = re.compile(r"RUF100|I001|unused-.*ignore.*|reportUnnecessaryTypeIgnoreComment")
"""Findings that only say that today's code follows today's settings."""
_OLDEST_PYTHON = rb"""(?m)^(?:requires-python|python_requires|python) *=.*"""
_TARGETED_PYTHON = rb"""(?im)^[ \t"]*(requires-python|(?:python|target)[-_]?version)\b.*"""


class Difference(NamedTuple):
    tool: str
    path: str
    changed_files: list[str]
    said: list[str]


def find(top: Project, change: Change, today: list[Finding]) -> Iterator[Finding]:
    for each in _differences(top, change):
        back = _brought_back(top.checkout.owner(each.path), change, each, today)
        message = f"{each.tool} {some(each.said)}"
        if back:
            message += f". The earlier settings report:\n{listed(back)}"
        yield weakened("tool-config", each.path, message, blocks=bool(back))


def listed(findings: list[Finding]) -> str:
    return some([f"{report.place(f)} {f.rule}: {short(f.message, 80)}" for f in findings])


def of_pytest(project: Project, change: Change) -> list[str]:
    """The changed files that give this project's tests other settings."""
    own = (each for each in _differences(project, change) if project.owns(each.path))
    return [path for each in own if each.tool == "pytest" for path in each.changed_files]


def dependencies_changed(change: Change, changed: list[str]) -> bool:
    def needs(tree: Tree, path: str) -> object:
        text = re.sub(r"(?m)(^|\s)#.*", "", "\n".join(tree.lines(path)))
        if path.endswith(".toml"):
            with contextlib.suppress(BrokenConfigError):
                project = files.parse_toml(path, tree.read(path)).get("project", {})
                return {k: v for k, v in project.items() if re.search("depend|script|entry", k)}
        # The project's own version stands in its lock too.
        return re.sub(r"version = .*\nsource = \{ (editable|virtual)", "", text).split()

    named = [p for p in changed if re.search(r"pyproject\.toml$|\.lock$|pylock|requirements", p)]
    return any(needs(change.before, path) != needs(change.after, path) for path in named)


def _brought_back(
    project: Project, change: Change, difference: Difference, today: list[Finding]
) -> list[Finding]:
    contents = _for_todays_python(project, change, difference.changed_files)
    checks = _checks_to_repeat(project, difference)
    found: list[Finding] = []
    # Settings that no longer fit the tree at all, say after a folder moved, prove nothing.
    with contextlib.suppress(BrokenConfigError):
        if checks:
            with copies.copy(project, change, contents) as root:
                for check in checks:
                    found += tool_run.run(check, prepare(project).in_copy(root))
        else:
            found = _of_a_runner(project, change, difference.tool, contents)
    return _beyond_today(project, change, found, today)


def _checks_to_repeat(project: Project, difference: Difference) -> list[str]:
    if difference.tool in tool_names.HOOK_RUNNERS:
        return []
    chosen = install.chosen(project)
    checks = [name for name, tool in chosen.items() if tool.name.endswith(difference.tool)]
    if any(re.search("(ex|in)clude", said) for said in difference.said):
        return checks
    # Another line length makes every file differ, and hides nothing.
    return [name for name in checks if name != formatting.NAME]


def _of_a_runner(project: Project, change: Change, tool: str, contents: Contents) -> list[Finding]:
    """What the earlier settings of coverage, pytest or pre-commit report."""
    if (
        tool == "coverage"
        and project.settings.wants(tool)
        and history.recorded(project, change.after)
    ):
        return _uncovered(prepare(project), change, contents)
    if (
        tool == "pytest"
        and project.settings.wants("tests")
        and (now := history.recorded(project, change.after))
    ):
        return _failing_new_tests(prepare(project), change, contents, now)
    if tool in tool_names.HOOK_RUNNERS:
        return [
            each
            for each, _ in reported_findings.during(project, change)
            if each.check == "pre-commit"
        ]
    return []


def _beyond_today(
    project: Project, change: Change, found: list[Finding], today: list[Finding]
) -> list[Finding]:
    """The findings that are no debt, and that today's settings do not report too."""
    if found:
        # A copy is no repository, so a tool also reads there what git ignores.
        ignored = change.after.files.keys() - project.checkout.repository.visible_files()
        found = [finding for finding in found if finding.path not in ignored]
    standing = Counter(finding.key for finding in today)
    red, _ = set_debt_aside(project.checkout, found, change)
    more = Counter(finding.key for finding in red) - standing
    return [f for f in red if f.key in more and not _OF_ANOTHER_STYLE.fullmatch(f.rule)]


def _for_todays_python(project: Project, change: Change, configs: list[str]) -> Contents:
    """The earlier configs. What only a Python that the project dropped refuses is no fault."""
    contents = copies.as_before(change, configs)
    manifests = [posixpath.join(project.name, name) for name in paths.MANIFESTS]
    was, now = (
        [re.findall(_OLDEST_PYTHON, tree.read(path)) for path in manifests]
        for tree in (change.before, change.after)
    )
    for path, content in contents.items():
        if content and was != now:
            today = {m[1]: m[0] for m in re.finditer(_TARGETED_PYTHON, change.after.read(path))}
            for setting in re.finditer(_TARGETED_PYTHON, content):
                content = content.replace(setting[0], today.get(setting[1], b""))
            contents[path] = content
    return contents


def _uncovered(project: PreparedProject, change: Change, contents: Contents) -> list[Finding]:
    tree = change.after.with_files_of(change.before, contents)
    request = Request(measures_coverage=True, import_first=[Path(project.name, "src")])
    ran = copies.run(project, change, contents, request)
    if ran.failures or not ran.coverage:
        return []
    history.record(project, tree, history.Run(ran.outcomes, ran.coverage))
    return coverage.run(project, change.ending_at(tree))


def _failing_new_tests(
    project: PreparedProject, change: Change, contents: Contents, now: history.Run
) -> list[Finding]:
    """New test files that today's settings leave out. The earlier tests have a run of their own."""
    ran = {case.path for case in now.outcomes}
    new = [p for p in change.paths if paths.is_test_module(p) and p not in change.before.files]
    wanted = [path for path in new if path not in ran and project.owns(path)]
    failures = copies.run_tests(project, change, wanted, contents).failures if wanted else {}
    return [
        Finding("tests", case.path, failure.line, case.name, failure.message, "")
        for case, failure in failures.items()
        if not failure.fenced_from
    ]


def _differences(top: Project, change: Change) -> Iterator[Difference]:
    if not any(map(_may_be_config, change.paths)):
        return
    before, after = change.before, change.after
    configs = [p for p in {*before.files, *after.files} if posixpath.basename(p) in _NAMES]
    moved = {before.files[path] for path in configs if path not in after.files}
    for folder in sorted({posixpath.dirname(p) for p in configs if not syntax.is_agents_own(p)}):
        is_project = top.checkout.owner(posixpath.join(folder, "file")).name == folder
        is_new = not _has_code(before, folder)
        if syntax.is_test_data(folder) or not _has_code(after, folder) or (is_project and is_new):
            continue
        for tool in FILES:
            if found := _difference(change, folder, tool, moved if is_new else set(), is_project):
                yield found


def _difference(
    change: Change, folder: str, tool: str, moved: set[str], is_project: bool
) -> Difference | None:
    """`moved` are the contents of configs that may have come here along with their code."""
    try:
        old_files, old = tool_settings.read(change.before, folder, tool)
        new_files, new = tool_settings.read(change.after, folder, tool)
    except (BrokenConfigError, configparser.Error):
        return None  # The tool's own check reports that.
    changed = [path for path in dict.fromkeys(new_files + old_files) if path in change.paths]
    if not changed or change.after.files.get(changed[0]) in moved:
        return None
    said = list(_changed_values(old, new))
    if not said and not is_project and not old_files and not changed[0].endswith(SHARED):
        said = ["has a new config, which replaces the one above it"]
    return Difference(tool, changed[0], changed, said) if said else None


def _may_be_config(path: str) -> bool:
    """A config may extend a TOML or JSON file of any name."""
    return path.endswith((".toml", ".json")) or posixpath.basename(path) in _NAMES


def _changed_values(old: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
    for key in sorted((old.keys() | new.keys()) - _HARMLESS):
        # ruff still reads its `lint.` keys at the top level.
        other = key.removeprefix("lint.") if key.startswith("lint.") else f"lint.{key}"
        was, now = (
            each.get(key, None if "exclude" in key else each.get(other)) for each in (old, new)
        )
        if _comparable(was) != _comparable(now):
            yield f"setting `{key}` {describe(was, now)}"


def describe(old: Any, new: Any) -> str:
    was, now = ("unset" if v is None else json.dumps(v, default=str) for v in (old, new))
    if isinstance(old, list) and isinstance(new, list) and len(was + now) > 160:
        sides = {
            "lost": [v for v in old if v not in new],
            "gained": [v for v in new if v not in old],
        }
        if said := [f"{verb} {short(json.dumps(each))}" for verb, each in sides.items() if each]:
            return " and ".join(said)
    return f"changed from {short(was)} to {short(now)}"


def _comparable(value: Any) -> list[str]:
    """The same for a value in TOML, JSON and INI, in any order."""
    if value is None:
        return []
    items = value if isinstance(value, list) else [value]
    parts = re.findall(r"""[^\s,'"]+""", " ".join(map(str, items)))
    spellings = {"true": "1", "yes": "1", "false": "0", "no": "0"}
    return sorted(spellings.get(part.lower(), part) for part in parts)


def _has_code(tree: Tree, folder: str) -> bool:
    return any(
        paths.is_python(path) and paths.is_within(path, folder) and not syntax.is_agents_own(path)
        for path in tree.files
    )
