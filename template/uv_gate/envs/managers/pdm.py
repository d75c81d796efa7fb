"""PDM installs into the gate's environment, so sources, logins and hashes are its own."""

import shutil
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from uv_gate.envs.environment import python_in
from uv_gate.envs.installing import require_success
from uv_gate.envs.managers.base import Manager, planned
from uv_gate.project.checkout import Project
from uv_gate.project.requirements import Kind


class Pdm(Manager):
    title = "PDM"
    lock_file = "pdm.lock"
    add = "pdm add"
    add_for_tests = "pdm add --dev"
    remove = "pdm remove"
    relock = "pdm lock"

    def sources(self, project: Project) -> list[Mapping[str, Any]]:
        listed = project.manifest.get("tool", "pdm", "source") or ()
        return [each for each in listed if each.get("type") != "find_links"]

    def fill(self, project: Project, prefix: Path) -> bool:
        groups = planned(project, Kind.GROUP)
        extras = planned(project, Kind.EXTRA)
        pdm = partial(
            self.installer(project).manager,
            "pdm",
            VIRTUAL_ENV=str(prefix),
            PDM_PYTHON=python_in(prefix),
            PDM_CHECK_UPDATE="false",
            PDM_NON_INTERACTIVE="1",
            COLUMNS="1000",  # PDM would break the lines of its errors.
        )
        lists = [f"--group={name}" for name in (*groups, *extras)]
        lists.append("--dev" if groups else "--prod")
        has_lock = bool(self.lock(project))
        is_stale = has_lock and pdm("lock", "--check").code != 0
        result = pdm("sync", "--no-self", *lists) if has_lock and not is_stale else None
        if not result or "not in lockfile" in result.output:
            # The lock that these lists need must not land in the repository.
            with project.checkout.store.scratch() as scratch:
                lists.append(f"--lockfile={scratch / self.lock_file}")
                if has_lock:
                    shutil.copy(project.folder / self.lock_file, scratch)
                    require_success(pdm("lock", "--update-reuse", *lists), self.title)
                    result = pdm("sync", "--no-self", *lists)
                else:
                    # `install` makes the lock too, which saves a start of PDM and so some seconds.
                    result = pdm("install", "--no-self", *lists)
        require_success(result, self.title)
        self.install_the_project(project, prefix)
        return is_stale
