"""One module for each check, behind one protocol. `verdict.py` lists them."""

from typing import NamedTuple, Protocol

from gate.workspace.change import Change
from gate.workspace.projects import Project

CHECK_AGAIN = "Repeat: uv run .agents/gate.py check"
RED, UNVERIFIED, NOTICE = "red", "unverified", "notice"


class Finding(NamedTuple):
    check: str
    path: str
    """From the root; a project's folder, or empty, when no one file is at fault."""
    line: int
    """From 1; 0 when no one line is at fault."""
    rule: str
    message: str
    remedy: str
    weight: str = RED
    """UNVERIFIED where part of a check could not tell; NOTICE for what the user only hears of."""

    @property
    def key(self) -> str:
        """What stays the same while lines shift and values change."""
        return f"{self.check} {self.path} {self.rule}"


class Check(Protocol):
    """A check raises NotVerifiedError when it cannot tell, BrokenConfigError for a bad config."""

    NAME: str

    def run(self, project: Project, change: Change) -> list[Finding]: ...
