"""The checkout: its root, projects, settings, snapshots and stored state, and running a tool."""

import os


def state_folder() -> str:
    cache = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or ""
    return os.path.join(
        cache if os.path.isabs(cache) else os.path.expanduser("~/.cache"), "uv-gate"
    )


class NotVerifiedError(Exception):
    """A check could not start or finish, so nothing is known. The text gives cause and remedy."""


class BrokenConfigError(Exception):
    """A file that a tool needs is wrong, which counts as red. The text gives cause and remedy."""
