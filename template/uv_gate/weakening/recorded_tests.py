"""What only the gate's own records show: tests that source hid, or that came and went."""

from collections.abc import Iterator

from uv_gate.base.node_id import NodeId
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change
from uv_gate.testrun import history
from uv_gate.testrun.report import Outcome
from uv_gate.weakening.changed_files import Sides
from uv_gate.weakening.outcomes import RAN, Cases, by_function, has_run, of_its_file
from uv_gate.weakening.test_changes import Fate


def fates_on_record(
    project: PreparedProject, sides: Sides, judged: Cases, today: Cases, added: list[NodeId]
) -> Iterator[Fate]:
    """Those that ran in `judged` are left to the comparison. `added` are today's new tests."""
    for test, cases in _seen_running(project, sides.change).items():
        now: set[Outcome | None] = {*today.get(test, {}).values()} or {of_its_file(today, test)}
        if has_run(judged.get(test, {})) or not test.name or not now.isdisjoint(RAN):
            continue
        path, name = test.path, test.name
        has_failed = Outcome.FAILED in cases.values()
        if now != {None} or name in sides.new.definitions(path):
            did = f"is now {min(filter(None, now), default='left out')}"
            if has_failed:
                did += ", after it failed"
            yield Fate("test-not-run", path, name, did, blocks=has_failed)
        elif has_failed and _came_and_went(sides, test, added):
            yield Fate("test-deleted", path, name, "was written in this turn, failed, and is gone")


def _seen_running(project: PreparedProject, change: Change) -> Cases:
    """What ran when the turn began, and what has failed since."""
    seen = {}
    if start := history.recorded(project, change.before):
        seen = {case: how for case, how in start.outcomes.items() if how in RAN}
    if change.since:
        seen |= dict.fromkeys(history.failed_since(project, change.since), Outcome.FAILED)
    return by_function(seen)


def _came_and_went(sides: Sides, test: NodeId, added: list[NodeId]) -> bool:
    """Not so if a new test has much the same name."""
    path, name = test.path, test.name
    if test in sides.old.tests(path) or "test" not in name:
        return False
    words = _words(test)
    return not any(words <= other or other <= words for other in map(_words, added))


def _words(test: NodeId) -> set[str]:
    return set(test.last_name.split("_"))
