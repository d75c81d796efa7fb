"""With uv, the project's `.venv` serves as long as the lock only adds to it."""

import os
import re
from functools import partial
from pathlib import Path

from uv_gate.base import files, process, uv_version
from uv_gate.base.errors import NotVerifiedError
from uv_gate.base.slots import Slot
from uv_gate.envs import own_environment
from uv_gate.envs.environment import Environment, python_in
from uv_gate.envs.installing import require_success
from uv_gate.envs.managers.base import Manager, planned
from uv_gate.envs.managers.pip import request
from uv_gate.project import requirements
from uv_gate.project.checkout import Project
from uv_gate.project.requirements import Kind

# The removal of a local package does not count, since that is brought up to date in any case.
_WOULD_REMOVE = re.compile(r"(?m)^Would replace|^ - (?!.*\(from file:.*(?<!\.whl)\)$)")
_OF_A_USER = re.compile(r"UV_(\w*INDEX(_URL)?|EXCLUDE_NEWER|FIND_LINKS|CONFIG_FILE)$")
_CONFIG_FOLDERS = ("XDG_CONFIG_HOME", "XDG_CONFIG_DIRS", "APPDATA")
_HASHES = Slot("environments/uv-hashes", dict[str, str])
"""This holds the hash that each file of the lock had when the gate first saw it."""


class Uv(Manager):
    title = "uv"
    lock_file = "uv.lock"
    add = "uv add"
    add_for_tests = "uv add --dev"
    remove = "uv remove"
    relock = "uv lock"

    def environment(self, project: Project) -> Environment:
        """What a sync would remove from `.venv` is the user's choice, or no longer declared."""
        installer = self.installer(project)
        if not self.lock(project):
            if project.checkout.was_adopted and not project.manifest.is_workspace:
                return own_environment.provide(project, partial(self._fill_unlocked, project))
            require_success(installer.uv("lock"), "uv")  # This is a new project's first run.
        sync = [*self._sync(project), *self._lists(project)]
        dry_run = installer.uv(*sync, "--dry-run")
        if dry_run.code or _WOULD_REMOVE.search(dry_run.output) or self._has_a_new_hash(project):
            return super().environment(project)
        if "Would make no changes" not in dry_run.output or "Would create" in dry_run.output:
            require_success(installer.uv(*sync, "--inexact"), "uv")
        return Environment(project.folder / (os.getenv("UV_PROJECT_ENVIRONMENT") or ".venv"))

    def fill(self, project: Project, prefix: Path) -> bool:
        installer = self.installer(project)
        place = {"UV_PROJECT_ENVIRONMENT": str(prefix)}
        result = installer.uv(*self._sync(project), *self._lists(project), **place)
        if result.code and "needs to be updated" in installer.uv("lock", "--check").output:
            # A stale lock may lack a group. The lock check says so, once there is an environment.
            require_success(installer.uv(*self._sync(project), **place), "uv")
            installer.pip_install(python_in(prefix), "-r", "pyproject.toml", *self._lists(project))
        else:
            require_success(result, "uv")
        return False

    def _fill_unlocked(self, project: Project, prefix: Path) -> bool:
        """`uv sync` would leave a lock in a repository that keeps none."""
        for_developers = requirements.texts_in(
            project.manifest.get("tool", "uv", "dev-dependencies")
        )
        self.installer(project).pip_install(python_in(prefix), *request(project), *for_developers)
        return False

    def is_stale(self, project: Project, environment: Environment) -> bool:
        if too_old := uv_version.why_too_old(project.folder):
            raise NotVerifiedError(too_old)
        # Offline is quick and enough for a current lock, unless uv must build to learn a version.
        for offline in (["--offline"], []):
            result = self.installer(project).uv("lock", "--check", *offline)
            if not result.code or self._is_current_for_others(project):
                return False
            if _says_stale(result.output):
                return True
        raise NotVerifiedError(
            f"uv could not check the lock. Fix what it names.\n{result.output[:1500]}"
        )

    def _is_current_for_others(self, project: Project) -> bool:
        """To uv, a mirror or a cut-off date in the user's own settings outdates every lock."""
        env = {k: v for k, v in process.clean_environment().items() if not _OF_A_USER.match(k)}
        with project.checkout.store.scratch() as empty:
            env |= dict.fromkeys(_CONFIG_FOLDERS, str(empty)) | {"UV_NO_SYSTEM_CONFIG": "1"}
            command = [process.uv(), "lock", "--check", "--offline"]
            with process.run(command, project.folder, env, project.checkout.deadline) as output:
                return not output.code

    def _has_a_new_hash(self, project: Project) -> bool:
        """uv checks a hash only as it installs, so `.venv` would hide a wrong one."""
        store = project.checkout.store
        lock = files.read_text(project.folder / self.lock_file)
        locked = dict(re.findall(r'/([^/"]+)", hash = "([^"]+)"', lock))
        known = _HASHES.read(store.usual, project.name) or {}
        first = {name: known.get(name, value) for name, value in locked.items()}
        if first != known:
            _HASHES.write(store, first, project.name)
        return first != locked

    def _sync(self, project: Project) -> list[str]:
        if project.manifest.is_workspace:
            return ["sync", "--frozen", "--all-packages"]
        return ["sync", "--frozen"]

    def _lists(self, project: Project) -> list[str]:
        groups = [f"--group={name}" for name in planned(project, Kind.GROUP)]
        return groups + [f"--extra={name}" for name in planned(project, Kind.EXTRA)]


def _says_stale(output: str) -> bool:
    """uv resolves, and so asks the network, only once it has found the lock out of date."""
    has_resolved = "No solution" in output or "to fetch" in output
    is_online = "network was disabled" not in output and "Failed to build" not in output
    return "needs to be updated" in output or (has_resolved and is_online)
