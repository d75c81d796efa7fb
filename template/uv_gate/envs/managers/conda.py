"""conda, mamba or micromamba. The user's environment serves until its file changes without it."""

import os
import shutil
from functools import partial
from pathlib import Path

from uv_gate.base import files
from uv_gate.base.slots import Slot
from uv_gate.base.store import digest
from uv_gate.envs import own_environment
from uv_gate.envs.environment import Environment, python_in
from uv_gate.envs.installing import InstallError, require_success
from uv_gate.envs.managers.base import Manager
from uv_gate.project import requirements
from uv_gate.project.checkout import Project

_PROGRAMS = ("micromamba", "mamba", "conda")
_LAST_SEEN = Slot("environments/conda", tuple[str, str])
"""This holds fingerprints of the environment file and of the user's packages."""


class Conda(Manager):
    title = "conda"

    def environment(self, project: Project) -> Environment:
        if (users := self._users_own(project)) and _has_kept_up(project, users):
            return users
        return own_environment.provide(project, partial(self.fill, project), is_venv=False)

    def fill(self, project: Project, prefix: Path) -> bool:
        installer = self.installer(project)
        program = _program()
        if not program:
            raise InstallError(
                f"no conda environment is current for {_file(project)}, and none of "
                f"{', '.join(_PROGRAMS)} is on PATH. Update and activate the environment before "
                "you start the agent, or install one of them."
            )
        create = ["env", "create", "--prefix", str(prefix), "--file", _file(project)]
        result = installer.run(program, *create, CONDA_ALWAYS_YES="true", MAMBA_ALWAYS_YES="true")
        require_success(result, self.title)
        self.install_the_project(project, prefix)
        return False

    def how_to_add_by_hand(self, project: Project) -> str:
        return f"list it in {_file(project)}, and the gate installs it"

    def _users_own(self, project: Project) -> Environment | None:
        """Return the environment that the plan names, or with no name there the active one."""
        name = project.plan.environment
        active = os.environ.get("CONDA_PREFIX")
        is_base = os.environ.get("CONDA_DEFAULT_ENV") == "base"
        if active and (Path(active).name == name if name else not is_base):
            return Environment(Path(active), is_users_own=True)
        # All three programs list their environments there, and asking one takes a second.
        known = map(Path, files.read_text(Path.home() / ".conda/environments.txt").splitlines())
        named = (each for each in known if name == each.name and os.path.exists(python_in(each)))
        return next((Environment(prefix, is_users_own=True) for prefix in named), None)


def _has_kept_up(project: Project, users: Environment) -> bool:
    """Tell whether the user's environment has changed too, if the environment file has."""
    store = project.checkout.store
    declared = digest(requirements.in_file(project.folder / _file(project)))
    last_declared, last_packages = _LAST_SEEN.read(store.usual, project.name) or ("", "")
    if last_packages == users.packages:
        return last_declared == declared
    _LAST_SEEN.write(store, (declared, users.packages), project.name)
    return True


def _file(project: Project) -> str:
    return next(iter(project.plan.requirements), "environment.yml")


def _program() -> str | None:
    """An activated shell knows them as functions, and names their programs in these variables."""
    for name in (*_PROGRAMS, os.environ.get("MAMBA_EXE", ""), os.environ.get("CONDA_EXE", "")):
        if program := shutil.which(name):
            return program
    return None
