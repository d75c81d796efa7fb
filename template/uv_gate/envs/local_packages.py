"""Packages that were installed from a folder. They are tested as that folder is now."""

import itertools
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlparse

from uv_gate.base import files, paths
from uv_gate.base.store import digest
from uv_gate.envs import layers
from uv_gate.envs.environment import Environment
from uv_gate.envs.installing import Installer, restoring_egg_infos
from uv_gate.git import stamps

_MOST_ENTRIES = 20_000
_BUILDS = ("build", "*.egg-info", "*/*.egg-info")
_GONE = b'raise ModuleNotFoundError(f"No module named {__name__!r}", name=__name__)\n'


class LocalPackage(NamedTuple):
    folder: Path
    is_editable: bool
    record: Path
    """This file lists the files that were installed."""


def installed_in(environment: Environment) -> list[LocalPackage]:
    found = []
    for site in environment.sites:
        for file in sorted(site.glob("*.dist-info/direct_url.json")):
            origin = files.parse_json(str(file), files.read(file))
            if "dir_info" in origin and (folder := _folder(origin["url"])).is_dir():
                is_editable = bool(origin["dir_info"].get("editable"))
                found.append(LocalPackage(folder.resolve(), is_editable, file.with_name("RECORD")))
    return found


def brought_up_to_date(installer: Installer, environment: Environment, root: Path) -> Environment:
    """A manager installs a copy by default, and keeps it until the package's manifest changes."""
    others = [each for each in installed_in(environment) if each.folder != installer.folder]
    copied = [each.folder for each in others if not each.is_editable]
    outside = [each.folder for each in others if not each.folder.is_relative_to(root)]
    if not copied and not outside:
        return environment

    def fill(draft: Path) -> None:
        for folder in copied:
            _install_afresh(installer, environment, folder, draft)
        for record in (each.record for each in others if not each.is_editable):
            _hide_what_is_gone(record, draft)

    fingerprint = digest([_stamps(folder) for folder in sorted({*copied, *outside})])
    if copied:
        key = digest(environment.packages, fingerprint)
        fresh = layers.find_or_make(installer, "local", key, fill)
        environment = replace(environment, layers=(fresh, *environment.layers))
    return replace(environment, local_code=fingerprint)


def modules_outside(environment: Environment, root: Path) -> list[Path]:
    """Return the Python files of the packages that were copied from outside the repository."""
    copied = (each.folder for each in installed_in(environment) if not each.is_editable)
    outside = (folder for folder in copied if not folder.is_relative_to(root))
    return [file for folder in outside for file in _files(folder) if file.suffix == ".py"]


def remove_new_builds(environment: Environment, since: float) -> None:
    """setuptools leaves build folders in the folder of each package that it has copied."""
    copied = (each.folder for each in installed_in(environment) if not each.is_editable)
    for build in [path for folder in copied for glob in _BUILDS for path in folder.glob(glob)]:
        if build.is_dir() and all(p.lstat().st_ctime >= since for p in (build, *build.rglob("*"))):
            files.remove_tree(build)


def _install_afresh(
    installer: Installer, environment: Environment, folder: Path, layer: Path
) -> None:
    """setuptools would pack whatever it once left in `build/` into every later build."""
    with installer.store.scratch() as scratch, restoring_egg_infos(folder):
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
    """Return the size and the time of each of the package's files."""
    listed = list(itertools.islice(_files(package), _MOST_ENTRIES + 1))
    if len(listed) > _MOST_ENTRIES:
        return [os.urandom(8).hex()]  # It is too big to follow, so it counts as changed.
    return [stamps.version(str(file), status) for file in listed if (status := stamps.lstat(file))]


def _files(package: Path) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(package):
        subfolders[:] = sorted(name for name in subfolders if _holds_source(Path(folder, name)))
        yield from (Path(folder, name) for name in sorted(names))


def _holds_source(folder: Path) -> bool:
    is_output = folder.name in ("build", "dist") or paths.is_tool_output(f"{folder.name}/")
    is_an_environment = os.path.exists(folder / "pyvenv.cfg")
    return not (folder.name.startswith(".") or is_output or is_an_environment)
