"""Run a project's suite, or a selection of it, and keep what later runs and checks need."""

import os
import tempfile
from pathlib import Path

from uv_gate.base.errors import NotVerifiedError, TimedOutError
from uv_gate.base.slots import Slot
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Tree
from uv_gate.project.settings import SelectTests
from uv_gate.suite import inputs, pytest_run, reach, runs, selection
from uv_gate.suite.pytest_run import Part, Report
from uv_gate.suite.selection import Selection

_USE_CHECK = (
    "If the suite is just long, run `uv run .agents/gate.py check --changed`. That has no time "
    "limit, and afterwards a turn runs only the tests that it can affect."
)


_WHILE_PLANNING = Slot("runs/while-planning", Report)


class SuiteRun:
    def __init__(self, project: PreparedProject, tree: Tree, scratch: Path) -> None:
        self.project, self._tree, self._scratch = project, tree, scratch
        self.chosen: Selection | None = None
        """Of the latest run."""
        self._written: Path | None = None

    def run(self, chosen: Selection | None) -> Report:
        project, options = self.project, self.project.checkout.options
        seconds = selection.whole_seconds(project) or 0
        if not chosen and project.checkout.deadline and seconds > 1.25 * project.settings.timeout:
            raise NotVerifiedError(
                f"this change needs the whole suite, which takes {seconds:.0f} s, and that is more "
                f"than `timeout` in .agents/gate.toml. {_USE_CHECK}"
            )
        # Adoption must not take two runs of the suite because a late test needs one more package.
        store = project.checkout.store
        earlier = _WHILE_PLANNING.read(store, project.name) if options.goes_on else None
        report = self._run_once(chosen, options.is_planning, earlier)
        if (
            options.is_planning
            and report.is_written
            and not (report.stopped_early or report.not_run)
        ):
            _WHILE_PLANNING.write(store, report, project.name)
        else:
            _WHILE_PLANNING.drop(store, project.name)
        return report

    def keep(self, report: Report) -> None:
        """The latest run, which is complete."""
        project, chosen = self.project, self.chosen
        run = runs.Run(report.outcomes, report.coverage, report.coverage_error)
        if chosen:
            collected, earlier = set(chosen.part.files), chosen.earlier.outcomes
            kept = {test for test in earlier if test.partition("::")[0] not in collected}
            kept.update(report.passed_over)
            outcomes = {test: earlier[test] for test in earlier if test in kept} | report.outcomes
            coverage = _merged_coverage(chosen, report)
            run = runs.Run(outcomes, coverage, report.coverage_error, True, len(report.outcomes))
        else:
            selection.note_whole_seconds(project, report.seconds)
        runs.record(project, self._tree, run)
        inputs.record(project, report.read, report.variables, is_whole=not chosen)
        if self._written:
            reach.renew(project, self._tree, self._written, run.outcomes, chosen and chosen.record)

    def _run_once(
        self, chosen: Selection | None, stops_at_missing_module: bool, earlier: Report | None
    ) -> Report:
        """The tests that passed in `earlier` do not run again."""
        is_recording = self._is_worth_recording() and not earlier
        written = Path(tempfile.mkdtemp(dir=self._scratch)) if is_recording else None
        try:
            report = pytest_run.run(
                self.project,
                self._tree,
                is_measuring=self.project.settings.wants("coverage"),
                stops_at_missing_module=stops_at_missing_module,
                part=_rest_of(earlier) if earlier else chosen and chosen.part,
                reach=written,
            )
        except TimedOutError as error:
            if not chosen:
                error.args = (f"{error} {_USE_CHECK}",)
            raise
        self.chosen, self._written = chosen, written
        return _together(earlier, report) if earlier else report

    def _is_worth_recording(self) -> bool:
        """That is nearly free from Python 3.12 on, and slows the tests before."""
        project = self.project
        if project.settings.select_tests is not SelectTests.AUTO:
            return project.settings.select_tests is SelectTests.ALWAYS
        if project.environment.python_version != "3.11":
            return True
        seconds = selection.whole_seconds(project)
        is_once = project.checkout.options.is_baseline or "GITHUB_ACTIONS" in os.environ
        return not is_once and (seconds is None or seconds > selection.SLOW_SECONDS)


def _rest_of(report: Report) -> Part:
    passed = [test for test, outcome in report.outcomes.items() if outcome == "passed"]
    others = {test.partition("::")[0] for test in report.outcomes.keys() - set(passed)}
    return Part(sorted(others), leave_out=passed, measured=list(report.coverage or ()))


def _together(first: Report, rest: Report) -> Report:
    passed = {test: outcome for test, outcome in first.outcomes.items() if outcome == "passed"}
    coverage = dict(first.coverage or {})
    for path, (executed, missing) in (rest.coverage or {}).items():
        before = set(coverage[path][0])
        coverage[path] = sorted({*before, *executed}), [n for n in missing if n not in before]
    return rest._replace(
        outcomes=passed | rest.outcomes,
        coverage=first.coverage and coverage,
        seconds=first.seconds + rest.seconds,
    )


def _merged_coverage(
    chosen: Selection, report: Report
) -> dict[str, tuple[list[int], list[int]]] | None:
    """A line that a test ran before, and that is still there, still counts as covered."""
    earlier, since = chosen.earlier.coverage, chosen.since_record
    if earlier is None or report.coverage is None:
        return None
    carried = {path: lines for path, lines in earlier.items() if path not in since.paths}
    for path, (executed, missing) in report.coverage.items():
        before = {(path, line) for line in earlier.get(path, ([], []))[0]}
        still = {line for line in missing if since.earlier_place(path, line) in before}
        carried[path] = sorted({*executed, *still}), [n for n in missing if n not in still]
    return carried
