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

__all__ = ["NAME", "prove"]


def prove(projects: Sequence[PreparedProject], change: Change, seconds: float) -> list[Finding]:
    """Prove a change on projects whose tests are green. A red finding costs just one block."""
    changed = targets.changed_functions(projects, change)
    found = [finding for function in changed for finding in unfinished.signs_in(function, change)]
    time_limited = [project.for_seconds(seconds) for project in projects]
    searches = [
        partial(planted_bugs.plant_and_try, time_limited, change, changed),
        partial(earlier_source.run_new_tests, time_limited, change, changed),
    ]
    with ThreadPoolExecutor() as pool:
        for part in pool.map(_as_far_as_it_gets, searches):
            found += part
    return found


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
