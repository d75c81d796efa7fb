"""Have the gate run the repository's other checkers, where they only read and pass today."""

from contextlib import suppress
from pathlib import Path

from uv_gate.adoption import guess_other_checks, plan_writing, toml_files
from uv_gate.adoption.evidence import Guess
from uv_gate.base import tool_names
from uv_gate.base.errors import BrokenConfigError, NotVerifiedError
from uv_gate.envs.preparing import prepare
from uv_gate.project import settings
from uv_gate.project.checkout import Checkout
from uv_gate.verdict import unchecked_files

_MOST_SECONDS = 60
"""A checker that takes longer stays in `not_run`, since each turn would wait for it."""


def add_those_that_pass(root: Path) -> None:
    """Extra checks run in the root's environment, so only the projects in that one count."""
    checkout = Checkout.open(root)
    for project in (each for each in checkout.projects if each.home is checkout.top):
        passing = [
            line for line in unchecked_files.steps_not_run(project) if _passes(checkout, line)
        ]
        if passing:
            toml_files.add_to_setting(root, "extra_checks", passing)
            left = [line for line in project.plan.not_run if line not in passing]
            plan_writing.amend(root, project.name, {"not_run": Guess(left, "")})
            print(f"{settings.PATH}: added to extra_checks: {', '.join(passing)}")


def _passes(checkout: Checkout, line: str) -> bool:
    """Only a checker that the project installs is tried, since only its version is known."""
    checker = guess_other_checks.read_only_checker(line)
    with suppress(BrokenConfigError, NotVerifiedError):
        top = prepare(checkout.top).for_seconds(_MOST_SECONDS)
        if checker in _wanted(checkout).intersection(top.environment.installed()):
            with top.run(line, **top.keeping_the_lock()) as output:
                return not output.code
    return False


def _wanted(checkout: Checkout) -> set[str]:
    """Whoever has turned the types or the format off gets neither as an extra check."""
    by_check = {"types": tool_names.TYPE_CHECKERS, "format": tool_names.FORMATTERS}
    declined = (names for check, names in by_check.items() if not checkout.settings.wants(check))
    return set(tool_names.CHECKERS).difference(*declined)
