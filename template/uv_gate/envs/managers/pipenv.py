"""Pipenv installs into the gate's environment, so sources, logins and hashes are its own."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from uv_gate.base import files
from uv_gate.envs.installing import require_success
from uv_gate.envs.managers.base import Manager
from uv_gate.project.checkout import Project


class Pipenv(Manager):
    title = "Pipenv"
    lock_file = "Pipfile.lock"
    add = "pipenv install"
    add_for_tests = "pipenv install --dev"
    remove = "pipenv uninstall"
    relock = "pipenv lock"

    def sources(self, project: Project) -> list[Mapping[str, Any]]:
        pipfile = files.parse_toml("Pipfile", files.read(project.folder / "Pipfile"))
        return list(pipfile.get("source", ()))

    def fill(self, project: Project, prefix: Path) -> bool:
        pipenv = partial(
            self.installer(project).manager,
            "pipenv",
            VIRTUAL_ENV=str(prefix),
            PIPENV_IGNORE_VIRTUALENVS="0",
            PIPENV_VERBOSITY="-1",
        )
        has_lock = bool(self.lock(project))
        is_stale = has_lock and bool(pipenv("verify").code)
        install = ["sync"] if has_lock and not is_stale else ["install", "--skip-lock"]
        require_success(pipenv(*install, "--dev"), self.title)
        self.install_the_project(project, prefix)
        return is_stale
