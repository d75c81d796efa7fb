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
from uv_gate.project.requirements import normal, package_of

_KEYS = Slot("environments/layers", str)
_making: dict[str, threading.Lock] = {}
"""By name. Two checks may need the same layer, and different ones are made side by side."""


def with_packages(
    installer: Installer, environment: Environment, name: str, lines: Sequence[str], own: str
) -> Path:
    """A layer with these requirements and what they need, as far as that is missing."""

    def fill(draft: Path) -> None:
        plan = installer.pip_install(environment.python, "--dry-run", *lines)
        added = re.findall(r"(?m)^ \+ (.+?)(?: \(from .*)?$", plan)
        # A released copy of the project itself would be tested in place of its source.
        added = [line for line in added if package_of(line) != normal(own)]
        if added:
            installer.pip_install(environment.python, "--no-deps", "--target", str(draft), *added)

    return made(installer, name, digest(environment.packages, lines), fill)


def made(installer: Installer, name: str, key: str, fill: Callable[[Path], None]) -> Path:
    """Find the layer, or make it. A sandbox can read the usual cache, though not write it."""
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
    """Its name is short, since Windows ends a path at 260 characters."""
    return store.folder / "envs" / f"{digest(str(project))[:6]}-{name}"
