"""Guess the plan of each project in a checkout."""

import posixpath
from dataclasses import replace
from typing import NamedTuple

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
_Covers = dict[str, list[str]]
"""Each folder that is to have an entry in the plan maps to the globs that its entry `covers`."""


class Guessed(NamedTuple):
    evidence: Evidence
    guesses: Guesses
    question: Question | None


def guess(checkout: Checkout) -> dict[str, Guessed]:
    """Return the guesses for each project, by its name."""
    covers: _Covers = {name: [] for name in _folders_to_list(checkout)}
    projects = _projects(checkout, covers)
    tasks = list(readers.tasks(checkout, [project.name for project in projects]))
    steps = [step for task in tasks for step in follow_tasks.steps(task, tasks)]
    covers |= _workspaces_with_one_command([Evidence(each, tasks, steps) for each in projects])
    by_name = {
        project.name: _guess_commands(Evidence(project, tasks, steps))
        for project in _projects(checkout, covers)
    }
    every_guess = [guess for each in by_name.values() for guess in each.guesses.values()]
    planned_steps = [step for guess in every_guess for step in guess.steps]
    for name, (evidence, guesses, question) in by_name.items():
        guesses["covers"] = Guess(covers.get(name), "one command tests them all")
        guesses["not_run"] = guess_other_checks.not_run(evidence, planned_steps)
        guesses |= _guess_installs(evidence, guesses)
        by_name[name] = Guessed(evidence, _without_empty_ones(guesses), question)
    return by_name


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


def _projects(checkout: Checkout, covers: _Covers) -> list[Project]:
    """Return the projects as they are under a plan with these entries, and always the root."""
    tables = [{"path": name, "covers": globs} for name, globs in covers.items()]
    draft = tomlkit.dumps({"version": plan_file.VERSION, "project": tables})
    with_the_draft = replace(checkout, settings=checkout.settings._replace(plan=draft))
    projects = [with_the_draft.top]
    for project in with_the_draft.projects:
        projects += [project.home, project]
    return list(dict.fromkeys(projects))


def _workspaces_with_one_command(evidence: list[Evidence]) -> _Covers:
    """A root that runs the tests stands for each member that has no test command of its own."""
    covers: _Covers = {}
    for each in evidence:
        project = each.project
        if project.home is not project and guess_tests.test_steps(each):
            covers[project.name] = []
        elif project.manifest.is_workspace and guess_tests.has_a_command(each):
            covers[project.name] = _member_globs(project)
    return covers


def _member_globs(project: Project) -> list[str]:
    """The workspace's own globs are preferred, so that a later member is covered too."""
    workspace = project.manifest.get("tool", "uv", "workspace")
    if workspace.get("exclude"):
        folders = project.manifest.member_folders
        return sorted(folder.relative_to(project.folder).as_posix() for folder in folders)
    return texts_in(workspace.get("members"))


def _guess_commands(evidence: Evidence) -> Guessed:
    for_tests, question = guess_tests.guess(evidence)
    for_tools = guess_tools.guess(evidence)
    guesses = for_tests | for_tools
    if plugins := for_tests.get("tools"):
        guesses["tools"] = plugins._replace(value=plugins.value | for_tools["tools"].value)
    if any(step.program == "prek" for step in evidence.own_steps):
        guesses["hooks"] = Guess("prek", "your commands run it")
    return Guessed(evidence, guesses, question)


def _guess_installs(evidence: Evidence, commands: Guesses) -> Guesses:
    project = evidence.project
    if project.home is not project:
        return {"manager": Guess("uv", "a member of the uv workspace")}
    guesses = guess_manager.guess(evidence)
    manager = guesses["manager"].value
    if manager in ("conda", "pixi"):
        return guesses
    return guesses | guess_install.guess(evidence, manager, _programs_to_install(commands))


def _programs_to_install(commands: Guesses) -> list[str]:
    """Return the programs that the checks run, apart from those whose version a hook gives."""
    checks = (commands[key] for key in commands.keys() & {"lint", "format", "types"})
    words = {word for check in checks for line in texts_in(check.value) for word in line.split()}
    programs = words & set(tool_names.CONFIGS)
    programs |= set(map(guess_other_checks.read_only_checker, commands["not_run"].value))
    pinned = {package_of(line) for lines in commands["tools"].value.values() for line in lines}
    return sorted(programs - pinned)


def _without_empty_ones(guesses: Guesses) -> Guesses:
    """An empty `test` stays, since it is what keeps the tests from running."""
    for key in ("tools", "only", "never"):
        by_tool = {tool: value for tool, value in guesses[key].value.items() if value}
        guesses[key] = guesses[key]._replace(value=by_tool)
    return {key: guess for key, guess in guesses.items() if guess.value or key == "test"}
