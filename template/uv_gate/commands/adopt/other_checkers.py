"""Have the gate run the repository's other checkers, where they only read and pass today."""

import re
from contextlib import suppress
from pathlib import Path

from uv_gate.adoption import guess_others, plan_writing, toml_files
from uv_gate.adoption.evidence import Guess
from uv_gate.base.errors import BrokenConfigError, NotVerifiedError
from uv_gate.envs.prepared import PreparedProject
from uv_gate.envs.preparing import prepare
from uv_gate.project import settings
from uv_gate.project.checkout import Checkout
from uv_gate.verdict import unread

_MOST_SECONDS = 60
"""A checker that takes longer stays in `not_run`, since each turn would wait for it."""


def add_those_that_pass(root: Path) -> None:
    """Extra checks run in the root's environment, so only the projects in that one count."""
    checkout = Checkout.open(root)
    for project in (each for each in checkout.projects if each.home is checkout.top):
        passing = {}
        for line in filter(guess_others.read_only_checker, unread.steps_not_run(project)):
            with suppress(BrokenConfigError, NotVerifiedError):
                top = prepare(checkout.top).for_seconds(_MOST_SECONDS)
                top.need_packages()
                with top.run(_runnable(top, line), **top.keeping_the_lock()) as output:
                    if not output.code:
                        passing[line] = _runnable(top, line)
        if passing:
            toml_files.add_to_setting(root, "extra_checks", list(passing.values()))
            left = [line for line in project.plan.not_run if line not in passing]
            plan_writing.amend(root, project.name, {"not_run": Guess(left, "")})
            print(f"{settings.PATH}: added to extra_checks: {', '.join(passing.values())}")


def _runnable(project: PreparedProject, line: str) -> str:
    """A checker that the project does not install comes from uv."""
    checker = guess_others.read_only_checker(line)
    if not checker or any(project.environment.scripts.glob(f"{checker}*")):
        return line
    return re.sub(r"^(cd \S+ && )?", r"\1uvx ", line)
