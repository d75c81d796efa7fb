"""The table that `adopt` and `doctor` end with: what runs, why, and how it went."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping

from uv_gate.base.wording import some
from uv_gate.checks import extra, known_debt, tests
from uv_gate.envs import layers, managers
from uv_gate.envs.managers.base import planned
from uv_gate.envs.prepared import PreparedProject
from uv_gate.project import settings
from uv_gate.project.checkout import Project
from uv_gate.project.requirements import Kind
from uv_gate.testrun import history, pytest_setup
from uv_gate.tools import install
from uv_gate.verdict import unchecked_files


def table(project: PreparedProject, origins: Mapping[tuple[str, str], str]) -> str:
    """`origins` holds the plan's comments, by project and key."""
    rows = list(_rows(project, lambda key: origins.get((project.name, key), "")))
    width = min(44, max(len(found) for _, found, _ in rows))
    lines = [f"  {title:10} {found:{width}}  {origin}".rstrip() for title, found, origin in rows]
    return "\n".join(
        [f"The plan for {project.name or 'this repository'}:", *lines, *_not_run(project)]
    )


def _rows(project: PreparedProject, origin: Callable[[str], str]) -> Iterator[tuple[str, str, str]]:
    """Yield each row's title, what runs, and where that comes from."""
    plan, environment = project.plan, project.environment
    is_in_the_cache = environment.prefix.parent.name == "envs"
    place = "in the gate's cache" if is_in_the_cache else f"in {environment.prefix.name}"
    yield "Manager", f"{managers.of(project).title}, {place}", origin("manager")
    installed = "failed" if environment.failure else f"{len(environment.installed())} packages"
    yield "Installed", installed, ", ".join(_lists(project.home))
    yield "Tests", plan.test or "none yet", origin("test")
    if given := [*plan.env, *plan.env_files, *plan.optional_env_files]:
        yield "", f"with {some(given, 6)}", origin("env")
    yield "", _outcomes(project), ""
    for check in ("types", "format", "lint"):
        found, reason = _tool(project, check)
        yield check.capitalize(), found, reason or origin(check) or settings.PATH
    for line in map(extra.as_line, project.settings.extra_checks):
        yield "Extra", line, settings.PATH
    yield "Coverage", *_coverage(project)


def _coverage(project: Project) -> tuple[str, str]:
    if goal := project.settings.coverage:
        return f"{goal:g}%", settings.PATH
    if patch := project.settings.patch_coverage:
        return f"{patch:g}% of changed statements", settings.PATH
    return "off", f"for changed lines, put `patch_coverage = 80` into {settings.PATH}"


def _lists(project: Project) -> Iterator[str]:
    yield from (name for name in project.plan.requirements if (project.folder / name).exists())
    yield from (f"group {name}" for name in planned(project, Kind.GROUP))
    yield from (f"extra {name}" for name in planned(project, Kind.EXTRA))
    if more := [*project.plan.packages, *project.settings.test_packages]:
        yield some(more)


def _tool(project: PreparedProject, check: str) -> tuple[str, str]:
    """Return what runs for the check, and why if the plan does not say."""
    if not (tool := install.chosen(project).get(check)):
        return "none", "skipped" if check in project.settings.skip else "no sign of one"
    layer = layers.folder(project.checkout.store, project.home.folder, tool.name)
    version = project.environment.installed(layer).get(tool.name, "")
    lines = [str(each) for each in project.plan.commands(check) if each.program == tool.name]
    found = "; ".join(lines or [tool.line]) + (f" ({version})" if version else "")
    if check == "lint" and not lines and not tool.config(project):
        return f"{found}, bugs only", "no config"
    return found, ""


def _outcomes(project: Project) -> str:
    last = history.latest(project)
    counts = Counter[str]({str(outcome): count for outcome, count in last.counts.items()})
    if not last.state or not project.settings.wants(tests.NAME):
        return "not run"
    if not counts and not pytest_setup.test_files(project):
        return "no tests were found"
    debts = [owed for path, owed in project.checkout.debt.counts.items() if project.owns(path)]
    owed = sum(len(set(known_debt.rules(each, tests.NAME)) - {"exit-status"}) for each in debts)
    ran = counts.total() - counts["skipped"]
    others = {
        "red at the last run": counts["failed"] - owed,
        "xfailed": counts["xfailed"],
        "skipped": counts["skipped"],
    }
    rest = "".join(f", {count} {outcome}" for outcome, count in others.items() if count > 0)
    return f"{ran} ran, {counts['passed']} passed, {owed} debt{rest}"


def _not_run(project: PreparedProject) -> Iterator[str]:
    if lines := unchecked_files.steps_not_run(project):
        yield "  You run these too, and the gate does not, so each receipt names them:"
        yield from (f"    {line}" for line in lines)
        yield f"  Add one to `extra_checks` in {settings.PATH}, or delete it from the plan."
