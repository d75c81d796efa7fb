"""What nobody checked: the repository's steps that the gate does not run, and unread code."""

import re
from collections.abc import Sequence

from uv_gate.base import notebooks, paths, tool_names
from uv_gate.base.finding import Finding, Severity
from uv_gate.checks import extra, lint, pre_commit, tool_run, types
from uv_gate.envs import building
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change
from uv_gate.project.checkout import Checkout, Project
from uv_gate.testrun import inputs
from uv_gate.verdict.work import Checked

_CODE = re.compile(
    r"(?i)\.([cm]?[jt]sx?|vue|svelte|astro|s?css|less|html?|jinja2?|j2|mako|sql|graphql|proto|tf"
    r"|(ba|z)?sh|ps1|bat|cmd|c|cc|cpp|cxx|cu|hh?|hpp|pyx|pxd|rs|go|java|kt|scala|swift|cs|rb|php"
    r"|pl|lua|r|jl|f|f90|pyi?|ipynb)$|(^|/)(Dockerfile|Makefile|Justfile|package\.json)$"
    r"|^\.github/workflows/|(^|/)(docker-)?compose[\w.-]*\.ya?ml$"
)


def remarks(checked: Checked) -> list[Finding]:
    checkout, projects = checked.checkout, checked.prepared
    homes = (each for project in projects for each in (project, project.home, checkout.top))
    steps = [line for project in homes for line in steps_not_run(project)]
    entries = [*_unread(checkout, projects, checked.change), *dict.fromkeys(steps)]
    entries += (f"{name} (its old failure hides new ones)" for name in _debt_as_a_whole(checked))
    return [Finding.remark("receipt", Severity.NOT_CHECKED, entry) for entry in entries]


def _debt_as_a_whole(checked: Checked) -> list[str]:
    """Return the commands and hooks whose old failure is debt, and names no file or test."""
    lines = list(map(extra.as_line, checked.checkout.settings.extra_checks))
    return [
        finding.rule
        for finding in checked.verdict.in_debt
        if not finding.path and (finding.check == pre_commit.NAME or finding.rule in lines)
    ]


def steps_not_run(project: Project) -> list[str]:
    """Return the plan's `not_run`, without those that an extra check has come to run."""
    extras = list(map(extra.as_line, project.settings.extra_checks))
    return [line for line in project.plan.not_run if not any(line in each for each in extras)]


def _unread(checkout: Checkout, projects: Sequence[PreparedProject], change: Change) -> list[str]:
    """Nobody knows what an extra check without `paths` reads, unless it is a known checker."""
    extras = [
        each
        for each in checkout.settings.extra_checks
        if each.paths or set(extra.as_line(each).split()).isdisjoint(tool_names.CHECKERS)
    ]
    code = [
        path
        for path in change.paths
        if _CODE.search(path) and path in change.after.files and not paths.is_gates_code(path)
        if not paths.matches(path, checkout.settings.ignore)
        if not any(paths.matches(path, each.paths or ["**"]) for each in extras)
    ]
    if not code:
        return []
    read: set[str] = set()
    for project in projects:
        tested = inputs.recorded(project) if project.settings.wants("tests") else None
        if tested:
            read.update(tested.files)
            if not project.environment.is_users_own:
                read.update(building.sources(project))
        modules = list(filter(paths.is_python, code))
        linted = [*modules, *filter(notebooks.is_notebook, code)]
        read.update(tool_run.files_read(lint.NAME, project, linted))
        read.update(tool_run.files_read(types.NAME, project, [*set(modules) - read]))
    return [path for path in code if path not in read]
