"""The one line that ends a green run: what passed, what is unproven, and what nobody looked at."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from uv_gate.base import report
from uv_gate.base.finding import Finding, Severity
from uv_gate.base.node_id import NodeId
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
from uv_gate.source import diff
from uv_gate.testrun import history
from uv_gate.testrun.report import Outcome
from uv_gate.verdict.verdict import Verdict
from uv_gate.verdict.work import Checked

_LISTS = {Severity.UNPROVEN: "Unproven", Severity.NOT_CHECKED: "Not checked"}
_LONGEST_ENTRY = 120


def line(verdict: Verdict, *, is_quick: bool = False) -> str:
    """The line is empty where nothing ran, and there is nothing to say."""
    passed = ", ".join(_entries(verdict, Severity.PASSED))
    lists = [
        f"{heading}: {some([report.clip(each, _LONGEST_ENTRY) for each in entries])}."
        for severity, heading in _LISTS.items()
        if (entries := _entries(verdict, severity))
    ]
    if is_quick:
        start = f"Gate green so far: {passed}. The full check is running."
    elif passed:
        start = f"Gate green: {passed}."
    else:
        start = "Gate: no check ran." if lists else ""
    return " ".join([start, *lists]).replace("\n", " ")


def in_full(verdict: Verdict) -> list[str]:
    """Return the receipt's lists without a cut, and the entries that only `log` shows."""
    listed = [f"{_LISTS[kind]}: {entry}" for kind in _LISTS for entry in _entries(verdict, kind)]
    return [*listed, *_entries(verdict, Severity.LOGGED)]


def passed(checked: Checked) -> list[Finding]:
    """Return a remark for each check that looked at something."""
    if not checked.prepared:
        return []
    looked = _that_looked(checked.prepared, checked.change)
    names = [_of_the_tests(checked), *(name for name in looked if name in checked.verdict.ran)]
    return [Finding.remark("receipt", Severity.PASSED, name) for name in dict.fromkeys(names)]


def _entries(verdict: Verdict, severity: Severity) -> list[str]:
    return list(dict.fromkeys(f.message for f in verdict.remarks if f.severity is severity))


def _that_looked(projects: Sequence[PreparedProject], change: Change) -> Iterator[str]:
    for name in (types.NAME, lint.NAME, formatting.NAME):
        if any(tool_run.has_work(name, project) for project in projects):
            yield name
    if any(coverage.source_lines(each, history.recorded(each, change.after)) for each in projects):
        yield coverage.NAME
    if any(each.home.name == each.name and managers.of(each).lock(each) for each in projects):
        yield lock.NAME
    if change.paths or change.since is None:
        yield pre_commit.NAME
    if extra.due(projects[0].checkout, change):
        yield extra.NAME


def _of_the_tests(checked: Checked) -> str:
    if not checked.checkout.settings.wants(tests.NAME):
        return "tests switched off"
    recorded = history.recorded_part if checked.is_quick else history.recorded
    runs = filter(None, (recorded(project, checked.change.after) for project in checked.prepared))
    collected = {test: how for run in runs for test, how in run.outcomes.items()}
    ran = {test: how for test, how in collected.items() if how is not Outcome.NOT_RUN}
    if not ran and not checked.is_quick:
        return "no tests"
    details = _details(checked, ran)
    number = counted(len(ran), "test")
    if checked.is_quick and (total := _total(checked, collected)):
        number = f"{len(ran):,} of {counted(total, 'test')}"
    return f"{number} ({', '.join(details)})" if details else number


def _details(checked: Checked, ran: Mapping[NodeId, Outcome]) -> list[str]:
    counts, new = Counter(ran.values()), diff.of(checked.change).new_tests
    kinds = {
        "new": sum(test.function in new for test in ran),
        "skipped": counts[Outcome.SKIPPED],
        "expected to fail": counts[Outcome.XFAILED],
        "failing as debt": counts[Outcome.FAILED],
    }
    details = [f"{count:,} {kind}" for kind, count in kinds.items() if count]
    if any(project.environment.is_users_own for project in checked.prepared):
        details.append("in your own environment")
    return details


def _total(checked: Checked, collected: dict[NodeId, Outcome]) -> int:
    """The last whole run stands in for the files that were not collected. Without one, return 0."""
    runs = list(map(history.latest_run, checked.prepared))
    others = checked.change.after.files.keys() - {test.path for test in collected}
    earlier = sum(test.path in others for run in filter(None, runs) for test in run.outcomes)
    return len(collected) + earlier if all(runs) else 0
