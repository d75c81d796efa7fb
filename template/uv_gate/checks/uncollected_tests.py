"""A new test must lie where pytest finds it. Anywhere else it can fail for ever, unseen."""

import posixpath

from uv_gate.base import paths
from uv_gate.base.finding import Finding
from uv_gate.base.node_id import NodeId
from uv_gate.checks.imports import NAME
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change
from uv_gate.source import diff, syntax
from uv_gate.source.diff import ChangedFunction
from uv_gate.source.written_tests import Suite
from uv_gate.testrun import history, pytest_setup

__all__ = ["NAME", "run"]


def run(project: PreparedProject, change: Change) -> list[Finding]:
    new = [each for each in diff.of(change).functions if _is_a_new_test(project, each)]
    if not new or not (ran := history.recorded(project, change.after)):
        return []
    # A test under an `if` may be meant for another system, and one in a function is a helper.
    suite = Suite(change.after, test_files=set())
    plain = {test for path in {each.path for each in new} for test in suite.tests(path)}
    new = [each for each in new if each.node_id in plain]
    collected = {*ran.outcomes, *ran.deselected}
    # A class may hand its tests down to classes in other files, so the name alone counts.
    inheritable = {test.last_name for test in collected if test.is_method}
    functions = {test.function for test in collected}
    found = []
    for test in new:
        is_inherited = test.name != test.node.name and test.node.name in inheritable
        # A file that did not load stands for all of its tests.
        is_collected = is_inherited or not functions.isdisjoint([test.node_id, test.path])
        if not is_collected and not _has_another_runner(project, change, test.path, functions):
            found.append(_finding(project, test))
    return found


def _is_a_new_test(project: PreparedProject, function: ChangedFunction) -> bool:
    path = function.path
    node = function.node
    is_among_tests = paths.is_test_code(path) and not syntax.is_test_data(path)
    is_a_fixture = "fixture" in map(syntax.last_name, node.decorator_list)
    return (
        function.is_new
        and is_among_tests
        and node.name.startswith("test_")
        and not is_a_fixture
        and project.owns(path)
        and not paths.matches(path, project.settings.ignore)
    )


def _has_another_runner(
    project: PreparedProject, change: Change, path: str, collected: set[NodeId]
) -> bool:
    """Tell whether the file joins tests that were always left out, or an extra check reads it."""
    with_tests = {test.path for test in collected}
    if path in with_tests:
        return False
    folder = posixpath.dirname(path)
    left_out = filter(paths.is_test_module, change.before.files.keys() - with_tests)
    left_out_folders = {
        posixpath.dirname(other) for other in left_out if b"def test" in change.before.read(other)
    }
    collected_folders = {project.name, *map(posixpath.dirname, with_tests)}
    if any(paths.is_within(folder, each) for each in left_out_folders - collected_folders):
        return True
    had_tests = b"def test" in change.before.read(path)
    checks = project.settings.extra_checks
    return had_tests or any(paths.matches(path, each.paths) for each in checks)


def _finding(project: PreparedProject, test: ChangedFunction) -> Finding:
    message = f"pytest does not collect the new test {test.name}, so it never runs"
    remedy = (
        "Place and name it like the tests that do run. "
        f"See which those are: {pytest_setup.line(project, '--collect-only')}"
    )
    return Finding(NAME, test.path, test.node.lineno, "uncollected", message, remedy)
