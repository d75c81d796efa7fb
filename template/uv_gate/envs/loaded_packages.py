"""Which installed packages a run has loaded files from, by each package's own RECORD."""

import base64
import csv
import hashlib
import os
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from uv_gate.base import files
from uv_gate.envs.environment import Environment
from uv_gate.project.requirements import normalize_name

_GATES_OWN = ("coverage",)


class LoadedFile(NamedTuple):
    path: str
    package: str
    record: Path
    recorded_hash: str
    recorded_size: str


def find(environment: Environment, loaded: Collection[str]) -> list[LoadedFile]:
    """`loaded` holds absolute paths. A file that two packages install is returned twice."""
    return [each for folder in environment.package_folders for each in _in_folder(folder, loaded)]


def compiled(loaded: list[LoadedFile]) -> list[str]:
    """Return the packages whose compiled code was loaded."""
    packages = {each.package for each in loaded if each.path.endswith((".so", ".pyd"))}
    return sorted(packages.difference(_GATES_OWN))


def edited(environment: Environment, loaded: Collection[str]) -> dict[str, str]:
    """Return each loaded module that is no longer as any package installed it, with its package."""
    found = find(environment, loaded)
    modules = [each for each in found if each.path.endswith(".py") and each.recorded_hash]
    intact = {each.path for each in modules if _is_as_recorded(each)}
    return {
        each.path: each.package
        for each in modules
        if each.path not in intact and not _is_as_conda_left_it(environment, each.path)
    }


def _in_folder(folder: Path, loaded: Collection[str]) -> Iterator[LoadedFile]:
    start = os.path.join(folder, "")
    wanted = {
        path.removeprefix(start).replace(os.sep, "/"): path
        for path in loaded
        if path.startswith(start)
    }
    for record in folder.glob("*.dist-info/RECORD"):
        package = normalize_name(record.parent.name.partition("-")[0])
        for row in csv.reader(files.read_text(record).splitlines()):
            match row:
                case [name, recorded_hash, size] if name in wanted:
                    yield LoadedFile(wanted[name], package, record, recorded_hash, size)


def _is_as_recorded(file: LoadedFile) -> bool:
    """Only a file that has another size, or is newer than its RECORD, is worth reading."""
    try:
        status = os.stat(file.path)
        is_older = status.st_mtime <= file.record.stat().st_mtime
        if is_older and str(status.st_size) == file.recorded_size:
            return True
        algorithm, _, expected = file.recorded_hash.partition("=")
        found = hashlib.new(algorithm, Path(file.path).read_bytes()).digest()
    except (OSError, ValueError):
        return True
    return base64.urlsafe_b64encode(found).decode().rstrip("=") == expected


def _is_as_conda_left_it(environment: Environment, path: str) -> bool:
    """conda writes the environment's path into some modules, and notes that in its own records."""
    checksum = hashlib.sha256(files.read(Path(path))).hexdigest().encode()
    records = environment.prefix.glob("conda-meta/*.json")
    return any(checksum in files.read(record) for record in records)
