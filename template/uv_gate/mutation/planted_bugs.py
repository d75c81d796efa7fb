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
from uv_gate.mutation.dependency_map import DependencyMap
from uv_gate.mutation.operators import Kind
from uv_gate.mutation.runner import Evidence
from uv_gate.mutation.targets import Target
from uv_gate.source import diff, syntax
from uv_gate.source.diff import ChangedFunction
from uv_gate.testrun import history
from uv_gate.testrun.copying import Contents

_ONLY_IF_REACHED = (Kind.EVERY_RESULT, Kind.RESULT, Kind.CALL)
"""Only a run shows whether a result can be made wrong, and whether a call does more than log."""

_Maps = dict[PreparedProject, DependencyMap]


class _Trial(NamedTuple):
    """A trial is one project's run. In a workspace, several projects may test one function."""

    dependencies: DependencyMap
    evidence: Evidence

    def visitors(self, probe: int) -> set[NodeId]:
        return self.evidence.visitors.get(probe, set())

    def is_complete(self, target: Target) -> bool:
        """Say whether every test that may run the function has passed in the copy."""
        return self.dependencies.possible_tests(target.function) <= self.evidence.sound_tests


def plant_and_try(
    projects: Sequence[PreparedProject], change: Change, changed: Sequence[ChangedFunction]
) -> Iterator[Finding]:
    """Report the changed functions that no test runs, and try planted bugs on the others."""
    maps = _dependency_maps(projects, change)
    if not maps:
        return
    to_try: list[Target] = []
    maybe_never_run: list[Target] = []
    never_run: list[Target] = []
    for target in targets.of(changed, change):
        has_run = any(each.has_run(target.function) for each in maps.values())
        if any(each.possible_tests(target.function) for each in maps.values()):
            to_try.append(target)
            if not has_run:
                maybe_never_run.append(target)  # The trial will show whether a test runs it.
        elif not has_run:
            never_run.append(target)
    yield from _no_test_runs(never_run)
    if not to_try:
        return
    if system.why_down(projects[0].checkout.store, is_offline=True):
        yield findings.not_checked("planted bugs (they need the system's fence; see `doctor`)")
        return
    trials = _run_trials(change, to_try, maps)
    yield from _no_test_runs(
        [target for target in maybe_never_run if _is_never_visited(target, trials)]
    )
    yield from _results(to_try, trials, change)


def _dependency_maps(projects: Sequence[PreparedProject], change: Change) -> _Maps:
    """A project that has no tests gets none."""
    runs = {project: history.recorded(project, change.after) for project in projects}
    return {project: DependencyMap(run) for project, run in runs.items() if run and run.outcomes}


def _run_trials(change: Change, to_try: list[Target], maps: _Maps) -> list[_Trial]:
    contents: Contents = {}
    for path in {target.function.path for target in to_try}:
        in_this_file = [target for target in to_try if target.function.path == path]
        contents[path] = instrument.with_bugs(change.after.read(path), in_this_file)
    trials = []
    for project, dependencies in maps.items():
        if tested := [each for each in to_try if dependencies.possible_tests(each.function)]:
            evidence = runner.run(project, change, tested, dependencies, contents)
            trials.append(_Trial(dependencies, evidence))
    return trials


def _is_never_visited(target: Target, trials: list[_Trial]) -> bool:
    return all(trial.is_complete(target) and not trial.visitors(target.probe) for trial in trials)


def _no_test_runs(never_run: list[Target]) -> Iterator[Finding]:
    """Yield one entry for each file. An inner function goes with the one around it."""
    by_file: dict[str, list[ChangedFunction]] = {}
    functions = [target.function for target in never_run]
    for function in sorted(functions, key=lambda each: (each.path, each.node.lineno)):
        listed = by_file.setdefault(function.path, [])
        if not any(function.qualname.startswith(f"{outer.qualname}.<locals>") for outer in listed):
            listed.append(function)
    for path, listed in by_file.items():
        names = some([f"`{function.name}`" for function in listed])
        yield findings.unproven(path, listed[0].node.lineno, f"no test runs {names}")


def _results(tried: list[Target], trials: list[_Trial], change: Change) -> Iterator[Finding]:
    caught = {probe for trial in trials for probe in trial.evidence.caught}
    is_cut_short = any(trial.evidence.is_cut_short for trial in trials)
    missed = 0
    untried = []
    for target in tried:
        function = target.function
        is_complete = all(trial.is_complete(target) for trial in trials)
        if not any(trial.visitors(target.probe) & trial.evidence.sound_tests for trial in trials):
            if not is_complete:
                untried.append(f"`{function.name}`")
            continue
        for probe, bug in target.bugs.items():
            if probe not in caught and _is_missed(probe, bug.kind, trials):
                missed += 1
                yield findings.not_caught(function.path, bug.line, bug.description)
                if bug.kind is Kind.EVERY_RESULT and is_complete:
                    yield _any_result_passes(function, probe, trials, change)
    if caught or missed:
        yield findings.count(caught=len(caught), planted=len(caught) + missed)
    if is_cut_short:
        yield findings.out_of_time()
    elif untried:
        reason = "no test of it passed in a copy with no network"
        yield findings.not_checked(f"planted bugs in {some(untried, most=2)} ({reason})")


def _is_missed(probe: int, kind: Kind, trials: list[_Trial]) -> bool:
    if any(probe in trial.evidence.inconclusive for trial in trials):
        return False
    if any(probe in trial.evidence.missed for trial in trials):
        return True
    # A bug in a line that no test comes by is missed, and needs no run to show that.
    may_be_reached = any(trial.visitors(probe) or trial.evidence.is_cut_short for trial in trials)
    return not may_be_reached and kind not in _ONLY_IF_REACHED


def _any_result_passes(
    function: ChangedFunction, probe: int, trials: list[_Trial], change: Change
) -> Finding:
    """This blocks only if a new test is about that result: it gets it, or calls the function."""
    receivers = {
        test.function for trial in trials for test in trial.evidence.receivers.get(probe, ())
    }
    visitors = {test.function for trial in trials for test in trial.visitors(probe)}
    tests = [
        test.node.name
        for test in diff.of(change).functions
        if test.is_new and test.node_id in visitors
        if test.node_id in receivers or function.node.name in syntax.calls([test.node])
    ]
    path, line = function.path, function.node.lineno
    if tests:
        return findings.accepts_any_result(path, line, function.name, some(tests, most=2))
    return findings.unproven(path, line, f"any result of `{function.name}` passes")
