"""Hooks and `check` need the standard library alone. For `adopt`, uv supplies three more."""

import importlib
import sys
from pathlib import Path

from uv_gate.base import files, variables
from uv_gate.base.store import digest
from uv_gate.envs.installing import Installer, InstallError
from uv_gate.envs.managers.pip import Pip
from uv_gate.project.checkout import Checkout

LIBRARIES = ("packaging>=24", "pyyaml>=6", "tomlkit>=0.13")


def supply(checkout: Checkout) -> None:
    name = f"libraries-{digest(LIBRARIES, sys.version)}"
    places = (Path(variables.state_folder(), name), checkout.store.folder.parent / name)
    folder = next((place for place in places if (place / "yaml").is_dir()), places[-1])
    if not (folder / "yaml").is_dir():
        with checkout.store.scratch() as scratch:
            request = ("--target", str(scratch / name), *LIBRARIES)
            try:
                Installer(scratch, checkout.store, None).pip_install(sys.executable, *request)
            except InstallError:  # Behind a firewall, only pip may know of an index.
                Pip().installer(checkout.top).pip_install(sys.executable, *request)
            files.remove_tree(folder)
            (scratch / name).rename(folder)
    sys.path.insert(1, str(folder))
    importlib.invalidate_caches()
