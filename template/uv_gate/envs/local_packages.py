"""Packages that were installed from a folder. They are tested as that folder is now."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlparse

from uv_gate.base import files, paths
from uv_gate.base.store import digest
from uv_gate.envs import layers
from uv_gate.envs.environment import Environment
from uv_gate.envs.installing import Installer, undoing_litter
from uv_gate.git import stamps

_MOST_ENTRIES = 20_000
_BUILDS = ("build", "*.egg-info", "*/*.egg-info")
_GONE = b'raise ModuleNotFoundError(f"No module named {__name__!r}", name=__name__)\n'


class Local(NamedTuple):
    folder: Path
    is_editable: bool
    record: Path
    """The list of the files that were installed."""


def find(environment: Environment) -> list[Local]:
    found = []
    for site in environment.sites:
        for file in sorted(site.glob("*.dist-info/direct_url.json")):
            origin = files.parse_json(str(file), files.read(file))
            if "dir_info" in origin and (folder := _folder(origin["url"])).is_dir():
                is_editable = bool(origin["dir_info"].get("editable"))
                found.append(Local(folder.resolve(), is_editable, file.with_name("RECORD")))
    return found


def brought_up_to_date(installer: Installer, environment: Environment, root: Path) -> Environment:
    """A manager installs a copy by default, and keeps it until the package's manifest changes."""
    others = [each for each in find(environment) if each.folder != installer.folder]
    copied = [each.folder for each in others if not each.is_editable]
    unseen = [each.folder for each in others if not each.folder.is_relative_to(root)]
    if not copied and not unseen:
        return environment

    def fill(draft: Path) -> None:
        for folder in copied:
            _install_afresh(installer, environment, folder, draft)
        for record in (each.record for each in others if not each.is_editable):
            _hide_what_is_gone(record, draft)

    mark = digest([_stamps(folder) for folder in sorted({*copied, *unseen})])
    fresh = (
        [layers.made(installer, "local", digest(environment.packages, mark), fill)]
        if copied
        else []
    )
    return replace(environment, layers=(*fresh, *environment.layers), local_code=mark)


def remove_new_builds(environment: Environment, since: float) -> None:
    """setuptools leaves them in the folder of each package that it has copied."""
    copied = (each.folder for each in find(environment) if not each.is_editable)
    for build in [path for folder in copied for glob in _BUILDS for path in folder.glob(glob)]:
        if build.is_dir() and all(p.lstat().st_ctime >= since for p in (build, *build.rglob("*"))):
            files.remove_tree(build)


def _install_afresh(
    installer: Installer, environment: Environment, folder: Path, layer: Path
) -> None:
    """setuptools would pack whatever it once left in `build/` into every later build."""
    with installer.store.scratch() as scratch, undoing_litter(folder):
        config, base = scratch / "setuptools.cfg", str(scratch / "build").replace("%", "%%")
        files.write(config, f"[build]\nbuild_base = {base}\n".encode())
        request = ["--no-deps", "--reinstall", "--target", str(layer), str(folder)]
        installer.pip_install(environment.python, *request, DIST_EXTRA_CONFIG=str(config))


def _hide_what_is_gone(record: Path, layer: Path) -> None:
    """A module that the new copy lacks would be imported from the old one, below the layer."""
    old = re.findall(r"(?m)^(\w[\w/]*)\.py,", files.read_text(record))
    packages = [path.removesuffix("__init__") for path in old if path.endswith("/__init__")]
    for path in old:
        module = path.removesuffix("/__init__")
        # A package is taken whole from the first place that has it.
        is_outermost = not module.startswith(tuple(packages))
        if is_outermost and not (layer / module).exists() and not any(layer.glob(f"{module}.*")):
            files.write(layer / f"{module}.py", _GONE)


def _folder(address: str) -> Path:
    from urllib.request import url2pathname  # It is slow to import, and seldom needed.

    return Path(url2pathname(urlparse(address).path))


def _stamps(package: Path) -> list[str]:
    found = []
    for folder, folders, names in os.walk(package):
        folders[:] = sorted(
            name
            for name in folders
            if not (
                name.startswith(".")
                or name in ("build", "dist")
                or paths.is_tool_output(f"{name}/")
            )
            if not os.path.exists(os.path.join(folder, name, "pyvenv.cfg"))
        )
        statuses = {name: stamps.lstat(Path(folder, name)) for name in sorted(names)}
        found += [stamps.version(f"{folder}/{n}", each) for n, each in statuses.items() if each]
        if len(found) > _MOST_ENTRIES:
            return [os.urandom(8).hex()]  # Too big to follow, so it always counts as changed.
    return found
