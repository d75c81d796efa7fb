"""The configs outside the repository that a tool may fall back on. No snapshot holds them."""

import os
from pathlib import Path

from uv_gate.base import paths
from uv_gate.base.roots import main_checkout
from uv_gate.git import watched

_IN_EACH_FOLDER_ABOVE = sorted({*paths.TOOL_CONFIGS, "conftest.py"} - {".gitignore", "setup.py"})
_IN_THE_HOME_FOLDER = (".mypy.ini", ".black")
_IN_THE_FOLDER_OF_CONFIGS = (
    *("ruff/ruff.toml", "ruff/.ruff.toml", "ruff/pyproject.toml"),
    *("mypy/config", "ty/ty.toml", "black"),
)


def stamps(root: Path) -> dict[str, str]:
    """Return the stamp of each such config that exists, by its absolute path."""
    home = os.path.expanduser("~")
    # On Windows, ruff and ty look under APPDATA.
    configs = os.environ.get("XDG_CONFIG_HOME") or os.environ.get("APPDATA") or f"{home}/.config"
    above = (main_checkout(root) or root).parents
    files = [os.path.join(folder, name) for folder in above for name in _IN_EACH_FOLDER_ABOVE]
    files += [os.path.join(home, name) for name in _IN_THE_HOME_FOLDER]
    files += [os.path.join(configs, name) for name in _IN_THE_FOLDER_OF_CONFIGS]
    return {file: stamp for file, stamp in watched.stamped(root, files).items() if stamp}
