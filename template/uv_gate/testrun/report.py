"""What a run of pytest showed, as typed data. It is read from the notes of the gate's plugin."""

import itertools
import re
import time
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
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
"""By their kind."""
Coverage = dict[str, tuple[list[int], list[int]]]
"""For each source file, its executed and its missing lines."""
PROCESS, OUTSIDE = "<process>", NodeId("")
"""The first stands for any function, in a test that started a process. The second is no test."""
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
    """The end of pytest's output."""
    is_timed_out: bool = False


class Traced(NamedTuple):
    """Which tests ran each `path::function`, opened each file, or started a `PROCESS`."""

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
    """The tests that were selected, and never got an outcome."""
    left_out: list[NodeId]
    """Those that were collected, and not selected."""
    abort: Failure | None
    """Why pytest ended before all selected tests had run."""
    last_started: str
    seconds_at_the_last: float
    stopped_early: bool
    """For a module that `adopt` may yet install."""
    has_own_coverage: bool
    """The project's options have pytest-cov measure it."""
    coverage: Coverage | None
    coverage_error: str
    traced: Traced | None
    """None unless the whole run was traced."""
    read: list[str]
    """The files that the run opened or imported, from the root."""
    written: list[str]
    variables: list[str]
    """Those that it looked up. `*` stands for all."""
    servers: list[str]
    """Those that it reached, and did not start."""
    notes: Notes
    """For what only the probes in a copy note."""

    @property
    def deselected(self) -> list[NodeId]:
        return sorted({test.function for test in _tests_in(self.notes["deselected"])})

    @property
    def collected(self) -> dict[NodeId, Outcome]:
        return dict.fromkeys([*self.left_out, *self.not_run], Outcome.NOT_RUN) | self.outcomes


def read(
    project: Project, folder: Path, ending: Ending, seconds: float, *, is_fenced: bool
) -> Report:
    by_process = [files.read_json_lines(file) for file in sorted(folder.iterdir())]
    for note in itertools.chain(*by_process):
        _mask(project, note)
    ending = ending._replace(said=masking.masked(project, ending.said))
    notes = _by_kind([note for own in by_process for note in own])
    outcomes = {NodeId(note["test"]): Outcome(note["outcome"]) for note in notes["outcome"]}
    not_run = sorted(_tests_in(notes["selected"]) - outcomes.keys())
    finished = notes["finished"][0] if notes["finished"] else {}
    last: dict[str, Any] = notes["started"][-1] if notes["started"] else {"test": "", "at": 0}
    failures = _failures(notes)
    if (not_run or not finished) and not notes["stopped early"]:
        service = notes["aborted"][0]["service"] if notes["aborted"] else ""
        failures[OUTSIDE] = _failure({"line": 0, "message": ending.said, "service": service})
    if is_fenced:
        failures |= _stopped_by_the_fence(project, notes, failures)
    abort = failures.pop(OUTSIDE) if OUTSIDE in failures and (not_run or not finished) else None
    written = _paths_in(project, notes, "written")
    return Report(
        ending=ending,
        seconds=seconds,
        is_finished=bool(finished),
        outcomes=outcomes | dict.fromkeys(failures, Outcome.FAILED),
        failures=failures,
        not_run=not_run,
        left_out=sorted(_tests_in(notes["left out"])),
        abort=abort,
        last_started=last["test"],
        seconds_at_the_last=time.time() - last["at"],
        stopped_early=bool(notes["stopped early"]),
        has_own_coverage=finished.get("has_own_coverage", False),
        coverage=finished.get("coverage"),
        coverage_error=finished.get("coverage_error", ""),
        traced=_traced(notes, by_process),
        read=sorted(_paths_in(project, notes, "read") - written),
        written=sorted(written),
        variables=sorted({name for note in notes["reads"] for name in note["variables"]}),
        servers=[] if is_fenced else _servers(notes),
        notes=notes,
    )


def progress(folder: Path) -> str:
    """Of a run that is under way."""
    notes = _by_kind([note for file in folder.glob("*") for note in files.read_json_lines(file)])
    if not notes["selected"]:
        return "collecting"
    return f"{len(_tests_of(notes['outcome']))} of {len(_tests_in(notes['selected']))}"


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


def _by_kind(notes: Sequence[dict[str, Any]]) -> Notes:
    found = defaultdict(list)
    for note in notes:
        found[note["kind"]].append(note)
    return found


def _tests_of(notes: list[dict[str, Any]]) -> set[str]:
    return {note["test"] for note in notes}


def _tests_in(notes: list[dict[str, Any]]) -> set[NodeId]:
    return {NodeId(test) for note in notes for test in note["tests"]}


def _paths_in(project: Project, notes: Notes, field: str) -> set[str]:
    absolute = {path for note in notes["reads"] for path in note[field]}
    return {files.relative(path, project.root) for path in absolute}


def _failures(notes: Notes) -> dict[NodeId, Failure]:
    return {NodeId(n["test"]): _failure(n["failure"]) for n in notes["outcome"] if "failure" in n}


def _failure(described: dict[str, Any]) -> Failure:
    service, message = described.get("service"), described["message"]
    cause = Cause(Lack.SERVICE, service) if service else failure_causes.in_pytests_words(message)
    return Failure(described["line"], message, cause)


def _stopped_by_the_fence(
    project: Project, notes: Notes, failures: dict[NodeId, Failure]
) -> dict[NodeId, Failure]:
    """Such a test counts as failed, though it caught the error."""
    targets: dict[NodeId, str] = {}
    for note in sorted(notes["reach"], key=lambda note: not note["is_stopped"]):
        test, target = NodeId(note["test"]), note["target"]
        if not note["bug"] and (note["is_stopped"] or _failed_for(target, failures.get(test))):
            targets.setdefault(test, target)
    if targets and OUTSIDE in failures:
        targets.setdefault(OUTSIDE, next(iter(targets.values())))
    # The failure of a shared fixture is that of each test which uses it.
    shared = _tests_of([n for n in notes["outcome"] if n.get("failure", {}).get("is_shared")])
    by_message = {failures[test].message: targets[test] for test in targets if test in shared}
    for test in map(NodeId, shared):
        if failures[test].message in by_message:
            targets.setdefault(test, by_message[failures[test].message])
    found = {}
    for test, target in targets.items():
        name = advice.as_in_the_setting(project.checkout.root, target)
        line = failures[test].line if test in failures else 0
        message = f"the gate's fence stopped it before it reached {name}"
        found[test] = Failure(line, message, Cause(Lack.PERMISSION, name))
    return found


def _failed_for(target: str, failure: Failure | None) -> bool:
    """A server that is down counts too, or the tests would reach it unasked once it is up."""
    if not failure:
        return False
    is_down = failure.cause and failure.cause.lack is Lack.SERVICE
    return bool(Path(target).is_absolute() or is_down or _NOBODY_THERE.search(failure.message))


def _servers(notes: Notes) -> list[str]:
    """A port of this machine that no longer listens was a test's own."""
    targets = {note["target"] for note in notes["reach"]}
    local = {target for target in targets if target.startswith("localhost:")}
    ports: Collection[str] = (listening.ports() or ()) if local else ()
    return sorted(targets - local | {each for each in local if each.partition(":")[2] in ports})


def _traced(notes: Notes, by_process: list[list[dict[str, Any]]]) -> Traced | None:
    if not notes["traced"] or not all(note["is_whole"] for note in notes["traced"]):
        return None
    found = Traced(defaultdict(list), {})
    for own in by_process:
        entries: list[str] = []  # Each process has numbered them in its own way.
        for note in (note for note in own if note["kind"] == "trace"):
            entries += note["new"]
            tests = list(map(NodeId, note["tests"]))
            for number in note["entries"]:
                found.tests[entries[number]] += tests
            if note["seconds"]:
                found.seconds[tests[0]] = note["seconds"]
    return found._replace(tests=dict(found.tests))
