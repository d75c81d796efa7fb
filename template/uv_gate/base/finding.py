"""One thing that a check has to say."""

from enum import StrEnum
from typing import NamedTuple

CHECK_AGAIN = "Repeat: uv run .agents/gate.py check"
# A finding with one of these rules hides others, and so can never be debt.
CONFIG = "config"
FATAL = "fatal"
MARKERS = "markers"


class Severity(StrEnum):
    RED = "red"
    UNVERIFIED = "unverified"
    """A check, or a part of it, could not tell."""
    NOTICE = "notice"
    """The user hears of it, and it never blocks."""
    PASSED = "passed"
    """Its message names, in the receipt, a check that looked at something."""
    UNPROVEN = "unproven"
    """Its message is an entry of the receipt's `Unproven:` list."""
    NOT_CHECKED = "not checked"
    """Its message is an entry of the receipt's `Not checked:` list."""
    LOGGED = "logged"
    """Only `check` and `log` show it."""


class Lack(StrEnum):
    """What a test may fail for want of."""

    MODULE = "module"
    VERSION = "right version of"
    FIXTURE = "fixture"
    PLUGIN = "plugin"
    SETTINGS = "settings"
    SERVICE = "service at"
    IGNORED_FILE = "git-ignored"
    PERMISSION = "use of"
    """The fence kept it from a file, a server or a program."""


class Cause(NamedTuple):
    """Why a test could not run."""

    lack: Lack
    name: str

    def __str__(self) -> str:
        return "Django's settings" if self.lack is Lack.SETTINGS else f"the {self.lack} {self.name}"

    @property
    def is_outside(self) -> bool:
        """Whether it lies beyond the project's code and packages, where no edit can supply it."""
        return self.lack in (Lack.SERVICE, Lack.IGNORED_FILE, Lack.PERMISSION)


class Finding(NamedTuple):
    check: str
    path: str
    """The path starts at the root. With no one file at fault, it is a project's or empty."""
    line: int
    """Lines count from 1. If no one line is at fault, this is 0."""
    rule: str
    message: str
    remedy: str
    severity: Severity = Severity.RED
    cause: Cause | None = None

    @classmethod
    def notice(cls, check: str, message: str) -> "Finding":
        return cls(check, "", 0, "", message, "", Severity.NOTICE)

    @classmethod
    def unverified(cls, check: str, reason: str) -> "Finding":
        return cls(check, "", 0, "", reason, "", Severity.UNVERIFIED)

    @classmethod
    def remark(cls, check: str, severity: Severity, message: str) -> "Finding":
        """Return a finding that only the receipt or the log shows."""
        return cls(check, "", 0, "", message, "", severity)

    @property
    def key(self) -> str:
        """A name for the finding that stays the same while lines shift and values change."""
        return f"{self.check} {self.path} {self.rule}"
