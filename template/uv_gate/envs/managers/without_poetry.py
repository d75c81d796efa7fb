"""A Poetry project with no lock and no source, on a machine with no Poetry.

Nothing of Poetry's is then left to follow but its notation, which its build backend translates.
Poetry itself would first resolve for every Python that the project allows, which takes minutes.
"""

import shutil
from collections.abc import Sequence

from uv_gate.envs.installing import Installer
from uv_gate.project.checkout import Project

_TRANSLATING = """\
import pathlib, sys
from poetry.core.factory import Factory
from packaging.utils import canonicalize_name

package = Factory().create_poetry(pathlib.Path.cwd()).package
groups, extras = (set(filter(None, each.split(","))) for each in sys.argv[1:])
for name in groups:
    for each in package.dependency_group(name).dependencies_for_locking:
        if each.source_type or each.source_name or each.allows_prereleases():
            sys.exit(1)
        if not each.is_optional() or set(each.in_extras) & set(map(canonicalize_name, extras)):
            print(each.to_pep_508(with_extras=False))
"""


def requirements(
    project: Project, installer: Installer, groups: Sequence[str], extras: Sequence[str]
) -> list[str] | None:
    """Return the requirements, or None where Poetry is needed, as for a dependency from git."""
    has_its_files = any((project.folder / name).exists() for name in ("poetry.lock", "poetry.toml"))
    if has_its_files or project.manifest.get("tool", "poetry", "source") or shutil.which("poetry"):
        return None
    start = ("tool", "run", "-q", "--from=poetry-core>=2", "--with=packaging", "python", "-Ic")
    result = installer.uv(*start, _TRANSLATING, ",".join(groups), ",".join(extras))
    return None if result.code else result.stdout.splitlines()
