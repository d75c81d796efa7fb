"""Proof, by mutation testing: is a change's own work finished, run by a test, and checked by it?"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from uv_gate.base.errors import BrokenConfigError, NotVerifiedError, TimedOutError
from uv_gate.base.finding import Finding
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change
from uv_gate.mutation import earlier_source, findings, planted_bugs, targets, unfinished
from uv_gate.mutation.findings import NAME

__all__ = ["NAME", "find"]


def find(projects: Sequence[PreparedProject], change: Change, seconds: float) -> list[Finding]:
    """The tests of these projects are green. A red finding is to cost one block, and no more."""
    changed = targets.changed_functions(projects, change)
    found = [finding for function in changed for finding in unfinished.find(function, change)]
    hurried = [project.for_seconds(seconds) for project in projects]
    searches = [
        partial(planted_bugs.find, hurried, change, changed),
        partial(earlier_source.find, hurried, change, changed),
    ]
    with ThreadPoolExecutor() as pool:
        return found + [each for part in pool.map(_as_far_as_it_gets, searches) for each in part]


def _as_far_as_it_gets(search: Callable[[], Iterator[Finding]]) -> list[Finding]:
    """Proof never fails a run that is green, and it says where it could not look."""
    found: list[Finding] = []
    try:
        found.extend(search())
    except TimedOutError:
        found.append(findings.out_of_time())
    except (BrokenConfigError, NotVerifiedError, OSError, RecursionError) as error:
        found.append(findings.not_checked(f"proof ({error})"))
    return found
