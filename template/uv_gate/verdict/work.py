"""What a run of the checks is asked to judge, and what it gives back."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from uv_gate.checks import secrets
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change, Tree
from uv_gate.project.checkout import Checkout, Project
from uv_gate.verdict.verdict import Verdict


class Occasion(NamedTuple):
    """These facts decide, beside the settings and the last run, whether a quick look will do."""

    is_attended: Callable[[], bool]
    """This tells whether a person is at the client. Finding that out may take a moment."""
    has_pushed: bool = False
    has_misled: bool = False
    """A quick look blocked on these very files, or its full check has got lost twice."""


class Work(NamedTuple):
    change: Change
    projects: Sequence[Project]
    tracked_before: secrets.Tracked | None = None
    """git held this before the work. With None, no new secret is looked for."""
    mend: Callable[[], object] | None = None
    """This rewrites files, once their environments are ready and before any check reads them."""
    weakened_since: Tree | None = None
    """If it is set, weakening and proof are judged from here, and not from the change's start."""
    is_branch: bool = False
    """Nobody waits for a turn to end, so proof may take longer."""
    occasion: Occasion | None = None
    """With None, the full check always runs."""


class Checked(NamedTuple):
    verdict: Verdict
    checkout: Checkout
    """The checks saw the files like this."""
    change: Change
    prepared: Sequence[PreparedProject] = ()
    """These projects were checked."""
    is_quick: bool = False
    """It was a quick look, so the full check is still owed."""
    is_disturbed: bool = False
    """Somebody other than the tests wrote a file meanwhile."""

    @property
    def projects(self) -> list[str]:
        return [project.name for project in self.prepared]
