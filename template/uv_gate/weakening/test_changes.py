"""What became of a test, in words. Many tests that changed in one way share one notice."""

from collections.abc import Iterator
from typing import NamedTuple

from uv_gate.base.finding import Finding
from uv_gate.base.wording import some
from uv_gate.weakening.failures import Failure
from uv_gate.weakening.findings import weakened

_FOLDED_FROM = 3


class TestChange(NamedTuple):
    rule: str
    path: str
    name: str
    what: str
    """This follows the test's name in the message, as "was deleted" does."""
    blocks: bool = False
    line: int = 0
    failure: Failure | None = None
    """This is how the test's earlier form fails on today's source."""


def as_findings(changes: list[TestChange]) -> Iterator[Finding]:
    groups: dict[object, list[TestChange]] = {}
    for change in changes:
        groups.setdefault(_group_of(change), []).append(change)
    for group in groups.values():
        if len(group) < _FOLDED_FROM:
            for change in group:
                yield _finding(change, f"{change.name} {change.what}", failing="it")
            continue
        group.sort(key=lambda change: change.failure is None)
        names = some([change.name.partition("[")[0] for change in group])
        message = f"each of {len(group)} tests {group[0].what} ({names})"
        yield _finding(group[0], message, failing="the first")


def _group_of(change: TestChange) -> object:
    """A block stands alone. An edited test is judged by its values, so those must be equal too."""
    if change.blocks:
        return change
    if change.failure and change.rule == "changed-with-its-test":
        return change.rule, change.path, change.what, change.failure.summary
    return change.rule, change.path, change.what


def _finding(change: TestChange, message: str, failing: str) -> Finding:
    if change.failure:
        message += f". As it was, {failing} fails:\n{change.failure}"
    return weakened(change.rule, change.path, message, change.line, blocks=change.blocks)
