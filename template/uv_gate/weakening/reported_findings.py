"""The findings that the agent was told of, kept to see later whether it has silenced one."""

import os
from typing import NamedTuple

from uv_gate.base import files
from uv_gate.base.finding import Finding
from uv_gate.base.slots import Slot
from uv_gate.git.change import Change, Tree
from uv_gate.project.checkout import Checkout, Project

_MOST_FINDINGS = 500


class Reported(NamedTuple):
    finding: Finding
    text: str
    """The line of code that the finding was about."""


ANYWHERE = Slot("runs/reported", list[Reported])
AT_STOP = Slot("runs/reported-at-stop", list[Reported])


def record(checkout: Checkout, findings: list[Finding], tree: Tree | None = None) -> None:
    """Keep these findings. `tree` is the one that they were found on, if that is known."""
    if not findings:
        return
    kept = findings[:_MOST_FINDINGS]
    contents = {path: files.read(checkout.root / path) for path in {each.path for each in kept}}
    entries = [with_its_line(finding, contents[finding.path]) for finding in kept]
    key = tree.id if tree else os.urandom(8).hex()
    ANYWHERE.write(checkout.store, entries, key)
    if checkout.mode.is_of_a_turn:
        AT_STOP.write(checkout.store, entries, key)


def with_its_line(finding: Finding, content: bytes) -> Reported:
    """`content` is that of the finding's file. A finding about no one line gets an empty text."""
    line = b"".join(content.splitlines()[finding.line - 1 : finding.line])
    return Reported(finding, line.decode("utf-8-sig", errors="replace"))


def during(
    project: Project, change: Change, slot: Slot[list[Reported]] = ANYWHERE
) -> list[Reported]:
    """Return what the gate reported in this turn, or on the tree that the turn began with."""
    store = project.checkout.store
    lists = [slot.read(store, change.before.id) or []]
    if change.since:
        lists += slot.values(store, since=change.since)
    return list(dict.fromkeys(entry for entries in lists for entry in entries))
