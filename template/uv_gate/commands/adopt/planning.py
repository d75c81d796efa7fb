"""Guess how each project is installed and checked, and write that down."""

import json
import posixpath
import shutil
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from uv_gate.base import files, paths
from uv_gate.base.errors import NotVerifiedError
from uv_gate.base.roots import LAUNCHER
from uv_gate.commands.adopt import (
    found_settings,
    guess_install,
    guess_others,
    guess_tests,
    guess_tools,
    plan_writing,
    reading,
)
from uv_gate.commands.adopt.guesses import Evidence, Guess, Guesses
from uv_gate.commands.adopt.reading import hook_configs
from uv_gate.envs import pip_config
from uv_gate.project import plan as plan_file
from uv_gate.project import plan_sources, requirements
from uv_gate.project.checkout import NO_PROJECTS_IN, Checkout
from uv_gate.project.command import Command
from uv_gate.project.plan import PROGRAMS
from uv_gate.project.requirements import package_of

_LISTS = ("requirements.txt", "Pipfile", "environment.yml", "environment.yaml", "pixi.toml")


class Planned(NamedTuple):
    is_new: bool
    """Whether it runs something else than before."""
    evidence: dict[str, Evidence]
    """By project."""
    doubts: list[str]
    """What could not be read."""


def write(root: Path) -> Planned:
    checkout = Checkout.open(root)
    if checkout.plan.problem:
        raise NotVerifiedError(checkout.plan.problem)
    earlier, checkout = checkout.plan, _with_every_project(checkout)
    projects = list(
        dict.fromkeys([checkout.top, *(each for p in checkout.projects for each in (p.home, p))])
    )
    if shutil.which("pip") and not any(checkout.root.glob("*.lock")):
        pip_config.start_asking(checkout.top)
    steps, doubts = reading.steps(checkout, [project.name for project in projects])
    evidence = {each.name: Evidence(each, steps, hook_configs.of(each)) for each in projects}
    guessed = {name: _guess(each) for name, each in evidence.items()}
    for step in (step for each in guessed.values() for step in each["test"].steps[:1]):
        if any(word.startswith("docker") for word in step.launcher):
            doubts.append(
                f"{step.written_in.origin} runs the tests in a container, and the gate runs them "
                "on this machine, without the container's variables."
            )
    is_new = False
    if checkout.was_adopted or earlier.projects or not _is_as_rendered(checkout, guessed):
        is_new = plan_writing.write(root, guessed, _sources(checkout, evidence, guessed))
    found_settings.write(Checkout.open(root), earlier, evidence.values())
    return Planned(is_new, evidence, doubts)


def _guess(evidence: Evidence) -> Guesses:
    tests, tools = guess_tests.guess(evidence), guess_tools.guess(evidence)
    found = tests | tools
    if "tools" in tests and "tools" in tools:
        both = (tests["tools"], tools["tools"])
        found["tools"] = Guess(both[0].value | both[1].value, f"{both[0].origin}; {both[1].origin}")
    lines = {key: requirements.texts_in(found[key].value) for key in PROGRAMS if key in found}
    programs = [Command.parse(line, PROGRAMS[key]).program for key in lines for line in lines[key]]
    pinned = [
        package_of(x) for each in found.get("tools", Guess({}, "")).value.values() for x in each
    ]
    found |= guess_install.guess(evidence, found, [p for p in programs if p not in pinned])
    return found | guess_others.guess(evidence, found)


def _with_every_project(checkout: Checkout) -> Checkout:
    """An application may have no manifest, and only a list of requirements in its own folder."""
    if any(checkout.root.glob("requirements*")) or (checkout.root / "pyproject.toml").exists():
        return checkout
    lists = (path for path in checkout.tree.files if posixpath.basename(path) in _LISTS)
    folders = [
        folder
        for folder in sorted(set(map(posixpath.dirname, lists)))
        if folder and not checkout.project_at(folder).name and not folder.startswith(".")
        if NO_PROJECTS_IN.isdisjoint(folder.split("/"))
        if any(paths.is_python(p) and paths.is_within(p, folder) for p in checkout.tree.files)
    ]
    entries = (
        f"[[project]]\npath = {json.dumps(name)}\n" for name in {*folders, *checkout.plan.projects}
    )
    stub = "\n".join([f"version = {plan_file.VERSION}", *entries])
    return (
        replace(checkout, settings=checkout.settings._replace(plan=stub)) if folders else checkout
    )


def _is_as_rendered(checkout: Checkout, guessed: dict[str, Guesses]) -> bool:
    """Such a project needs no plan, unless it has come to have commands or lists of its own."""
    found = guessed[""]
    is_bare = (
        found["manager"].value == "uv" and found["test"].value == "pytest" and len(guessed) == 1
    )
    has_own_commands = any(guess.steps for key, guess in found.items() if key != "test")
    is_usual = found.keys() <= {"manager", "test", "lint", "format", "types"}
    return is_bare and is_usual and not has_own_commands and (checkout.root / LAUNCHER).exists()


def _sources(
    checkout: Checkout, evidence: dict[str, Evidence], guessed: dict[str, Guesses]
) -> dict[str, str]:
    steps = [step for each in guessed.values() for guess in each.values() for step in guess.steps]
    named = {task.file for step in steps for task in (step.task, step.written_in)}
    origins = " ".join(guess.origin for each in guessed.values() for guess in each.values())
    named |= {
        hook.file for each in evidence.values() for hook in each.hooks if hook.file in origins
    }
    return {
        path: plan_sources.mark(path, files.read(checkout.root / path)) for path in sorted(named)
    }
