"""Where a change edits old code and adds tests, one of them should fail on the earlier source."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from uv_gate.base import paths
from uv_gate.base.finding import Finding
from uv_gate.base.wording import some
from uv_gate.git.change import Change
from uv_gate.proof import findings, trials
from uv_gate.proof.green_run import GreenRun
from uv_gate.proof.source import Edit
from uv_gate.suite import copies

_ACTS_THROUGH_THE_ENVIRONMENT = re.compile(r"\.(c|cc|cpp|h|hpp|pyx|pxd|rs|f|f90|lock)$")


def find(change: Change, edits: dict[str, Edit], suites: Sequence[GreenRun]) -> Iterator[Finding]:
    added = [test for suite in suites for test in suite.new.added]
    if not added or not _is_worth_a_run(change, edits, suites):
        return
    restored = _of_the_source(change, edits, suites)
    contents = copies.as_before(change, restored)
    tree = change.after.with_files_of(change.before, restored)
    fenced: dict[str, str] = {}
    for suite in (suite for suite in suites if suite.new.added):
        tests = dict.fromkeys(suite.new.edited, 1) | dict.fromkeys(suite.new.added, 0)
        job = trials.Job(tests, list(edits), is_on_earlier_source=True)
        with copies.copy(suite.project, change, contents) as copy:
            done = trials.run(suite.project, copy, tree, job)
        fenced |= {
            test: done.fenced[at] for test in tests for at in (test, "") if at in done.fenced
        }
        others = tests.keys() - fenced.keys()
        if any(done.passed[test] < suite.passing[test] for test in others):
            return
        if others and not done.is_surveyed:
            return
    if fenced:
        reached = some(sorted(set(fenced.values())))
        yield findings.not_checked(f"{_names(list(fenced))} on the earlier source ({reached})")
    else:
        verb = "passes" if len(added) == 1 else "pass"
        path = added[0].partition("::")[0]
        yield findings.unproven_if_new(path, 0, f"{_names(added)} {verb} without the change")


def _is_worth_a_run(change: Change, edits: dict[str, Edit], suites: Sequence[GreenRun]) -> bool:
    """Not where a test uses a new name, nor where no copy can show the earlier state."""
    new_names = {name for edit in edits.values() for name in edit.new_names}
    return (
        any(edit.changes_old_code for edit in edits.values())
        and all(new_names.isdisjoint(suite.new.names) for suite in suites)
        and not any(map(_ACTS_THROUGH_THE_ENVIRONMENT.search, change.paths))
    )


def _of_the_source(change: Change, edits: dict[str, Edit], suites: Sequence[GreenRun]) -> list[str]:
    """A module with doctests is source too."""
    with_tests = {test.partition("::")[0] for suite in suites for test in suite.passing}
    return [
        path
        for path in change.paths
        if not paths.is_test_code(path) and posixpath.basename(path) not in paths.TOOL_CONFIGS
        if path in edits or path not in with_tests
    ]


def _names(tests: list[str]) -> str:
    return some([test.rpartition("::")[2] for test in tests], most=2)
