"""The table that `adopt` and `doctor` end with: what runs, why, and how it went."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping

from uv_gate.base.tool_names import ON_PYPI
from uv_gate.base.wording import some
from uv_gate.checks import extra, in_debt, tests
from uv_gate.envs import layers, managers
from uv_gate.envs.managers.base import planned
from uv_gate.envs.prepared import PreparedProject
from uv_gate.project import settings
from uv_gate.project.checkout import Project
from uv_gate.project.requirements import Kind
from uv_gate.project.settings import ExtraCheck
from uv_gate.testrun import history, pytest_setup
from uv_gate.tools import concessions, providing


def table(project: PreparedProject, origins: Mapping[tuple[str, str], str]) -> str:
    """`origins` holds the plan's comments, by project and key."""
    rows = list(_rows(project, lambda key: origins.get((project.name, key), "")))
    width = min(44, max(len(found) for _, found, _ in rows))
    lines = [f"  {title:10} {found:{width}}  {origin}".rstrip() for title, found, origin in rows]
    return "\n".join(
        [f"The plan for {project.name or 'this repository'}:", *lines, *_not_run(project)]
    )


def _rows(project: PreparedProject, origin: Callable[[str], str]) -> Iterator[tuple[str, str, str]]:
    plan, environment = project.plan, project.environment
    is_own = environment.prefix.parent.name == "envs"
    place = "in the gate's cache" if is_own else f"in {environment.prefix.name}"
    yield "Manager", f"{managers.of(project).title}, {place}", origin("manager")
    installed = "failed" if environment.failure else f"{len(environment.installed())} packages"
    yield "Installed", installed, ", ".join(_lists(project.home))
    yield "Tests", plan.test, origin("test")
    if plan.env or plan.env_files:
        yield "", f"with {some([*plan.env, *plan.env_files], 6)}", origin("env")
    yield "", _outcomes(project), ""
    for check in ("types", "format", "lint"):
        found, reason = _tool(project, check)
        yield check.capitalize(), found, reason or origin(check) or settings.PATH
    goal, patch = project.settings.coverage, project.settings.patch_coverage
    if goal or patch:
        yield (
            "Coverage",
            f"{goal:g}%" if goal else f"{patch:g}% of changed statements",
            settings.PATH,
        )
    else:
        yield (
            "Coverage",
            "off",
            f"for changed lines, put `patch_coverage = 80` into {settings.PATH}",
        )


def _lists(project: Project) -> Iterator[str]:
    yield from (name for name in project.plan.requirements if (project.folder / name).exists())
    yield from (f"group {name}" for name in planned(project, Kind.GROUP))
    yield from (f"extra {name}" for name in planned(project, Kind.EXTRA))
    if more := [*project.plan.packages, *project.settings.test_packages]:
        yield some(more)


def _tool(project: PreparedProject, check: str) -> tuple[str, str]:
    """What runs, and why if the plan does not say."""
    if not (tool := providing.chosen(project).get(check)):
        return "none", "skipped" if check in project.settings.skip else "no sign of one"
    layer = layers.folder(project.checkout.store, project.home.folder, tool.name)
    version = project.environment.installed(layer).get(tool.name, "")
    lines = [str(each) for each in project.plan.commands(check) if each.program == tool.name]
    found = "; ".join(lines or [tool.line]) + (f" ({version})" if version else "")
    if check == "lint" and not lines and not tool.config(project):
        return f"{found}, bugs only", "no config"
    return found, "; ".join(concessions.made(project, tool.name))


def _outcomes(project: Project) -> str:
    last = history.latest(project)
    counts = Counter[str]({str(outcome): count for outcome, count in last.counts.items()})
    if not last.state or not project.settings.wants(tests.NAME):
        return "not run"
    if not counts and not pytest_setup.test_files(project):
        return "none found, so no test guards this code"
    debts = [owed for path, owed in project.checkout.debt.counts.items() if project.owns(path)]
    owed = sum(len(set(in_debt.rules(each, tests.NAME)) - {"exit-status"}) for each in debts)
    ran = counts.total() - counts["skipped"]
    idle = "".join(f", {counts[how]} {how}" for how in ("xfailed", "skipped") if counts[how])
    red = f", {counts['failed'] - owed} red at the last run" if counts["failed"] > owed else ""
    return f"{ran} ran, {counts['passed']} passed, {owed} debt{red}{idle}"


def _not_run(project: PreparedProject) -> Iterator[str]:
    added = project.settings.extra_checks
    lines = [_runnable(project, line) for line in project.plan.not_run]
    if lines := [line for line in lines if line not in map(extra.as_line, added)]:
        yield f"  You run these too, and the gate does not. To add one, put into {settings.PATH}:"
        yield from (f"    {extra.as_setting([*added, ExtraCheck(line)])}" for line in lines)


def _runnable(project: PreparedProject, line: str) -> str:
    """A checker that the project does not install comes from uv."""
    found = re.match(r"(cd \S+ && )?(\S+)", line)
    is_missing = found and found[2] in ON_PYPI and found[2] not in project.environment.installed()
    return f"{line[: found.start(2)]}uvx {line[found.start(2) :]}" if found and is_missing else line
