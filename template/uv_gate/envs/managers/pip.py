"""Install pip's files from pip's own indexes, or use a `.venv` that the user fills by hand."""

import os
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from uv_gate.base import files
from uv_gate.envs import own_environment, pip_config
from uv_gate.envs.environment import Environment, python_in
from uv_gate.envs.installing import Installer
from uv_gate.envs.managers.base import Manager, editable, is_installed, planned
from uv_gate.project import requirements
from uv_gate.project.checkout import Project
from uv_gate.project.requirements import Kind


class Pip(Manager):
    title = "pip"
    lock_file = "pylock.toml"
    relock = "pip lock ."

    def installer(self, project: Project) -> Installer:
        """Asking pip takes a moment, so that waits until something is to be installed."""
        index = partial(pip_config.index_variables, project)
        return replace(super().installer(project), index=cache(index))

    def environment(self, project: Project) -> Environment:
        indexes = partial(pip_config.index_fingerprints, project)
        return own_environment.provide(project, partial(self.fill, project), indexes=indexes)

    def fill(self, project: Project, prefix: Path) -> bool:
        installer = self.installer(project)
        python = python_in(prefix)
        is_stale = False
        if self.lock(project):
            installer.pip_install(python, "-r", self.lock_file, *self._locked_lists(project))
            if project.manifest.has_project_table:
                dry_run = installer.pip_install(python, "--dry-run", "-r", "pyproject.toml")
                is_stale = "Would make no changes" not in dry_run
        with project.checkout.store.scratch() as scratch:
            files.write(listed := scratch / "packages.txt", "\n".join(_lines(project)).encode())
            # The file is given as a URL, since uv splits the value of this option at spaces.
            installer.pip_install(python, *request(project), "-r", listed.as_uri())
        return is_stale

    def _locked_lists(self, project: Project) -> list[str]:
        """A lock may hold groups and extras, which it gives only when they are asked for."""
        lock = files.parse_toml(self.lock_file, files.read(project.folder / self.lock_file))
        groups = set(project.plan.groups).intersection(lock.get("dependency-groups", ()))
        extras = set(project.plan.extras).intersection(lock.get("extras", ()))
        return [*(f"--group={name}" for name in groups), *(f"--extra={name}" for name in extras)]


def request(project: Project) -> list[str]:
    """Return the arguments of `uv pip install` for the project and the plan's lists."""
    lists = [f"--group={name}" for name in planned(project, Kind.GROUP)]
    for name in project.plan.requirements:
        if (file := project.folder / name).is_file():
            lists += ["-r", file.as_uri()]
    if is_installed(project):
        # uv passes over an extra that does not exist, and setup.py may compute its extras.
        return [*lists, *editable(project, project.plan.extras)]
    if project.manifest.has_project_table:
        extras = [f"--extra={name}" for name in planned(project, Kind.EXTRA)]
        return [*lists, "-r", "pyproject.toml", *extras]
    return lists


def _lines(project: Project) -> list[str]:
    """A setup.py that is not built gives its requirements as it spells them."""
    lines = list(project.plan.packages)
    if not is_installed(project) and not project.manifest.has_project_table:
        for source in requirements.declared(project.manifest):
            is_chosen = source.kind is Kind.EXTRA and source.name in project.plan.extras
            if is_chosen or source.origin == "install_requires":
                lines += source.lines
    return lines


class UsersVenv(Pip):
    """This serves a project that declares nothing, so that its `.venv` is all that is known."""

    title = "your .venv"

    def environment(self, project: Project) -> Environment:
        users = Environment(project.folder / ".venv", is_users_own=True)
        return users if os.path.exists(users.python) else super().environment(project)

    def how_to_add_by_hand(self, project: Project) -> str:
        return "ask the user to install it into .venv"
