"""A PDM project with no lock and no source, on a machine with no trace of PDM.

Nothing of PDM's is then left to follow but its lists, and PDM takes seconds to resolve even a few.
"""

import os
import re
import shutil
from collections.abc import Collection

from uv_gate.project import requirements
from uv_gate.project.checkout import Project
from uv_gate.project.requirements import Kind, package_of

_HOMES = ("~/.config", "~/Library/Application Support", "/Library/Application Support", "/etc/xdg")
_HOME_VARIABLES = ("XDG_CONFIG_HOME", "LOCALAPPDATA", "PROGRAMDATA")
_STEERING = ("source", "resolution", "options", "plugins", "workspace")


def lines(project: Project, groups: Collection[str], extras: Collection[str]) -> list[str] | None:
    """None where PDM is needed, as for a dependency by path or from git."""
    if _is_on_this_machine() or _is_steered(project):
        return None
    chosen = {Kind.DEPENDENCIES: [""], Kind.GROUP: groups, Kind.EXTRA: extras}
    declared = requirements.declared(project.manifest)
    found = [x for each in declared if each.name in chosen.get(each.kind, ()) for x in each.lines]
    own = package_of(project.manifest.name)
    is_plain = all(package_of(x) not in ("", own) and "@" not in x for x in found)
    return found if is_plain else None


def _is_on_this_machine() -> bool:
    """Its config, or a variable, may name a private index."""
    homes = [*map(os.path.expanduser, _HOMES), *filter(None, map(os.getenv, _HOME_VARIABLES))]
    return (
        bool(shutil.which("pdm"))
        or any(name.startswith(("PDM_PYPI", "PDM_CONFIG")) for name in os.environ)
        or any(os.path.exists(os.path.join(home, "pdm")) for home in homes)
    )


def _is_steered(project: Project) -> bool:
    table, get = project.manifest.get("tool", "pdm") or {}, project.manifest.get
    return (
        any((project.folder / name).exists() for name in ("pdm.lock", "pdm.toml", ".pdm.toml"))
        or any(key in table for key in _STEERING)
        or any(re.match(r"(pre|post)_(install|lock)", name) for name in table.get("scripts", ()))
        or "dependencies" in str(get("project", "dynamic"))
    )
