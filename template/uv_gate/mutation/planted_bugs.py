"""Does a test run each changed function, and do the tests catch the bugs that are planted in it?"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from uv_gate.base.finding import Finding
from uv_gate.base.node_id import NodeId
from uv_gate.base.wording import some
from uv_gate.envs.prepared import PreparedProject
from uv_gate.fence import system
from uv_gate.git.change import Change
from uv_gate.mutation import findings, instrument, runner, targets
from uv_gate.mutation.dependency_map import Reach
from uv_gate.mutation.operators import Kind
from uv_gate.mutation.runner import Evidence
from uv_gate.mutation.targets import Target
from uv_gate.source import diff, syntax
from uv_gate.source.diff import ChangedFunction
from uv_gate.testrun import history
from uv_gate.testrun.copying import Contents

_ONLY_IF_REACHED = (Kind.EVERY_RESULT, Kind.RESULT, Kind.CALL)
"""Only a run shows whether a result has a wrong twin, and whether a call is more than a message."""


class _Trial(NamedTuple):
    """In a workspace, the tests of each project may run a function."""

    reach: Reach
    evidence: Evidence

    def visitors(self, probe: int) -> set[NodeId]:
        return self.evidence.visitors.get(probe, set())

    def is_complete(self, target: Target) -> bool:
        return self.reach.possible(target.function) <= self.evidence.sound


def find(
    projects: Sequence[PreparedProject], change: Change, changed: Sequence[ChangedFunction]
) -> Iterator[Finding]:
    reaches = _reaches(projects, change)
    everything = targets.of(changed, change) if reaches else []
    due = [t for t in everything if any(r.possible(t.function) for r in reaches.values())]
    not_run = [t for t in everything if not any(r.has_run(t.function) for r in reaches.values())]
    yield from _no_test_runs([target for target in not_run if target not in due])
    if not due:
        return
    if system.why_down(projects[0].checkout.store, is_offline=True):
        yield findings.not_checked("planted bugs (they need the system's fence; see `doctor`)")
        return
    trials = _try(change, due, reaches)
    yield from _no_test_runs([t for t in not_run if t in due and _is_never_visited(t, trials)])
    yield from _of_the_bugs(due, trials, change)


def _try(change: Change, due: list[Target], reaches: dict[PreparedProject, Reach]) -> list[_Trial]:
    contents: Contents = {}
    for path in {target.function.path for target in due}:
        own = [target for target in due if target.function.path == path]
        contents[path] = instrument.with_bugs(change.after.read(path), own)
    trials = []
    for project, reach in reaches.items():
        if own := [target for target in due if reach.possible(target.function)]:
            trials.append(_Trial(reach, runner.run(project, change, own, reach, contents)))
    return trials


def _reaches(projects: Sequence[PreparedProject], change: Change) -> dict[PreparedProject, Reach]:
    """Of the projects that have tests."""
    runs = {project: history.recorded(project, change.after) for project in projects}
    return {project: Reach(run) for project, run in runs.items() if run and run.outcomes}


def _is_never_visited(target: Target, trials: list[_Trial]) -> bool:
    return all(trial.is_complete(target) and not trial.visitors(target.probe) for trial in trials)


def _no_test_runs(not_run: list[Target]) -> Iterator[Finding]:
    """One entry for a file. An inner function goes with the one around it."""
    by_file: dict[str, list[ChangedFunction]] = {}
    for function in sorted((t.function for t in not_run), key=lambda f: (f.path, f.node.lineno)):
        own = by_file.setdefault(function.path, [])
        if not any(function.qualname.startswith(f"{outer.qualname}.<locals>") for outer in own):
            own.append(function)
    for path, own in by_file.items():
        names = some([f"`{function.name}`" for function in own])
        yield findings.unproven(path, own[0].node.lineno, f"no test runs {names}")


def _of_the_bugs(due: list[Target], trials: list[_Trial], change: Change) -> Iterator[Finding]:
    caught = {probe for trial in trials for probe in trial.evidence.caught}
    is_cut_short = any(trial.evidence.is_cut_short for trial in trials)
    missed, untried = 0, []
    for target in due:
        function = target.function
        if not any(trial.visitors(target.probe) & trial.evidence.sound for trial in trials):
            is_settled = all(trial.is_complete(target) for trial in trials)
            untried += [] if is_settled or is_cut_short else [f"`{function.name}`"]
            continue
        for probe, bug in target.bugs.items():
            if probe not in caught and _is_missed(probe, bug.kind, trials):
                missed += 1
                yield findings.not_caught(function.path, bug.line, bug.told)
                if bug.kind is Kind.EVERY_RESULT and all(t.is_complete(target) for t in trials):
                    yield _any_result(function, probe, trials, change)
    if caught or missed:
        yield findings.count(len(caught), len(caught) + missed)
    if is_cut_short:
        yield findings.out_of_time()
    if untried:
        why = "no test of it passed in a copy with no network"
        yield findings.not_checked(f"planted bugs in {some(untried, most=2)} ({why})")


def _is_missed(probe: int, kind: Kind, trials: list[_Trial]) -> bool:
    """A bug in a line that no test comes by needs no run."""
    if any(probe in trial.evidence.void for trial in trials):
        return False
    if any(probe in trial.evidence.missed for trial in trials):
        return True
    is_out_of_reach = not any(t.visitors(probe) or t.evidence.is_cut_short for t in trials)
    return is_out_of_reach and kind not in _ONLY_IF_REACHED


def _any_result(
    function: ChangedFunction, probe: int, trials: list[_Trial], change: Change
) -> Finding:
    """It blocks only where a new test is about that result: it gets it, or calls the function."""
    direct = {test.function for trial in trials for test in trial.evidence.direct.get(probe, ())}
    visitors = {test.function for trial in trials for test in trial.visitors(probe)}
    tests = [
        test.node.name
        for test in diff.of(change).functions
        if test.is_new and test.node_id in visitors
        if test.node_id in direct or function.node.name in syntax.calls([test.node])
    ]
    path, line = function.path, function.node.lineno
    if tests:
        return findings.accepts_any_result(path, line, function.name, some(tests, most=2))
    return findings.unproven(path, line, f"any result of `{function.name}` passes")
