"""The checkout: its root, projects, settings, snapshots and stored state, and running a tool."""


class NotVerifiedError(Exception):
    """A check could not start or finish, so nothing is known. The text gives cause and remedy."""


class BrokenConfigError(Exception):
    """A file that a tool needs is wrong, which counts as red. The text gives cause and remedy."""
