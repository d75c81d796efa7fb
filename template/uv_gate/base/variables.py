"""What the gate takes from its own environment. It loads before every shell command."""

import os

FULL_CHECKS = "full-checks"
"""In the state folder, the one with a lock file for each full check that runs behind a turn."""
EVENT_LOGS = "trails"
"""This folder of the state folder has a log for each conversation, which names each edited file."""
OF_A_GIT_HOOK = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX")
"""They would turn every question to git to that hook's repository."""


def state_folder() -> str:
    """The launcher finds the same one, before it can import this."""
    cache = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or ""
    if not os.path.isabs(cache):
        cache = os.path.expanduser("~/.cache")
    return os.path.join(cache, "uv-gate")


def native(path: str) -> str:
    """On Windows, Git Bash spells `C:/x` as `/c/x`, and Codex may put `\\\\?\\` before it."""
    if os.name == "nt" and path[:1] == (path + "/")[2:3] == "/" and path[1].isalpha():
        return f"{path[1]}:{path[2:] or '/'}"
    return path.removeprefix("\\\\?\\") if path[5:6] == ":" else path
