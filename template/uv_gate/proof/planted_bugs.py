"""Does a test run each function, and do the tests notice the bugs that are planted in it?"""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from uv_gate.base.errors import TimedOutError
from uv_gate.base.finding import Finding
from uv_gate.base.wording import counted, some
from uv_gate.git.change import Change
from uv_gate.proof import findings, targets
from uv_gate.proof.green_run import GreenRun
from uv_gate.proof.rounds import Evidence, Rounds
from uv_gate.proof.source import Function
from uv_gate.proof.targets import Target


def find(
    change: Change, functions: Sequence[Function], suites: Sequence[GreenRun], patience: float
) -> Iterator[Finding]:
    """In a workspace, the tests of each project may run a function."""
    not_run = [f for f in functions if all(suite.has_run(f) is False for suite in suites)]
    numbered = targets.of([function for function in functions if function not in not_run])
    contents = targets.with_bugs(change.after, numbered)
    numbered = [target for target in numbered if target.function.path in contents]
    rounds = [Rounds(suite, change, numbered) for suite in suites]
    with suppress(TimedOutError):
        for each in rounds:
            each.run(contents, patience)
    noticed, missed = 0, list[Finding]()
    for target in numbered:
        evidence = [each.evidence[target.probe] for each in rounds]
        is_covered = any(suite.has_run(target.function) for suite in suites)
        if all(each.is_not_run for each in evidence) and not is_covered:
            not_run.append(target.function)
        noticed += len(frozenset[int]().union(*(each.noticed for each in evidence)))
        missed += filter(None, [_first_missed(target, evidence)])
    yield from _not_run(not_run, suites)
    yield from missed
    ending = ", and not all was tried" if any(each.is_cut_short for each in rounds) else ""
    tried = f"{counted(len(functions), 'function')}, {counted(noticed, 'planted bug')} noticed"
    yield findings.logged(tried + ending)


def _first_missed(target: Target, evidence: list[Evidence]) -> Finding | None:
    function, tests = target.function, [test for each in evidence for test in each.new_tests]
    for probe, bug in target.bugs.items():
        if any(probe in e.noticed for e in evidence) or all(
            probe not in e.missed for e in evidence
        ):
            continue
        is_certain = all(probe in each.cleared for each in evidence)
        if probe == target.result and tests:
            names = some([test.rpartition("::")[2] for test in tests], most=2)
            if is_certain:
                return findings.accepts_any_result(function.path, bug.line, function.shown, names)
            told = f"the new tests pass with a wrong result of `{function.shown}`"
            return findings.unproven(function.path, bug.line, told)
        if is_certain:
            return findings.unproven_if_new(function.path, bug.line, bug.told)
    return None


def _not_run(functions: list[Function], suites: Sequence[GreenRun]) -> Iterator[Finding]:
    """One entry for a file."""
    by_file: dict[str, list[Function]] = {}
    for function in sorted(functions, key=lambda each: (each.path, each.node.lineno)):
        if any(suite.may_have_skipped(function) for suite in suites):
            continue
        own = by_file.setdefault(function.path, [])
        if not any(function.name.startswith(f"{outer.name}.<locals>") for outer in own):
            own.append(function)
    for path, own in by_file.items():
        names = some([f"`{function.shown}`" for function in own])
        yield findings.unproven(path, own[0].node.lineno, f"no test runs {names}")
