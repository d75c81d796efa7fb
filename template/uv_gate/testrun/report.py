"""What a run of pytest showed, as typed data. It is read from the notes of the gate's plugin."""

import itertools
import re
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from uv_gate.base import files
from uv_gate.base.finding import Cause, Lack
from uv_gate.base.node_id import NodeId
from uv_gate.fence import advice, listening
from uv_gate.project import masking
from uv_gate.project.checkout import Project
from uv_gate.testrun import failure_causes

Notes = Mapping[str, list[dict[str, Any]]]
"""The plugin's notes are grouped by their kind."""
Coverage = dict[str, tuple[list[int], list[int]]]
"""Each source file has its executed lines, and its missing ones."""
PROCESS = "<process>"
"""In a trace, this stands for any function: the test started a process."""
OUTSIDE = NodeId("")
"""This stands for what happened outside all tests."""
# These are the words of drivers and of child processes, whose errors the plugin cannot look into.
_NOBODY_THERE = re.compile(
    r"(?i)refused|connect call failed|(could not|can't|unable to|failed to) (connect|translate)"
    r"|connection (attempts )?failed|name resolution|service not known|nodename nor|getaddrinfo"
    r"|connection to server|error \d+ connecting"
)


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"
    XFAILED = "xfailed"
    NOT_RUN = "not run"
    """In a part of the suite, it was collected and no more."""


class Failure(NamedTuple):
    line: int
    message: str
    cause: Cause | None = None

    @property
    def fenced_from(self) -> str:
        """What the fence kept the test from, if that is why it failed."""
        return self.cause.name if self.cause and self.cause.lack is Lack.PERMISSION else ""


class Ending(NamedTuple):
    code: int
    said: str
    """This is the end of pytest's output."""
    is_timed_out: bool = False


class Traced(NamedTuple):
    """These tests ran each `path::function`, opened each file, or started a `PROCESS`."""

    tests: dict[str, list[NodeId]]
    seconds: dict[NodeId, float]


class Report(NamedTuple):
    ending: Ending
    seconds: float
    is_finished: bool
    """pytest got as far as the end of its session."""
    outcomes: dict[NodeId, Outcome]
    failures: dict[NodeId, Failure]
    not_run: list[NodeId]
    """These tests were selected, and never got an outcome."""
    left_out: list[NodeId]
    """These tests were collected, and not selected."""
    abort: Failure | None
    """If pytest ended before all selected tests had run, this says why."""
    last_started: str
    seconds_at_the_last: float
    """The test that started last had run for so long when pytest ended."""
    stopped_early: bool
    """The run stopped at a missing module, which `adopt` may yet install."""
    has_own_coverage: bool
    """The project's options have pytest-cov measure it."""
    coverage: Coverage | None
    coverage_error: str
    traced: Traced | None
    """This is None unless the whole run was traced."""
    read: list[str]
    """The run opened, imported or listed these. Their paths start at the root."""
    written: list[str]
    loaded: set[str]
    """The run imported these files, also those of packages. Their paths are absolute."""
    variables: list[str]
    """The run looked these variables up. `*` stands for all."""
    servers: list[str]
    """The run reached these servers, and did not start them."""
    notes: Notes
    """All notes are kept, for those that only the probes in a copy write."""

    @property
    def deselected(self) -> list[NodeId]:
        return sorted({test.function for test in _tests_in(self.notes["deselected"])})

    @property
    def collected(self) -> dict[NodeId, Outcome]:
        return dict.fromkeys([*self.left_out, *self.not_run], Outcome.NOT_RUN) | self.outcomes


def read(
    project: Project, folder: Path, ending: Ending, seconds: float, *, is_fenced: bool
) -> Report:
    """Make the report from the folder of notes, in which each process has written one file."""
    by_process = [files.read_json_lines(file) for file in sorted(folder.iterdir())]
    for note in itertools.chain(*by_process):
        _mask(project, note)
    ending = ending._replace(said=masking.masked(project, ending.said))
    notes = _by_kind(itertools.chain(*by_process))
    outcomes = {NodeId(note["test"]): Outcome(note["outcome"]) for note in notes["outcome"]}
    not_run = sorted(_tests_in(notes["selected"]) - outcomes.keys())
    finished = next(iter(notes["finished"]), {})
    last_start: dict[str, Any] = next(reversed(notes["started"]), {"test": "", "at": 0})
    is_cut_short = bool(not_run) or not finished
    failures = _failures(notes)
    if is_cut_short and not notes["stopped early"]:
        aborted = next(iter(notes["aborted"]), {})
        failures[OUTSIDE] = _failure({**aborted, "line": 0, "message": ending.said})
    if is_fenced:
        failures |= _stopped_by_the_fence(project, notes, failures)
    abort = failures.pop(OUTSIDE, None) if is_cut_short else None
    return Report(
        ending=ending,
        seconds=seconds,
        is_finished=bool(finished),
        outcomes=outcomes | dict.fromkeys(failures, Outcome.FAILED),
        failures=failures,
        not_run=not_run,
        left_out=sorted(_tests_in(notes["left out"])),
        abort=abort,
        last_started=last_start["test"],
        seconds_at_the_last=time.time() - last_start["at"],
        stopped_early=bool(notes["stopped early"]),
        has_own_coverage=finished.get("has_own_coverage", False),
        coverage=finished.get("coverage"),
        coverage_error=finished.get("coverage_error", ""),
        traced=_traced(notes, by_process),
        read=sorted(_paths_in(project, notes, "read")),
        written=sorted(_paths_in(project, notes, "written")),
        loaded={path for note in notes["reads"] for path in note["loaded"]},
        variables=sorted({name for note in notes["reads"] for name in note["variables"]}),
        servers=[] if is_fenced else _servers(notes),
        notes=notes,
    )


def progress(folder: Path) -> str:
    """Say how far a run that is under way has got."""
    notes = _by_kind(note for file in folder.glob("*") for note in files.read_json_lines(file))
    if not notes["selected"]:
        return "collecting"
    done = {note["test"] for note in notes["outcome"]}
    return f"{len(done)} of {len(_tests_in(notes['selected']))}"


def _mask(project: Project, note: dict[str, Any]) -> None:
    """A secret may stand in a failure's message, or among the parameters in a test's name."""

    def name_of(test: str) -> str:
        function, bracket, parameters = test.partition("[")
        return function + bracket + masking.masked(project, parameters)

    if "test" in note:
        note["test"] = name_of(note["test"])
    if "tests" in note:
        note["tests"] = list(map(name_of, note["tests"]))
    if "failure" in note:
        note["failure"]["message"] = masking.masked(project, note["failure"]["message"])


def _by_kind(notes: Iterable[dict[str, Any]]) -> Notes:
    found = defaultdict(list)
    for note in notes:
        found[note["kind"]].append(note)
    return found


def _tests_in(notes: list[dict[str, Any]]) -> set[NodeId]:
    return {NodeId(test) for note in notes for test in note["tests"]}


def _paths_in(project: Project, notes: Notes, field: str) -> set[str]:
    absolute = {path for note in notes["reads"] for path in note[field]}
    return {files.relative(path, project.root) for path in absolute}


def _failures(notes: Notes) -> dict[NodeId, Failure]:
    failed = (note for note in notes["outcome"] if "failure" in note)
    return {NodeId(note["test"]): _failure(note["failure"]) for note in failed}


def _failure(described: dict[str, Any]) -> Failure:
    service = described.get("service")
    message = described["message"]
    cause = Cause(Lack.SERVICE, service) if service else failure_causes.in_pytests_words(message)
    return Failure(described["line"], message, cause)


def _stopped_by_the_fence(
    project: Project, notes: Notes, failures: dict[NodeId, Failure]
) -> dict[NodeId, Failure]:
    """Return a failure for each test that the fence stopped, even one that caught the error."""
    targets: dict[NodeId, str] = {}
    for note in sorted(notes["reach"], key=lambda note: not note["is_stopped"]):
        test = NodeId(note["test"])
        target = note["target"]
        if not note["bug"] and (note["is_stopped"] or _failed_for(target, failures.get(test))):
            targets.setdefault(test, target)
    if targets and OUTSIDE in failures:
        targets.setdefault(OUTSIDE, next(iter(targets.values())))
    # The failure of a shared fixture is that of each test which uses it.
    failed_in_setup = {
        NodeId(note["test"]): note["failure"]["message"]
        for note in notes["outcome"]
        if files.lookup(note, "failure", "is_shared")
    }
    by_message = {failed_in_setup[test]: targets[test] for test in failed_in_setup.keys() & targets}
    for test, message in failed_in_setup.items():
        if message in by_message:
            targets.setdefault(test, by_message[message])
    found = {}
    for test, target in targets.items():
        name = advice.as_in_the_setting(project.checkout.root, target)
        line = failures[test].line if test in failures else 0
        message = f"the gate's fence stopped it before it reached {name}"
        found[test] = Failure(line, message, Cause(Lack.PERMISSION, name))
    return found


def _failed_for(target: str, failure: Failure | None) -> bool:
    """Tell whether a test failed for want of the target, which the system refused or is down.

    A server that is down counts, or the tests would reach it unasked once it is up.
    """
    if not failure:
        return False
    is_down = failure.cause and failure.cause.lack is Lack.SERVICE
    return bool(Path(target).is_absolute() or is_down or _NOBODY_THERE.search(failure.message))


def _servers(notes: Notes) -> list[str]:
    """Return the servers that the run reached. A local port that is now free was a test's own."""
    targets = {note["target"] for note in notes["reach"]}
    local = {target for target in targets if target.startswith("localhost:")}
    if local:
        targets -= local - {f"localhost:{port}" for port in listening.ports() or ()}
    return sorted(targets)


def _traced(notes: Notes, by_process: list[list[dict[str, Any]]]) -> Traced | None:
    if not notes["traced"] or not all(note["is_whole"] for note in notes["traced"]):
        return None
    found = Traced(defaultdict(list), {})
    for own in by_process:
        entries: list[str] = []  # Each process has numbered them in its own way.
        for note in _by_kind(own)["trace"]:
            entries += note["new"]
            tests = list(map(NodeId, note["tests"]))
            for number in note["entries"]:
                found.tests[entries[number]] += tests
            if note["seconds"]:
                found.seconds[tests[0]] = note["seconds"]
    return found._replace(tests=dict(found.tests))
