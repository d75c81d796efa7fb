"""What only the gate's own records show: tests that source hid, or that came and went."""

from collections.abc import Iterator

from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change
from uv_gate.suite import runs
from uv_gate.weakening.fates import Fate
from uv_gate.weakening.outcomes import RAN, Cases, has_run, of_its_file
from uv_gate.weakening.sides import Sides
from uv_gate.weakening.written_tests import by_function


def fates_on_record(
    project: PreparedProject, sides: Sides, judged: Cases, today: Cases, added: list[str]
) -> Iterator[Fate]:
    """Those that ran in `judged` are left to the comparison. `added` are today's new tests."""
    for test, cases in _seen_running(project, sides.change).items():
        now = set(today.get(test, {}).values()) or {of_its_file(today, test)}
        if has_run(judged.get(test, {})) or "::" not in test or not now.isdisjoint(RAN):
            continue
        path, _, name = test.partition("::")
        has_failed = "failed" in cases.values()
        if now != {""} or name in sides.new.definitions(path):
            did = f"is now {min(now) or 'left out'}"
            if has_failed:
                did += ", after it failed"
            yield Fate("test-not-run", path, name, did, blocks=has_failed)
        elif has_failed and _came_and_went(sides, test, added):
            yield Fate("test-deleted", path, name, "was written in this turn, failed, and is gone")


def _seen_running(project: PreparedProject, change: Change) -> Cases:
    """What ran when the turn began, and what has failed since."""
    seen = {}
    if start := runs.recorded(project, change.before):
        seen = {case: how for case, how in start.outcomes.items() if how in RAN}
    if change.since:
        seen |= dict.fromkeys(runs.failed_since(project, change.since), "failed")
    return by_function(seen)


def _came_and_went(sides: Sides, test: str, added: list[str]) -> bool:
    """Not so if a new test has much the same name."""
    path, _, name = test.partition("::")
    if test in sides.old.tests(path) or "test" not in name:
        return False
    words = _words(name)
    return not any(words <= other or other <= words for other in map(_words, added))


def _words(test: str) -> set[str]:
    return set(test.split("::")[-1].split("_"))
