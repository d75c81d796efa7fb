"""Tell a service that is down from a turn that broke the way to it."""

import re
from contextlib import suppress

from uv_gate.base.errors import NotVerifiedError
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change
from uv_gate.suite import copies, lacking
from uv_gate.suite.pytest_run import Report

_MOST_TRIED = 30


def with_the_turns_faults_red(project: PreparedProject, change: Change, report: Report) -> Report:
    """A test that got no answer is red if it does without one on the earlier files.

    Say the code no longer catches a refusal, has lost a mock, or names another port.
    """
    lacks = {test: lacking.in_message(said) for test, (_, said) in report.failures.items()}
    down = {t: lack.name for t, lack in lacks.items() if lack and lack.kind == lacking.SERVICE}
    old = [test for test in down if _was_there(change, test)] if change.paths else []
    if not old:
        return report
    moved = {address for address in set(down.values()) if _was_moved(change, address)}
    passed = _passed_before(project, change, [test for test in old if down[test] not in moved])
    failures = dict(report.failures)
    for test in old:
        if test in passed or down[test] in moved:
            error = failures[test].message.partition("\n")[0]
            message = f"{error}\nBefore this change, the test did not need {down[test]}."
            failures[test] = failures[test]._replace(message=message)
    return report._replace(failures=failures)


def _was_there(change: Change, test: str) -> bool:
    path, _, name = test.partition("::")
    function = re.split(r"[\[@]", name)[0].rpartition("::")[2].encode()
    is_as_before = path not in change.paths
    return is_as_before or (path in change.before.files and function in change.before.read(path))


def _was_moved(change: Change, address: str) -> bool:
    """Whether the change put this port into a line in place of another."""
    port = address.rpartition(":")[2]
    if not port.isdigit():
        return False
    change.after.fetch(change.paths)
    for path in (path for path in change.paths if port.encode() in change.after.read(path)):
        before = change.before.lines(path)
        for line in set(change.after.lines(path)).difference(before):
            parts = re.split(rf"\b{port}\b", line)
            with_another = re.compile(r"\d+".join(map(re.escape, parts)))
            if parts[1:] and any(map(with_another.fullmatch, before)):
                return True
    return False


def _passed_before(project: PreparedProject, change: Change, tests: list[str]) -> set[str]:
    """Of many tests, an even sample."""
    if sample := tests[:: len(tests) // _MOST_TRIED + 1]:
        with suppress(NotVerifiedError):
            contents = copies.as_before(change, change.paths)
            outcomes = copies.run_tests(project, change, sample, contents).report.outcomes
            passed = {test for test, outcome in outcomes.items() if outcome == "passed"}
            return passed | {test.partition("::")[0] for test in passed}
    return set()
