"""Poetry installs into the gate's environment, so sources, logins and hashes are its own."""

import os
import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from uv_gate.base import files
from uv_gate.envs.environment import python_in
from uv_gate.envs.installing import require_success
from uv_gate.envs.managers import without_poetry
from uv_gate.envs.managers.base import Manager, planned
from uv_gate.project.checkout import Project
from uv_gate.project.requirements import Kind

_OUT_OF_DATE = "changed significantly"


class Poetry(Manager):
    title = "Poetry"
    lock_file = "poetry.lock"
    add = "poetry add"
    add_for_tests = "poetry add --group dev"
    remove = "poetry remove"
    relock = "poetry lock"

    def sources(self, project: Project) -> list[Mapping[str, Any]]:
        listed = project.manifest.get("tool", "poetry", "source") or ()
        return [each | _login(each.get("name", "")) for each in listed]

    def fill(self, project: Project, prefix: Path) -> bool:
        groups = [*_main_group(project), *planned(project, Kind.GROUP)]
        extras = planned(project, Kind.EXTRA)
        installer = self.installer(project)
        is_stale = False
        if (lines := without_poetry.requirements(project, installer, groups, extras)) is None:
            is_stale = self._run_poetry(project, prefix, groups, extras)
        elif lines:
            installer.pip_install(python_in(prefix), *lines)
        self.install_the_project(project, prefix)
        return is_stale

    def _run_poetry(
        self, project: Project, prefix: Path, groups: list[str], extras: list[str]
    ) -> bool:
        """Install with Poetry itself. Return whether the lock is stale."""
        install = ["install", "--no-root", *(f"--extras={name}" for name in extras)]
        if groups:
            install.append(f"--only={','.join(groups)}")
        with project.checkout.store.scratch() as scratch:
            poetry = partial(
                self.installer(project).manager,
                "poetry",
                "--no-interaction",
                "--no-ansi",
                VIRTUAL_ENV=str(prefix),
                CONDA_DEFAULT_ENV="",  # Under conda's base, Poetry 2.5 passes over VIRTUAL_ENV.
                # In its usual folder, Poetry would prefer the environment of `poetry env use`.
                POETRY_VIRTUALENVS_PATH=str(scratch),
            )
            result = poetry(*install) if self.lock(project) else None
            is_stale = bool(result and result.code and _OUT_OF_DATE in result.output)
            if not result or is_stale:
                # Poetry installs from a current lock alone, which must not land in the repository.
                _copy_the_declarations(project, scratch)
                if is_stale:
                    require_success(poetry("lock", folder=scratch), self.title)
                result = poetry(*install, folder=scratch)
        require_success(result, self.title)
        return is_stale


def _main_group(project: Project) -> list[str]:
    """Poetry 2.5 refuses the group `main` where the manifest lists nothing for it."""
    get = project.manifest.get
    is_listed = get("project", "dependencies") or get("project", "optional-dependencies")
    return ["main"] if is_listed or get("tool", "poetry", "dependencies") else []


def _login(source: str) -> dict[str, str]:
    start = "POETRY_HTTP_BASIC_" + re.sub(r"\W", "_", source).upper()
    return {key: os.environ.get(f"{start}_{key.upper()}", "") for key in ("username", "password")}


def _copy_the_declarations(project: Project, target: Path) -> None:
    """Copy Poetry's files, with each path to a local package leading where it did."""

    def from_the_target(found: re.Match[str]) -> str:
        return found[1] + (project.folder / found[2]).resolve().as_posix()

    for name in ("pyproject.toml", "poetry.toml", "poetry.lock"):
        if text := files.read_text(project.folder / name):
            moved = re.sub(r"""(\bpath\s*=\s*["'])([^"']+)""", from_the_target, text)
            files.write(target / name, moved.encode())
