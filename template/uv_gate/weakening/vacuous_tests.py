"""Tests that still run and pass, but can no longer fail."""

import re

from uv_gate.base.node_id import NodeId
from uv_gate.envs.prepared import PreparedProject
from uv_gate.source.written_tests import Test
from uv_gate.testrun import copies
from uv_gate.testrun.copying import Contents
from uv_gate.testrun.report import Outcome
from uv_gate.weakening import assertions, earlier_tests
from uv_gate.weakening.changed_files import Sides
from uv_gate.weakening.outcomes import Cases, by_function

_RUNNING_HOOK = re.compile(rb"def pytest_(runtest|pyfunc|collection_modify|itemcollected)")


def harmless_tests(
    project: PreparedProject, sides: Sides, before: Cases, running: dict[NodeId, list[NodeId]]
) -> set[NodeId]:
    """Those of today's tests that cannot fail, though their earlier form could.

    `running` gives each earlier test its successors, and `before` its outcomes on today's source.
    """
    has_new_hook = _has_new_hook(sides)
    harmless, doubtful = set(), set()
    for test, successors in running.items():
        has_failed = Outcome.FAILED in before[test].values()
        for successor in successors:
            was, now = sides.old.test(test), sides.new.test(successor)
            is_edited = sides.is_edited(test, successor)
            if not (was and now and (is_edited or has_failed or has_new_hook)):
                continue
            if not assertions.has_assertion(now):
                if _lost_its_check(was, now):
                    harmless.add(successor)
            elif assertions.plainly_asserts(now):
                if has_new_hook:
                    doubtful.add(successor)
            elif has_failed or (is_edited and _was_meant_to_pass(was)):
                doubtful.add(successor)
    return harmless | _passing_with_traps(project, sides, doubtful)


def _has_new_hook(sides: Sides) -> bool:
    """A hook of pytest's can swallow the failure of a test that nobody edited."""
    return any(
        _RUNNING_HOOK.search(sides.new.tree.read(path)) and sides.changed_names(path) is None
        for path in sides.new.files.intersection(sides.of_tests)
    )


def _lost_its_check(was: Test, now: Test) -> bool:
    """For a test with no assertion: it had one, or a call whose error would have failed it."""
    stopped_calling = assertions.plainly_calls(was) and not assertions.plainly_calls(now)
    return assertions.has_assertion(was) or stopped_calling


def _was_meant_to_pass(was: Test) -> bool:
    return assertions.has_assertion(was) and "xfail" not in was.names


def _passing_with_traps(project: PreparedProject, sides: Sides, tests: set[NodeId]) -> set[NodeId]:
    if not tests:
        return set()
    new = sides.new
    new.tree.fetch(sorted(new.files))
    own = {test.path for test in tests}
    has_inherited = any(_is_inherited(sides, test) for test in tests)
    shared = new.files if has_inherited else new.files - new.modules
    trapped: Contents = {p: assertions.with_traps(new.tree.read(p)) for p in shared | own}
    report = copies.run_tests(project, sides.change, tests, trapped)
    after = by_function(earlier_tests.finished(report).outcomes)
    harmless = {Outcome.PASSED, Outcome.XFAILED}
    return {test for test, cases in after.items() if harmless.issuperset(cases.values())}


def _is_inherited(sides: Sides, test: NodeId) -> bool:
    path, name = test.path, test.name
    return name not in sides.new.definitions(path)
