"""An environment in the gate's cache. It is made anew whenever what the project declares changes.

So it holds nothing stale or undeclared, and no environment of the user's is ever touched.
"""

import os
import posixpath
import re
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from uv_gate.base import files, paths, run_lock
from uv_gate.base.errors import TimedOutError
from uv_gate.base.slots import Slot
from uv_gate.base.store import Store, digest
from uv_gate.envs import layers, local_packages
from uv_gate.envs.environment import Environment, python_in
from uv_gate.envs.installing import Installer, InstallError, require_success, restoring_egg_infos
from uv_gate.project import masking, requirements
from uv_gate.project.checkout import Project, RunMode

_TABLES = ("uv", "poetry", "pdm", "pixi", "setuptools")
_FILES = (
    *("setup.py", "setup.cfg", "Pipfile", ".python-version"),
    *("uv.toml", "poetry.toml", "pdm.toml", "pixi.toml"),
    *("uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock", "pixi.lock", "pylock.toml"),
)
_KEYS_OF_THE_PLAN = (
    *("path", "manager", "python", "environment", "editable"),
    *("groups", "extras", "requirements", "packages", "pip_options"),
)
_ANY_PYTHON = ["--no-project", "--python", ">=3"]
_SECONDS_BETWEEN_TRIES = 600


class _Made(NamedTuple):
    key: str
    is_lock_stale: bool
    built: list[str]
    """The install wrote these modules into the project, and `git clean -x` deletes them."""
    local: str
    """This is a fingerprint of the local packages' manifests."""
    indexes: list[str]


class _Failed(NamedTuple):
    key: str
    time: float
    message: str


_MADE = Slot("environments/made", _Made)
_FAILED = Slot("environments/failed", _Failed)
Fill = Callable[[Path], bool]
"""It installs into the environment at this place, and returns whether the lock is stale."""


def provide(
    project: Project,
    fill: Fill,
    *,
    is_venv: bool = True,
    indexes: Callable[..., Sequence[str]] = lambda **_: (),
) -> Environment:
    """Return the project's environment, and make it first unless it is current.

    `indexes` returns a fingerprint of each package index that is set outside the repository. A new
    index has the environment made anew, since a package there may be a namesake of a private one.
    An index that is gone does not, since the install would then fetch just such a namesake.
    """
    checkout = project.checkout
    key = digest(declarations(project))
    known = indexes(is_thorough=checkout.mode.has_no_change)
    # A sandbox can read the usual cache, though not write it.
    if found := _current(project, checkout.store.usual, key, known):
        return found
    seconds = max(1, checkout.deadline - time.monotonic()) if checkout.deadline else None
    with run_lock.holding(checkout.store.folder / "environments.lock", seconds):
        found = _current(project, checkout.store, key, known)
        return found or _make(project, key, indexes(is_thorough=True), fill, is_venv=is_venv)


def bare(project: Project, failure: InstallError) -> Environment:
    """Return an environment with no package in it, for the tools that need none."""
    prefix = layers.folder(project.checkout.store, project.folder, "bare")
    if not os.path.exists(python_in(prefix)):
        _create(project, prefix, [_ANY_PYTHON])
    return Environment(prefix, failure=failure)


def declarations(project: Project) -> object:
    """Return all that says what is to be installed."""
    manifest, plan = project.manifest, project.plan
    tables = [manifest.get(key) for key in ("project", "dependency-groups", "build-system")]
    return [
        repr([*tables, *(manifest.get("tool", name) for name in _TABLES)]),
        [getattr(plan, key) for key in _KEYS_OF_THE_PLAN],
        [source.lines for source in requirements.in_workspace(manifest)],
        [requirements.in_file(project.folder / name) for name in _lists(project)],
        [files.read_text(project.folder / name) for name in _FILES],
    ]


def _lists(project: Project) -> list[str]:
    """Return the plan's files of requirements, and any that a manifest may take its own from."""
    manifests = "\n".join(files.read_text(project.folder / name) for name in paths.MANIFESTS)
    return [*project.plan.requirements, *re.findall(r"[\w./-]+\.(?:txt|in)\b", manifests)]


def is_made_from(project: Project, path: str) -> bool:
    """Tell whether this file has a say in what is installed."""
    is_a_list = project.local(path) in _lists(project) or "requirements" in path
    is_a_manifest = posixpath.basename(path) in (*_FILES, *paths.MANIFESTS)
    return paths.is_within(path, project.name) and (is_a_list or is_a_manifest)


def _current(
    project: Project, store: Store, key: str, indexes: Sequence[str]
) -> Environment | None:
    made = _MADE.read(store, project.name)
    if not made or made.key != key or not set(indexes) <= set(made.indexes):
        return None
    prefix = layers.folder(store, project.folder, "own")
    found = Environment(prefix, is_gates_own=True, is_lock_stale=made.is_lock_stale)
    is_whole = all((project.folder / path).exists() for path in (found.python, *made.built))
    return found if is_whole and made.local == _local_manifests(project, found) else None


def _make(
    project: Project, key: str, indexes: Sequence[str], fill: Fill, *, is_venv: bool
) -> Environment:
    store = project.checkout.store
    _repeat_a_recent_failure(project, key)
    prefix = layers.folder(store, project.folder, "own")
    before = _modules(project.folder)
    started = time.time()
    _MADE.drop(store, project.name)
    files.remove_tree(prefix)
    try:
        if is_venv:
            _create(project, prefix, _pythons(project))
        with restoring_egg_infos(project.folder):
            made = Environment(prefix, is_gates_own=True, is_lock_stale=fill(prefix))
    except (InstallError, TimedOutError) as error:
        error.args = (masking.masked(project, str(error)),)
        _FAILED.write(store, _Failed(key, time.time(), str(error)), project.name)
        raise
    local_packages.remove_new_builds(made, started)
    built = sorted(path for path, _ in _modules(project.folder) - before)
    local = _local_manifests(project, made)
    _MADE.write(store, _Made(key, made.is_lock_stale, built, local, [*indexes]), project.name)
    return made


def _repeat_a_recent_failure(project: Project, key: str) -> None:
    """A hook between two edits must not wait each time for an install that has just failed."""
    checkout = project.checkout
    if checkout.deadline and checkout.mode is RunMode.GLANCE:
        failed = _FAILED.read(checkout.store, project.name)
        if failed and failed.key == key and time.time() - failed.time < _SECONDS_BETWEEN_TRIES:
            raise InstallError(failed.message)


def _pythons(project: Project) -> list[list[str]]:
    """Return the options for `uv venv` that choose a Python, to try in turn."""
    if project.plan.python:
        return [["--no-project", "--python", project.plan.python]]
    # uv's own choice fails if `.python-version` names a pyenv environment or an absent Python.
    tries = [[], _ANY_PYTHON]
    users = Environment(project.folder / ".venv")
    if users.installed():  # An empty `.venv` is what `uv run` leaves where it has no project.
        tries.insert(0, ["--python", users.python])
    return tries


def _create(project: Project, prefix: Path, tries: list[list[str]]) -> None:
    installer = Installer(project.folder, project.checkout.store, project.checkout.deadline)
    for options in tries:
        result = installer.uv("venv", *options, str(prefix))
        if not result.code:
            return
    require_success(result, "uv")


def _local_manifests(project: Project, environment: Environment) -> str:
    folders = [
        e.folder for e in local_packages.installed_in(environment) if e.folder != project.folder
    ]
    return digest(
        [files.read_text(folder / name) for folder in folders for name in paths.MANIFESTS]
    )


def _modules(folder: Path) -> set[tuple[str, float]]:
    """Return the modules at the top of the project's packages, each with its time."""
    found = (file for glob in ("*/*.*", "src/*/*.*") for file in folder.glob(glob))
    code = (file for file in found if file.suffix in (".py", ".so", ".pyd"))
    return {(file.relative_to(folder).as_posix(), file.lstat().st_mtime) for file in code}
