"""One fenced pytest run in a copy, with the plugin that surveys the tests and tries the bugs."""

import json
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from uv_gate.base import files, paths
from uv_gate.base.errors import TimedOutError
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Tree
from uv_gate.suite import fence, pytest_run, pytest_setup

_PLUGIN_FOLDER = Path(__file__).with_name("plugin")
_NO_BUG = -1


class Job(NamedTuple):
    tests: Mapping[str, int]
    """Test functions, each with a rank: the lowest run first."""
    sources: Sequence[str]
    """The files whose copy the tests must import."""
    bugs: Sequence[tuple[int, int, bool]] = ()
    """Each one's probe, its function's, and whether a test can feel it without reaching it."""
    patience: float = 0
    """The seconds after which a test that waits counts as hanging."""
    one_to_a_function: bool = False
    """After a bug that no test noticed, leave that function's others."""
    is_on_earlier_source: bool = False


class Results(NamedTuple):
    passed: Counter[str]
    """For each test function, how many of its cases passed with no bug on."""
    fenced: dict[str, str]
    """The tests that the fence stopped, and what each reached for."""
    is_surveyed: bool
    """Every test that could be collected has run."""
    reaching: dict[int, set[str]]
    """For each probe, the tests that came by. "" stands for an import, and "*" for a fixture."""
    getting: dict[int, set[str]]
    """For each wrong result, the tests that get it themselves or through a library."""
    planted: set[int]
    noticed: set[int]
    missed: set[int]
    is_finished: bool


def run(project: PreparedProject, copy: Path, tree: Tree, job: Job) -> Results:
    """What was found until the checkout's deadline."""
    checkout, there = project.checkout, project.in_copy(copy, tree)
    (command, given), setup = pytest_run.provide(there), pytest_setup.of(there)
    modules = dict(_module(path, tree) for path in job.sources)
    # Any other folder may be a namespace package, and its modules would hide their namesakes.
    homes = {project.path_of("."), project.path_of("src")}.intersection(modules.values())
    with checkout.store.scratch() as scratch:
        more = {"copy": str(copy), "modules": list(modules)}
        seconds = {"seconds": max(1, (checkout.deadline or 0) - time.monotonic())}
        (scratch / "job.json").write_text(json.dumps(job._asdict() | more | seconds))
        command += ["-p", "uv_gate_proof", "-o", f"cache_dir={scratch / 'cache'}"]
        command += ["--tb=no", "--maxfail=0", *setup.places]
        given |= fence.put_up(
            checkout,
            copy,
            scratch,
            is_sealed=not job.is_on_earlier_source,
            importable=[_PLUGIN_FOLDER, *(copy / home for home in sorted(homes))],
        )
        given["PYTHONPATH"] = paths.search_path([fence.PLUGIN_FOLDER, given["PYTHONPATH"]])
        given["COVERAGE_FILE"] = str(scratch / "coverage")
        with suppress(TimedOutError), project.run(command, setup.folder, **given):
            pass
        return _read(project, copy, scratch)


def _module(path: str, tree: Tree) -> tuple[str, str]:
    """The module's name, and the folder from which it has that name."""
    parts = path.removesuffix(".py").split("/")
    start = len(parts) - 1
    while start and "/".join([*parts[:start], "__init__.py"]) in tree.files:
        start -= 1
    return ".".join(parts[start:]).removesuffix(".__init__"), "/".join(parts[:start]) or "."


def _read(project: PreparedProject, copy: Path, scratch: Path) -> Results:
    notes: dict[str, list[list[Any]]] = {}
    for kind, *rest in files.read_json_lines(scratch / "notes"):
        notes.setdefault(kind, []).append(rest)
    tested = notes.get("tested", [])
    failures = {f"{_NO_BUG}|{test}": said for _, test, how, _, said in tested if how == "failed"}
    if unloaded := notes.get("unloaded"):
        failures[""] = "".join(said for (said,) in unloaded)
    fenced, void = {}, {bug for (bug,) in notes.get("harmless", ())}
    for label, sentence in fence.stopped(project.checkout, scratch, failures).items():
        bug, _, test = label.partition("|")
        if int(bug or _NO_BUG) == _NO_BUG:
            fenced[test] = fence.target_in(sentence)
        else:
            void.add(int(bug))
    reaching: dict[int, set[str]] = {}
    for bug, test, probe in notes.get("reached", ()):
        if bug == _NO_BUG:
            reaching.setdefault(probe, set()).add(test)
    were_on = {bug for bug, *_ in notes.get("reached", ())} - void
    planted, tried, missed = (
        {bug for (bug,) in notes.get(kind, ())} for kind in ("planted", "tried", "missed")
    )
    return Results(
        Counter(test for _, test, how, *_ in tested if how == "passed" and test not in fenced),
        fenced,
        "surveyed" in notes,
        reaching,
        _getting(notes.get("returned", []), copy),
        planted,
        (tried - missed) & were_on,
        missed & were_on,
        "finished" in notes,
    )


def _getting(returned: list[list[Any]], copy: Path) -> dict[int, set[str]]:
    found: dict[int, set[str]] = {}
    for test, probes, caller in returned:
        file = Path(caller)
        if not file.is_relative_to(copy) or paths.is_test_code(file.relative_to(copy).as_posix()):
            for probe in probes:
                found.setdefault(probe, set()).add(test)
    return found
