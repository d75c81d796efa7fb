"""pixi keeps its environments itself, in `.pixi/`, exactly as the lock has them."""

import json
import shutil
from functools import partial
from pathlib import Path

from uv_gate.base import files
from uv_gate.envs.environment import Environment
from uv_gate.envs.installing import InstallError, require_success
from uv_gate.envs.managers.base import Manager
from uv_gate.project.checkout import Project


class Pixi(Manager):
    title = "pixi"
    lock_file = "pixi.lock"
    add = "pixi add"
    add_for_tests = "pixi add"
    remove = "pixi remove"
    relock = "pixi lock"

    def environment(self, project: Project) -> Environment:
        """Ask pixi in each run. Its variables may hold secrets, so they are never stored."""
        # Releases before 0.3.0 stored them here.
        files.remove_tree(project.checkout.store.folder / "environments/pixi")
        pixi = shutil.which("pixi") or shutil.which("pixi", path=Path.home() / ".pixi/bin")
        if not pixi:
            raise InstallError(
                "pixi is not on PATH. Install it from https://pixi.sh, and run again."
            )
        if not self.lock(project):
            raise InstallError("there is no pixi.lock, and the gate writes none. Run: pixi lock")
        name = project.plan.environment or "default"
        activate = partial(self.installer(project).run, pixi, "shell-hook", "--json", "-e", name)
        result = activate("--locked")
        is_stale = result.code != 0 and "up-to-date" in result.output
        if is_stale:
            result = activate("--frozen")
        require_success(result, self.title)
        variables = json.loads(result.stdout)["environment_variables"]
        return Environment(
            Path(variables["CONDA_PREFIX"]),
            is_users_own=True,
            is_lock_stale=is_stale,
            activation=tuple(each for each in variables.items() if each[0].upper() != "PATH"),
        )
