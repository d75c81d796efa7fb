"""The failures that the gate expects. The text of each gives the cause and the remedy."""


class NotVerifiedError(Exception):
    """A check could not start or finish, so nothing is known."""


class TimedOutError(NotVerifiedError):
    """A tool was ended at the deadline."""


class BrokenConfigError(Exception):
    """A file that a tool needs is wrong, which counts as red."""
