"""What the gate takes from its own environment. It loads before every shell command."""

import os

FULL_CHECKS = "full-checks"
"""This folder of the state folder has a lock file for each full check that runs behind a turn."""
EVENT_LOGS = "trails"
"""This folder of the state folder has a log for each conversation, which names each edited file."""
MAYBE_EXPORTED = "UV_GATE_MAYBE_EXPORTED"
"""This variable names those that the gate has dropped, though the user may have exported them."""
OF_A_GIT_HOOK = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX")
"""A git hook has these variables, which would turn each git command to that hook's repository."""


def state_folder() -> str:
    """Return the folder of all stores. The launcher finds the same one without importing this."""
    cache = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or ""
    if not os.path.isabs(cache):
        cache = os.path.expanduser("~/.cache")
    return os.path.join(cache, "uv-gate")


def native(path: str) -> str:
    """On Windows, Git Bash spells `C:/x` as `/c/x`, and Codex may put `\\\\?\\` before it."""
    drive, _, rest = path.removeprefix("/").partition("/")
    if os.name == "nt" and path.startswith("/") and len(drive) == 1 and drive.isalpha():
        return f"{drive}:/{rest}"
    plain = path.removeprefix("\\\\?\\")
    has_a_drive = plain[1:2] == ":"
    return plain if has_a_drive else path
