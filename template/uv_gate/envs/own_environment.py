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
from uv_gate.envs.installing import Installer, InstallError, require_success, undoing_litter
from uv_gate.project import masking, requirements
from uv_gate.project.checkout import Project, RunMode

_TABLES = ("uv", "poetry", "pdm", "pixi", "setuptools")
_FILES = (
    *("setup.py", "setup.cfg", "Pipfile", ".python-version"),
    *("uv.toml", "poetry.toml", "pdm.toml", "pixi.toml"),
    *("uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock", "pixi.lock", "pylock.toml"),
)
_SECONDS_BETWEEN_TRIES = 600


class _Made(NamedTuple):
    key: str
    is_lock_stale: bool
    built: list[str]
    """Modules that the install wrote into the project, which `git clean -x` deletes."""
    local: str
    """A mark of the local packages' manifests."""
    indexes: list[str]


class _Failed(NamedTuple):
    key: str
    time: float
    message: str


_MADE, _FAILED = Slot("environments/made", _Made), Slot("environments/failed", _Failed)
Fill = Callable[[Path], bool]
"""Installs into the environment at this place. Returns whether it found the lock stale."""


def provide(
    project: Project,
    fill: Fill,
    *,
    is_venv: bool = True,
    indexes: Callable[[bool], Sequence[str]] = lambda _: (),
) -> Environment:
    """`indexes` marks those that are set outside the repository; thoroughly, if given True.

    With a new one, what is installed may be a namesake. Without an old one, a namesake would come.
    """
    checkout, key = project.checkout, digest(declarations(project))
    known = indexes(checkout.mode.takes_stock)
    # A sandbox can read the usual cache, though not write it.
    if found := _find(project, checkout.store.usual, key, known):
        return found
    seconds = checkout.deadline and max(1, checkout.deadline - time.monotonic())
    with run_lock.holding(checkout.store.folder / "environments.lock", seconds):
        found = _find(project, checkout.store, key, known)
        return found or _make(project, key, indexes(True), fill, is_venv=is_venv)


def bare(project: Project, failure: InstallError) -> Environment:
    """With no package in it, for the tools that need none."""
    prefix = layers.folder(project.checkout.store, project.folder, "bare")
    if not os.path.exists(python_in(prefix)):
        _create(project, prefix, [])
    return Environment(prefix, failure=failure)


def declarations(project: Project) -> object:
    """All that says what is to be installed."""
    manifest, plan = project.manifest, project.plan
    tables = [manifest.get(key) for key in ("project", "dependency-groups", "build-system")]
    return [
        repr([*tables, *(manifest.get("tool", name) for name in _TABLES)]),
        plan[: plan._fields.index("test")],
        [source.lines for source in requirements.in_workspace(manifest)],
        [requirements.in_file(project.folder / name) for name in _lists(project)],
        [files.read_text(project.folder / name) for name in _FILES],
    ]


def _lists(project: Project) -> list[str]:
    """The plan's files of requirements, and any that a manifest may read its dependencies from."""
    manifests = "\n".join(files.read_text(project.folder / name) for name in paths.MANIFESTS)
    return [*project.plan.requirements, *re.findall(r"[\w./-]+\.(?:txt|in)\b", manifests)]


def is_made_from(project: Project, path: str) -> bool:
    name = posixpath.basename(path)
    is_listed = project.local(path) in _lists(project) or "requirements" in path
    return paths.is_within(path, project.name) and (
        is_listed or name in (*_FILES, *paths.MANIFESTS)
    )


def _find(project: Project, store: Store, key: str, indexes: Sequence[str]) -> Environment | None:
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
    checkout, store = project.checkout, project.checkout.store
    failed = _FAILED.read(store, project.name)
    is_between_edits = checkout.deadline and checkout.mode is RunMode.GLANCE
    is_recent = failed and time.time() - failed.time < _SECONDS_BETWEEN_TRIES
    if failed and failed.key == key and is_recent and is_between_edits:
        raise InstallError(failed.message)
    prefix, before = layers.folder(store, project.folder, "own"), _modules(project.folder)
    started = time.time()
    _MADE.drop(store, project.name)
    files.remove_tree(prefix)
    try:
        if is_venv:
            _create(project, prefix, _pythons(project))
        with undoing_litter(project.folder):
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


def _pythons(project: Project) -> list[list[str]]:
    """Options for `uv venv`, to try in turn."""
    users = Environment(project.folder / ".venv")
    # An empty one is what `uv run` leaves where it has no project.
    tries = [["--python", users.python]] if users.installed() else []
    if project.plan.python:
        return [["--no-project", "--python", project.plan.python]]
    return [*tries, []]


def _create(project: Project, prefix: Path, tries: list[list[str]]) -> None:
    installer = Installer(project.folder, project.checkout.store, project.checkout.deadline)
    # `.python-version` may name an environment of pyenv's, or a Python that is not to be had.
    if not tries or not project.plan.python:
        tries = [*tries, ["--no-project", "--python", ">=3"]]
    for options in tries:
        if not (result := installer.uv("venv", *options, str(prefix))).code:
            return
    require_success(result, "uv")


def _local_manifests(project: Project, environment: Environment) -> str:
    folders = [e.folder for e in local_packages.find(environment) if e.folder != project.folder]
    return digest(
        [files.read_text(folder / name) for folder in folders for name in paths.MANIFESTS]
    )


def _modules(folder: Path) -> set[tuple[str, float]]:
    found = (file for glob in ("*/*.*", "src/*/*.*") for file in folder.glob(glob))
    code = (file for file in found if file.suffix in (".py", ".so", ".pyd"))
    return {(file.relative_to(folder).as_posix(), file.lstat().st_mtime) for file in code}
