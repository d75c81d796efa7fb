"""What an environment lacks goes into a layer in the gate's cache, and leaves it as it is."""

import re
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from uv_gate.base import files
from uv_gate.base.slots import Slot
from uv_gate.base.store import Store, digest
from uv_gate.envs.environment import Environment
from uv_gate.envs.installing import Installer
from uv_gate.project.requirements import normalize_name, package_of

_KEYS = Slot("environments/layers", str)
_making: dict[str, threading.Lock] = {}
"""Each layer has a lock, since two checks may need the same one at the same time."""


def with_packages(
    installer: Installer, environment: Environment, name: str, lines: Sequence[str], own_name: str
) -> Path:
    """Return a layer with these requirements and what they need, as far as that is missing."""

    def fill(draft: Path) -> None:
        dry_run = installer.pip_install(environment.python, "--dry-run", *lines)
        added = re.findall(r"(?m)^ \+ (.+?)(?: \(from .*)?$", dry_run)
        # A released copy of the project itself would be tested in place of its source.
        added = [line for line in added if package_of(line) != normalize_name(own_name)]
        if added:
            installer.pip_install(environment.python, "--no-deps", "--target", str(draft), *added)

    return find_or_make(installer, name, digest(environment.packages, lines), fill)


def find_or_make(installer: Installer, name: str, key: str, fill: Callable[[Path], None]) -> Path:
    """The usual cache is tried first, since a sandbox can read it though not write it."""
    with _making.setdefault(name, threading.Lock()):
        for store in (installer.store.usual, installer.store):
            layer = folder(store, installer.folder, name)
            if _KEYS.read(store, layer.name) == key and layer.exists():
                return layer
        with store.scratch() as scratch:
            (draft := scratch / "layer").mkdir()
            fill(draft)
            files.remove_tree(layer)
            layer.parent.mkdir(parents=True, exist_ok=True)
            draft.rename(layer)
        _KEYS.write(store, key, layer.name)
        return layer


def folder(store: Store, project: Path, name: str) -> Path:
    """Return the layer's folder. Its name is short, since Windows ends a path at 260 characters."""
    return store.folder / "envs" / f"{digest(str(project))[:6]}-{name}"
