"""One module for each check, behind one protocol. `verdict/` lists them."""

from typing import Protocol

from uv_gate.base.finding import Finding
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change


class Check(Protocol):
    """A check raises NotVerifiedError if it cannot tell, or BrokenConfigError for a bad config."""

    NAME: str

    def run(self, project: PreparedProject, change: Change) -> list[Finding]: ...
