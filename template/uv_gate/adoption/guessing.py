"""Guess the plan of each project in a checkout."""

import posixpath
from dataclasses import replace
from typing import Any, NamedTuple

import tomlkit

from uv_gate.adoption import (
    follow_tasks,
    guess_install,
    guess_manager,
    guess_other_checks,
    guess_tests,
    guess_tools,
    readers,
)
from uv_gate.adoption.evidence import Evidence, Guess, Guesses
from uv_gate.adoption.guess_tests import Question
from uv_gate.base import paths, tool_names
from uv_gate.project import plan as plan_file
from uv_gate.project.checkout import NO_PROJECTS_IN, Checkout, Project
from uv_gate.project.requirements import package_of, texts_in

_LISTS = ("requirements.txt", "Pipfile", "environment.yml", "environment.yaml", "pixi.toml")


class Guessed(NamedTuple):
    evidence: Evidence
    guesses: Guesses
    question: Question | None


def guess(checkout: Checkout) -> dict[str, Guessed]:
    """By project."""
    entries: dict[str, dict[str, Any]] = {name: {} for name in _folders_to_list(checkout)}
    projects = _projects(checkout, entries)
    tasks = list(readers.tasks(checkout, [project.name for project in projects]))
    steps = [step for task in tasks for step in follow_tasks.steps(task, tasks)]
    entries |= _workspaces_with_one_command([Evidence(each, tasks, steps) for each in projects])
    evidence = [Evidence(project, tasks, steps) for project in _projects(checkout, entries)]
    found = {each.project.name: _commands(each) for each in evidence}
    planned = [s for each in found.values() for guess in each.guesses.values() for s in guess.steps]
    for name, (own, guesses, _) in found.items():
        guesses["covers"] = Guess(entries.get(name, {}).get("covers"), "one command tests them all")
        guesses["not_run"] = guess_other_checks.not_run(own, planned)
        guesses |= _installs(own, guesses)
    return {
        name: each._replace(guesses=_without_empty_ones(each.guesses))
        for name, each in found.items()
    }


def _folders_to_list(checkout: Checkout) -> set[str]:
    """An application may have no manifest, and only a list of requirements in its own folder."""
    listed = set(checkout.plan.projects)
    if any(checkout.root.glob("requirements*")) or (checkout.root / "pyproject.toml").exists():
        return listed
    code = list(filter(paths.is_python, checkout.tree.files))
    lists = (path for path in checkout.tree.files if posixpath.basename(path) in _LISTS)
    return listed | {
        folder
        for folder in map(posixpath.dirname, lists)
        if not checkout.project_at(folder).name and not folder.startswith(".")
        if NO_PROJECTS_IN.isdisjoint(folder.split("/"))
        if any(paths.is_within(path, folder) for path in code)
    }


def _projects(checkout: Checkout, entries: dict[str, dict[str, Any]]) -> list[Project]:
    """As they are under a plan with these entries. The root is always among them."""
    tables = [{"path": name, **entry} for name, entry in entries.items()]
    stub = tomlkit.dumps({"version": plan_file.VERSION, "project": tables})
    under = replace(checkout, settings=checkout.settings._replace(plan=stub))
    return list(
        dict.fromkeys([under.top, *(p for each in under.projects for p in (each.home, each))])
    )


def _workspaces_with_one_command(evidence: list[Evidence]) -> dict[str, dict[str, Any]]:
    """A root that runs the tests stands for each member that has no test command of its own."""
    entries: dict[str, dict[str, Any]] = {}
    for each in evidence:
        project = each.project
        if project.home is not project and guess_tests.steps_of(each):
            entries[project.name] = {}
        elif project.manifest.is_workspace and guess_tests.has_a_command(each):
            entries[project.name] = {"covers": _members(project)}
    return entries


def _members(project: Project) -> list[str]:
    """By the workspace's own globs, so that a later member is covered too."""
    workspace = project.manifest.get("tool", "uv", "workspace")
    if workspace.get("exclude"):
        folders = project.manifest.member_folders
        return sorted(folder.relative_to(project.folder).as_posix() for folder in folders)
    return texts_in(workspace.get("members"))


def _commands(evidence: Evidence) -> Guessed:
    tests, question = guess_tests.guess(evidence)
    tools = guess_tools.guess(evidence)
    if plugins := tests.get("tools"):
        tools["tools"] = plugins._replace(value=plugins.value | tools["tools"].value)
    if any(step.program == "prek" for step in evidence.own_steps):
        tools["hooks"] = Guess("prek", "your commands run it")
    return Guessed(evidence, tests | tools, question)


def _installs(evidence: Evidence, guesses: Guesses) -> Guesses:
    project = evidence.project
    if project.home is not project:
        return {"manager": Guess("uv", "a member of the uv workspace")}
    found = guess_manager.guess(evidence)
    if found["manager"].value in ("conda", "pixi"):
        return found
    checks = [guesses[key] for key in ("lint", "format", "types") if key in guesses]
    lines = [line for check in checks for line in texts_in(check.value)]
    programs = {word for line in lines for word in line.split()} & set(tool_names.CONFIGS)
    programs |= set(map(guess_other_checks.read_only_checker, guesses["not_run"].value))
    pinned = {package_of(line) for lines in guesses["tools"].value.values() for line in lines}
    return found | guess_install.guess(evidence, found["manager"].value, sorted(programs - pinned))


def _without_empty_ones(guesses: Guesses) -> Guesses:
    """An empty `test` stays, since it is what keeps the tests from running."""
    for key in ("tools", "only", "never"):
        by_tool = {tool: value for tool, value in guesses[key].value.items() if value}
        guesses[key] = guesses[key]._replace(value=by_tool)
    return {key: guess for key, guess in guesses.items() if guess.value or key == "test"}
