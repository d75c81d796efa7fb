"""Tests that still run and pass, but can no longer fail."""

from uv_gate.base.node_id import NodeId
from uv_gate.envs.prepared import PreparedProject
from uv_gate.source.written_tests import Test
from uv_gate.testrun import copies
from uv_gate.testrun.copying import Contents
from uv_gate.testrun.report import Outcome
from uv_gate.weakening import affected_tests, assertions, earlier_tests
from uv_gate.weakening.changed_files import ChangedFiles
from uv_gate.weakening.earlier_tests import EarlierRun
from uv_gate.weakening.outcomes import by_test

_HOOKS_AROUND_A_TEST = (
    b"def pytest_runtest",
    b"def pytest_pyfunc",
    b"def pytest_collection_modify",
    b"def pytest_itemcollected",
)


def among(
    project: PreparedProject,
    files: ChangedFiles,
    earlier: EarlierRun,
    successors_of: dict[NodeId, list[NodeId]],
) -> set[NodeId]:
    """Return the successors that cannot fail, though the earlier test could."""
    has_changed_hook = _has_changed_hook(files)
    vacuous: set[NodeId] = set()
    doubtful: set[NodeId] = set()
    for test, successors in successors_of.items():
        for successor in successors:
            old, new = files.old.test(test), files.new.test(successor)
            if not old or not new:
                continue
            if not assertions.has_assertion(new):
                if _lost_its_check(old, new):
                    vacuous.add(successor)
            elif assertions.surely_asserts(new):
                if has_changed_hook:
                    doubtful.add(successor)
            elif earlier.failures_of_test(test) or (
                files.is_edited(test, successor) and _was_meant_to_pass(old)
            ):
                doubtful.add(successor)
    return vacuous | _passing_despite_traps(project, files, doubtful)


def _has_changed_hook(files: ChangedFiles) -> bool:
    """One of pytest's hooks can swallow the failure of a test that nobody edited."""
    return any(
        hook in files.new.tree.read(path) and affected_tests.acts_implicitly(files, path)
        for path in files.new.files.intersection(files.of_tests)
        for hook in _HOOKS_AROUND_A_TEST
    )


def _lost_its_check(old: Test, new: Test) -> bool:
    """`new` has no assertion. Say whether `old` had one, or a call whose error would fail it."""
    if assertions.has_assertion(old):
        return True
    return assertions.surely_calls(old) and not assertions.surely_calls(new)


def _was_meant_to_pass(old: Test) -> bool:
    return assertions.has_assertion(old) and "xfail" not in old.names


def _passing_despite_traps(
    project: PreparedProject, files: ChangedFiles, tests: set[NodeId]
) -> set[NodeId]:
    """Run these tests with a failure before each assertion, and return those that still pass."""
    if not tests:
        return set()
    suite = files.new
    helpers = suite.files - suite.modules
    with_assertions = helpers | {test.path for test in tests}
    if any(test.name not in suite.definitions(test.path) for test in tests):
        with_assertions = suite.files  # An inherited test may be written in any of them.
    suite.tree.fetch(sorted(with_assertions))
    contents: Contents = {
        path: assertions.with_traps(suite.tree.read(path)) for path in with_assertions
    }
    report = copies.run_tests(project, files.change, tests, contents)
    earlier_tests.require_finished(report)
    return {
        test
        for test, cases in by_test(report.outcomes).items()
        if set(cases.values()) <= {Outcome.PASSED, Outcome.XFAILED}
    }
