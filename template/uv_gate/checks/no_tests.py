"""A run without tests is green only where there are none, and none that were there is missed."""

from collections import Counter

from uv_gate.base import paths
from uv_gate.base.errors import NotVerifiedError
from uv_gate.base.finding import Finding
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change
from uv_gate.project import settings
from uv_gate.testrun import history, pytest_setup
from uv_gate.testrun.report import Outcome

NAME = "tests"


def run(project: PreparedProject, change: Change) -> list[Finding]:
    now = history.recorded(project, change.after)
    if now is None or suite_really_runs(Counter(now.outcomes.values())):
        return []
    repeat = f"Repeat: {pytest_setup.line(project)}"
    if not now.outcomes and _had_tests(project, change) and _has_code(project, change):
        message = "no test ran, but there were tests before. Bring them back, or add one."
        return [Finding(NAME, project.name, 0, "no-tests", message, repeat)]
    if test_file := pytest_setup.file_with_tests(project):
        raise NotVerifiedError(
            f"{test_file} holds tests, but under pytest none passes. See why with "
            f"`{pytest_setup.line(project, '-rs')}`. If another runner has to run them, name it in "
            f'`extra_checks` in {settings.PATH}, and set skip = ["tests"].'
        )
    return []


def suite_really_runs(outcomes: Counter[Outcome]) -> bool:
    """A suite of which nothing passes is set up wrongly, and as debt it would guard nothing."""
    has_few_failures = 0 < outcomes[Outcome.FAILED] < 3
    return bool(outcomes[Outcome.PASSED] or outcomes[Outcome.XFAILED] or has_few_failures)


def _had_tests(project: PreparedProject, change: Change) -> bool:
    if before := history.recorded(project, change.before):
        return bool(before.outcomes)
    # With no run to go by, only a change to the tests can be blamed.
    changed = filter(paths.is_test_module, filter(project.owns, change.paths))
    return any(
        b"def test" in change.before.read(path) and b"def test" not in change.after.read(path)
        for path in changed
    )


def _has_code(project: PreparedProject, change: Change) -> bool:
    """Tests may go along with the last function or class that they could test."""
    own = filter(project.owns, filter(paths.is_python, change.after.files))
    return any(
        line.lstrip().startswith(("def ", "async def ", "class "))
        for path in own
        if not paths.is_gates_code(path)
        for line in change.after.lines(path)
    )
