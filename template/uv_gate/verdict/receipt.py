"""The one line that ends a green run: what passed, what is unproven, and what nobody looked at."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from uv_gate.base import report
from uv_gate.base.finding import Finding, Weight
from uv_gate.base.wording import counted, some
from uv_gate.checks import (
    coverage,
    extra,
    formatting,
    lint,
    lock,
    pre_commit,
    tests,
    tool_run,
    types,
)
from uv_gate.envs import managers
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change
from uv_gate.suite import runs
from uv_gate.verdict.verdict import Verdict

_LISTS = {Weight.UNPROVEN: "Unproven", Weight.NOT_CHECKED: "Not checked"}
_LONGEST_ENTRY = 120


def line(verdict: Verdict) -> str:
    """Empty where nothing ran, and there is nothing to say."""
    passed = ", ".join(_entries(verdict, Weight.PASSED))
    lists = [
        f"{heading}: {some([report.clip(each, _LONGEST_ENTRY) for each in entries])}."
        for weight, heading in _LISTS.items()
        if (entries := _entries(verdict, weight))
    ]
    if not passed and not lists:
        return ""
    start = f"Gate green: {passed}." if passed else "Gate: no check ran."
    return " ".join([start, *lists]).replace("\n", " ")


def in_full(verdict: Verdict) -> list[str]:
    """The lists without a cut, and what only `log` shows."""
    listed = [f"{_LISTS[kind]}: {entry}" for kind in _LISTS for entry in _entries(verdict, kind)]
    return [*listed, *_entries(verdict, Weight.LOGGED)]


def passed(projects: Sequence[PreparedProject], change: Change, verdict: Verdict) -> list[Finding]:
    """A remark for each check that looked at something."""
    if not projects:
        return []
    names = [_of_the_tests(projects, change)]
    names += (name for name in _that_looked(projects, change) if name in verdict.ran)
    return [Finding.remark("receipt", Weight.PASSED, name) for name in dict.fromkeys(names)]


def _entries(verdict: Verdict, weight: Weight) -> list[str]:
    return list(dict.fromkeys(f.message for f in verdict.remarks if f.weight is weight))


def _that_looked(projects: Sequence[PreparedProject], change: Change) -> Iterator[str]:
    for name in (types.NAME, lint.NAME, formatting.NAME):
        if any(tool_run.has_work(name, project) for project in projects):
            yield name
    if any(coverage.source_lines(each, runs.recorded(each, change.after)) for each in projects):
        yield coverage.NAME
    if any(each.home.name == each.name and managers.of(each).lock(each) for each in projects):
        yield lock.NAME
    if change.paths or change.since is None:
        yield pre_commit.NAME
    if extra.due(projects[0].checkout, change):
        yield extra.NAME


def _of_the_tests(projects: Sequence[PreparedProject], change: Change) -> str:
    if not projects[0].settings.wants(tests.NAME):
        return "tests switched off"
    recorded = [run for each in projects if (run := runs.recorded(each, change.after))]
    outcomes = {test: how for run in recorded for test, how in run.outcomes.items()}
    if not outcomes:
        return "no tests"
    ran = sum(run.ran if run.is_selected else len(run.outcomes) for run in recorded)
    counts, changed = Counter(outcomes.values()), set(change.paths)
    details = {
        "new": sum(_is_new(t, change) for t in outcomes if t.partition("::")[0] in changed),
        "skipped": counts["skipped"],
        "expected to fail": counts["xfailed"],
        "failing as debt": counts["failed"],
    }
    said = [f"{count:,} {kind}" for kind, count in details.items() if count]
    if any(project.environment.is_users_own for project in projects):
        said.append("in your own environment")
    total = counted(len(outcomes), "test").replace(str(len(outcomes)), f"{len(outcomes):,}")
    share = f"{ran:,} of {total}" if ran < len(outcomes) else total
    return f"{share} ({', '.join(said)})" if said else share


def _is_new(test: str, change: Change) -> bool:
    path, _, name = test.partition("::")
    function = re.split(r"[\[@]", name)[0].rpartition("::")[2]
    was, now = (f"def {function}(".encode() in tree.read(path) for tree in change.sides)
    return now and not was
