"""The table that `adopt` and `doctor` end with: each habit, its source, and how the tests did."""

from collections import Counter
from collections.abc import Iterator

from uv_gate.checks import in_debt, tests
from uv_gate.envs.prepared import PreparedProject
from uv_gate.project import settings
from uv_gate.suite import latest_counts, pytest_setup
from uv_gate.tools import concessions, providing


def table(project: PreparedProject) -> str:
    rows = list(_rows(project))
    width = min(44, max(len(found) for _, found, _ in rows))
    lines = [f"  {habit:10} {found:{width}}  {origin}".rstrip() for habit, found, origin in rows]
    lines += [
        f"  Not installed as written: {line}: {cause}"
        for line, cause, _ in project.environment.left_out
    ]
    return "\n".join([f"Habits of {project.name or 'this repository'}:", *lines])


def _rows(project: PreparedProject) -> Iterator[tuple[str, str, str]]:
    habits, environment, chosen = project.habits, project.environment, providing.chosen(project)
    manager = project.home.habits.manager
    is_own = environment.prefix.parent.name == "environments"
    place = "in the gate's cache" if is_own else f"in {environment.prefix.name}"
    yield (
        "Manager",
        f"{manager.name}, {place}",
        manager.lock_file if manager.has_lock else "no lock",
    )
    origins = [source.origin for source in environment.sources]
    if project.settings.test_packages:
        origins.append("test_packages")
    yield (
        "Test needs",
        f"{len(environment.installed())} packages installed",
        ", ".join(dict.fromkeys(origins)),
    )
    yield "Tests", _tests(project), ", ".join(pytest_setup.of(project).origins)
    for habit, check in (("Types", "types"), ("Format", "format"), ("Lint", "lint")):
        if not (tool := chosen.get(check)):
            yield habit, "none", "skipped" if check in project.settings.skip else ""
            continue
        wanted, source = project.home.habits.requirement(tool)
        version = wanted.partition("==")[2] or environment.version_of(tool.name)
        found = f"{tool.line} {version}".strip()
        origin = ", ".join(dict.fromkeys(habits.signs_of(tool))) or settings.PATH
        if check == "lint" and not habits.config(tool):
            found, origin = f"{found}, bugs only", "no config"
        more = [f"version from {source}"] if source else []
        more += concessions.made(project, tool.name)
        yield habit, found, "; ".join([origin, *more])
    goal, patch = project.settings.coverage, project.settings.patch_coverage
    if goal or patch:
        threshold, origin = habits.coverage_threshold()
        found = f"{goal:g}%" if goal else f"{patch:g}% of changed statements"
        yield "Coverage", found, origin if float(threshold) == goal and origin else settings.PATH
    else:
        yield (
            "Coverage",
            "off",
            f"for changed lines, put `patch_coverage = 80` into {settings.PATH}",
        )


def _tests(project: PreparedProject) -> str:
    state, outcomes, _ = latest_counts.latest(project)
    counts = Counter(outcomes)
    if not state or not project.settings.wants(tests.NAME):
        return "not run"
    if not counts and not pytest_setup.of(project).test_files:
        return "none found, so no test guards this code"
    debts = [owed for path, owed in project.checkout.debt.counts.items() if project.owns(path)]
    owed = sum(len(set(in_debt.rules(each, tests.NAME)) - {"exit-status"}) for each in debts)
    ran = counts.total() - counts["skipped"]
    idle = "".join(f", {counts[how]} {how}" for how in ("xfailed", "skipped") if counts[how])
    red = f", {counts['failed'] - owed} red at the last run" if counts["failed"] > owed else ""
    return f"{ran} ran, {counts['passed']} passed, {owed} debt{red}{idle}"
