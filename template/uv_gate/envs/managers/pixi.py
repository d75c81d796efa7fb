"""pixi keeps its environments itself, in `.pixi/`, exactly as the lock has them."""

import json
import shutil
from functools import partial
from pathlib import Path
from typing import NamedTuple

from uv_gate.base.slots import Slot
from uv_gate.base.store import digest
from uv_gate.envs import own_environment
from uv_gate.envs.environment import Environment
from uv_gate.envs.installing import InstallError, succeeded
from uv_gate.envs.managers.base import Manager
from uv_gate.project.checkout import Project


class _Activated(NamedTuple):
    key: str
    variables: dict[str, str]
    is_lock_stale: bool
    packages: str = ""

    @property
    def environment(self) -> Environment:
        others = tuple((k, v) for k, v in self.variables.items() if k.upper() != "PATH")
        prefix = Path(self.variables["CONDA_PREFIX"])
        return Environment(
            prefix, is_users_own=True, is_lock_stale=self.is_lock_stale, activation=others
        )


_ACTIVATED = Slot("environments/pixi", _Activated)


class Pixi(Manager):
    title = "pixi"
    lock_file = "pixi.lock"
    add, add_for_tests, remove, relock = "pixi add", "pixi add", "pixi remove", "pixi lock"

    def environment(self, project: Project) -> Environment:
        store, key = project.checkout.store, digest(own_environment.declarations(project))
        known = _ACTIVATED.read(store.usual, project.name)
        if not known or (known.key, known.packages) != (key, known.environment.packages):
            known = self._activate(project, key)
            _ACTIVATED.write(
                store, known._replace(packages=known.environment.packages), project.name
            )
        return known.environment

    def _activate(self, project: Project, key: str) -> _Activated:
        pixi = shutil.which("pixi") or shutil.which("pixi", path=Path.home() / ".pixi/bin")
        if not pixi:
            raise InstallError(
                "pixi is not on PATH. Install it from https://pixi.sh, and run again."
            )
        if not self.lock(project):
            raise InstallError("there is no pixi.lock, and the gate writes none. Run: pixi lock")
        name = project.plan.environment or "default"
        hook = partial(self.installer(project).run, pixi, "shell-hook", "--json", "-e", name)
        done = hook("--locked")
        is_stale = bool(done.code) and "up-to-date" in done.said
        done = hook("--frozen") if is_stale else done
        succeeded(done, self.title)
        return _Activated(key, json.loads(done.printed)["environment_variables"], is_stale)
