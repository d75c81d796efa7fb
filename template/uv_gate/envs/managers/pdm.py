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
    add, add_for_tests, remove, relock = "pdm add", "pdm add --dev", "pdm remove", "pdm lock"

    def sources(self, project: Project) -> list[Mapping[str, Any]]:
        listed = project.manifest.get("tool", "pdm", "source") or ()
        return [each for each in listed if each.get("type") != "find_links"]

    def fill(self, project: Project, prefix: Path) -> bool:
        groups, extras = planned(project, Kind.GROUP), planned(project, Kind.EXTRA)
        pdm = partial(
            self.installer(project).manager,
            "pdm",
            VIRTUAL_ENV=str(prefix),
            PDM_PYTHON=python_in(prefix),
            PDM_CHECK_UPDATE="false",
            PDM_NON_INTERACTIVE="1",
            COLUMNS="1000",  # It would break the lines of its errors.
        )
        lists = [f"--group={name}" for name in (*groups, *extras)]
        lists.append("--dev" if groups else "--prod")
        checked = pdm("lock", "--check") if self.lock(project) else None
        is_stale = bool(checked and checked.code)
        result = pdm("sync", "--no-self", *lists) if checked and not is_stale else None
        if not result or "not in lockfile" in result.output:
            # The lock that these lists need must not land in the repository.
            with project.checkout.store.scratch() as scratch:
                lists.append(f"--lockfile={scratch / self.lock_file}")
                if checked:
                    shutil.copy(project.folder / self.lock_file, scratch)
                    require_success(pdm("lock", "--update-reuse", *lists), self.title)
                # `install` makes a missing lock, and each start of PDM takes seconds.
                result = pdm("sync" if checked else "install", "--no-self", *lists)
        require_success(result, self.title)
        self.install_the_project(project, prefix)
        return is_stale
