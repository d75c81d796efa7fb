"""What the gate needs to know of a package manager."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from uv_gate.base import paths
from uv_gate.envs import own_environment
from uv_gate.envs.environment import Environment, python_in
from uv_gate.envs.installing import Installer
from uv_gate.project import requirements
from uv_gate.project.checkout import Project
from uv_gate.project.requirements import Kind, package_of


class Manager:
    title: str
    lock_file = ""
    add = ""
    """This command adds a dependency. Where it is empty, a person edits a file."""
    add_for_tests = ""
    remove = ""
    relock = ""

    def environment(self, project: Project) -> Environment:
        """Return an environment with all that the plan lists, or raise InstallError."""
        return own_environment.provide(project, partial(self.fill, project))

    def fill(self, project: Project, prefix: Path) -> bool:
        """Install into a new virtual environment. Return whether the lock is stale."""
        raise NotImplementedError

    def installer(self, project: Project) -> Installer:
        return Installer(project.folder, project.checkout.store, project.checkout.deadline)

    def sources(self, project: Project) -> list[Mapping[str, Any]]:
        """Return the manager's own indexes, with `url` and maybe `username` and `password`."""
        return []

    def installer_with_sources(self, project: Project) -> Installer:
        """Return an installer for packages outside the manager's files, which may be private."""
        if not (sources := [each for each in self.sources(project) if each.get("url")]):
            return self.installer(project)
        return replace(self.installer(project), index=partial(_as_uvs_variables, sources))

    def lock(self, project: Project) -> str:
        """Return the name of the project's lock, or an empty string if it has none."""
        return self.lock_file if (project.folder / self.lock_file).is_file() else ""

    def is_stale(self, project: Project, environment: Environment) -> bool:
        return environment.is_lock_stale

    def how_to_add_by_hand(self, project: Project) -> str:
        """A list for the tests or the tools is no place for what the code needs."""
        names = [*project.plan.requirements, *paths.MANIFESTS]
        names.sort(key=lambda name: any(word in name for word in ("dev", "test", "lint", "doc")))
        existing = (name for name in names if (project.folder / name).exists())
        return f"list it in {next(existing, 'requirements.txt')}, and the gate installs it"

    def install_the_project(self, project: Project, prefix: Path) -> None:
        """Install the project itself as editable, on top of its dependencies."""
        if is_installed(project):
            self.installer(project).pip_install(python_in(prefix), "--no-deps", *editable(project))


def _as_uvs_variables(sources: list[Mapping[str, Any]]) -> dict[str, str]:
    """uv takes a package from the first of them that knows its name."""
    found, named = {}, []
    for number, source in enumerate(sources):
        named.append(f"source{number}={os.path.expandvars(source['url'])}")
        for key in ("username", "password"):
            if value := source.get(key):
                found[f"UV_INDEX_SOURCE{number}_{key.upper()}"] = os.path.expandvars(value)
    return found | {"UV_INDEX": " ".join(named)}


def is_installed(project: Project) -> bool:
    return project.plan.editable and project.manifest.is_installable


def editable(project: Project, extras: Sequence[str] = ()) -> list[str]:
    """Return the arguments of `uv pip install` for the project itself."""
    arguments = ["-e", f".[{','.join(extras)}]" if extras else "."]
    if name := package_of(project.manifest.name):
        # From uv's cache, the project would come without what its build writes into the tree.
        arguments.append(f"--reinstall-package={name}")
    return arguments


def planned(project: Project, kind: Kind) -> list[str]:
    """Return the plan's groups or extras, as far as the project has them today."""
    declared = {s.name for s in requirements.in_workspace(project.manifest) if s.kind is kind}
    return [name for name in getattr(project.plan, kind) if name in declared]
