"""Run the checks and set debt aside, for Stop and `check` alike."""

import contextlib
import posixpath
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from gate.checks import (
    CHECK_AGAIN,
    NOTICE,
    RED,
    UNVERIFIED,
    Check,
    Finding,
    autofix,
    conflicts,
    coverage,
    extra,
    formatting,
    in_debt,
    last_green,
    lint,
    lock,
    no_tests,
    pre_commit,
    runs,
    selection,
    tests,
    types,
    weakening,
)
from gate.workspace import BrokenConfigError, NotVerifiedError, building, paths
from gate.workspace.change import Change
from gate.workspace.projects import Checkout, Project
from gate.workspace.store import digest

SIDE_BY_SIDE: tuple[Check, ...] = (tests, types, lint, formatting, lock)
"""For each project. Their result rests on the tree alone, so a green one is cached."""
AFTER_GREEN_TESTS: tuple[Check, ...] = (no_tests, coverage)
"""For each project. They read the recorded pytest run."""
AT_THE_ROOT: tuple[Check, ...] = (extra,)
"""Once for the checkout, after all else that runs the project's code. Cached too."""


class Result(NamedTuple):
    """A verdict as plain data, which is all that deciding and wording need."""

    findings: Sequence[Finding] = ()
    """What is red, debt aside."""
    weakened: Sequence[Finding] = ()
    """Weakening that hid something. It costs one block, and then the user is told."""
    for_review: Sequence[Finding] = ()
    """Changes to the checks that the user is told of, with no block."""
    notices: Sequence[str] = ()
    """Other lines for the user, with no block."""
    unverified: Sequence[tuple[str, str]] = ()
    """Each check that could not tell, and why."""
    of_others: Sequence[Finding] = ()
    """What is red through a person's or another conversation's work. It is told, with no block."""
    incidents: Sequence[str] = ()
    """Lines for the user on what this turn did, such as discarding their work."""
    has_checked: bool = False
    rewritten: Sequence[str] = ()
    """The files that autofix or pre-commit changed."""
    rechecked: Collection[str] = ()
    """Of the paths that were left red in earlier turns, those that the checks looked at again."""
    is_from_interrupted_turn: bool = False
    is_cut_short: bool = False
    """Tests that failed before still do, and the others did not run."""


class Verdict:
    """Runs the checks, and gathers what they find. `Result` explains the lists."""

    def __init__(
        self, checkout: Checkout, *, reuse: bool, announce: Callable[[str], object] = str
    ) -> None:
        self.checkout, self._reuse, self._announce = checkout, reuse, announce
        self.findings: list[Finding] = []
        self.in_debt: list[Finding] = []
        self.weakened: list[Finding] = []
        self.for_review: list[Finding] = []
        self.notices: list[str] = []
        self.unverified: list[tuple[str, str]] = []
        self.ran: set[str] = set()
        self._judged: list[Project] = []
        self._green: dict[str, object] = {}

    def run_checks(
        self,
        change: Change,
        projects: list[Project],
        fix: Mapping[str, autofix.Edits] | None = None,
    ) -> Change:
        """All that may write a file runs first. Returns the change as the checks then saw it."""
        if not projects:
            return change
        checkout = self.checkout
        if refusal := checkout.repository.refusal:
            self.unverified.append(("git", refusal))
        projects = self.prepare(projects, change)
        if projects and fix and checkout.settings.autofix != "off":
            # Whatever stops a tool here stops its checks too, and they say so.
            with contextlib.suppress(BrokenConfigError, NotVerifiedError):
                autofix.run(checkout, fix)
        if projects:
            self.add(pre_commit, checkout.top, change)
        change = change.ending_at(checkout.tree())
        self._judge(change, projects)
        return change

    def result(self) -> Result:
        notices = [*self.notices, *(self.checkout.settings.problems if self.ran else ())]
        found = (self.findings, self.weakened, self.for_review, notices, self.unverified)
        return Result(*found, is_cut_short=self.checkout.is_cut_short)

    def prepare(self, projects: list[Project], change: Change) -> list[Project]:
        """The projects whose environments are ready. This may create a lock, so it comes first."""
        ready = []
        for project in projects:
            with self.reporting_errors("environment", project):
                self.notices += building.prepare_to_run(project, change.paths)
                ready.append(project)
        return ready

    def _judge(self, change: Change, projects: list[Project]) -> None:
        """Projects take turns, since their tests may share a port or a database."""
        self._judged = projects
        self.add(conflicts, self.checkout.top, change)
        for project in projects:
            self._judge_project(project, change)
        if projects:
            packages = [project.environment.fingerprint for project in projects]
            for check in AT_THE_ROOT:
                self._add_cached(check, self.checkout.top, change, packages)
        self._look_at_what_the_tests_wrote(change, projects)
        last_green.note(
            self.checkout,
            change.after,
            projects,
            is_green=not self.findings and not self.unverified,
        )
        if not self.findings and not self.unverified:
            names = {project.name for project in projects}
            checked = {(check, name) for check in self.ran - {pre_commit.NAME} for name in names}
            in_debt.note_paid(self.checkout, self.in_debt, checked)
        _wait_for_mtime_tick(self.checkout, change)

    def judge_weakening(self, change: Change) -> None:
        """After the checks, since it compares with what they found."""
        top = self.checkout.top
        if self.checkout.settings.wants(weakening.NAME) and not self.checkout.is_cut_short:
            with self.reporting_errors(weakening.NAME, top):
                for search in weakening.searches(top, change, self.findings):
                    with self.reporting_errors(weakening.NAME, top):
                        for found in search:
                            (self.weakened if found.weight == RED else self.for_review).append(
                                found
                            )
                runs.record_reported(self.checkout, self.findings, change.after)

    def was_checked(self, path: str) -> bool:
        """Whether a finding at this file or folder would have shown."""
        owner = self.checkout.owner(posixpath.join(path, "_"))
        return not self.unverified and (owner in self._judged if path else bool(self._judged))

    def add(self, check: Check, project: Project, change: Change) -> list[Finding] | None:
        """Run one check. Its findings when all are debt; None when it is not green."""
        if self.checkout.settings.wants(check.NAME):
            with self.reporting_errors(check.NAME, project):
                found = check.run(project, change)
                return found if self._file_findings(check.NAME, found, change) else None
        return None

    @contextlib.contextmanager
    def reporting_errors(self, name: str, project: Project) -> Iterator[None]:
        """One check's trouble must not hide what the others find."""
        self._announce(f"  {name}{project.name and ' in '}{project.name} ...\n")
        try:
            yield
        except BrokenConfigError as error:
            finding = Finding(name, project.name, 0, "config", str(error), CHECK_AGAIN)
            if not any(other.message == finding.message for other in self.findings):
                self.findings.append(finding)
        except NotVerifiedError as error:
            self.unverified.append((name, str(error)))
        except Exception as error:  # noqa: BLE001 - a fault in the gate is told, and never blocks
            cause = f"the gate itself failed with {type(error).__name__}: {error}"
            self.unverified.append((name, f"{cause}. Run `uv run .agents/gate.py doctor`."))

    def _judge_project(self, project: Project, change: Change) -> None:
        fingerprint = project.environment.fingerprint
        with ThreadPoolExecutor(len(SIDE_BY_SIDE)) as pool:
            green = {
                check: pool.submit(self._add_cached, check, project, change, fingerprint)
                for check in SIDE_BY_SIDE
            }
        if project.environment.fingerprint != fingerprint:
            # The tests have had more packages installed, and the type checker must see those.
            self._check_again((types,), project, change)
        if green[tests].result():
            for check in AFTER_GREEN_TESTS:
                self.add(check, project, change)

    def _add_cached(self, check: Check, project: Project, change: Change, packages: object) -> bool:
        if not self.checkout.settings.wants(check.NAME):
            return False
        name = f"runs/green/{digest(project.name, check.NAME)}"
        key = digest(change.after.id, packages, self.checkout.settings)
        can_reuse = self._reuse
        if can_reuse and check is tests:
            run = runs.recorded(project, change.after)
            can_reuse = run is not None and (not run.is_selected or selection.is_allowed(project))
        match self.checkout.store.read(name) if can_reuse else None:
            case {"key": stored, "findings": list(cached)} if stored == key:
                # The debt file is part of the tree, so these findings are still all debt.
                return self._file_findings(
                    check.NAME, [Finding(**fields) for fields in cached], change
                )
        self.checkout.store.write(name, None)  # What is red now must not be green from before.
        found = self.add(check, project, change)
        if found is not None:
            self._green[name] = {"key": key, "findings": [each._asdict() for each in found]}
        return found is not None

    def _file_findings(self, name: str, found: list[Finding], change: Change) -> bool:
        red = [finding for finding in found if finding.weight == RED]
        red, owed = in_debt.set_debt_aside(self.checkout, red, change)
        unknown = [f"{f.message} {f.remedy}".strip() for f in found if f.weight == UNVERIFIED]
        self.findings += red
        self.in_debt += owed
        self.unverified += [(name, reason) for reason in unknown]
        self.notices += [finding.message for finding in found if finding.weight == NOTICE]
        self.ran.add(name)
        return not red and not unknown

    def _look_at_what_the_tests_wrote(self, change: Change, projects: list[Project]) -> None:
        """A result belongs to a tree only if that tree held still while the tools ran."""
        written = Change(change.after, self.checkout.tree())
        for name, result in () if written.paths else self._green.items():
            self.checkout.store.write(name, result)
        for project in projects:
            if any(project.owns(p) and paths.is_checked_by_tools(p) for p in written.paths):
                self._check_again(
                    (types, lint, formatting), project, change.ending_at(written.after)
                )

    def _check_again(self, checks: tuple[Check, ...], project: Project, change: Change) -> None:
        names = [check.NAME for check in checks]
        for found in (self.findings, self.in_debt):
            found[:] = [f for f in found if f.check not in names or not project.owns(f.path)]
        for check in checks:
            self.add(check, project, change)


def _wait_for_mtime_tick(checkout: Checkout, change: Change) -> None:
    """Python and mypy take a file of the same size and second for the one they have cached."""
    for path in change.paths[:1000]:
        with contextlib.suppress(OSError):
            wait = int((checkout.root / path).stat().st_mtime) + 1 - time.time()
            if 0 < wait <= 1:
                time.sleep(wait)
