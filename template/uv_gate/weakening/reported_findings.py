"""The findings that the agent was told of, to see later whether a comment has silenced one."""

import os
from typing import NamedTuple

from uv_gate.base import files
from uv_gate.base.finding import Finding
from uv_gate.base.slots import Slot
from uv_gate.git.change import Change, Tree
from uv_gate.project.checkout import Checkout, Project

_MOST = 500


class _Reported(NamedTuple):
    finding: Finding
    text: str
    """Of its line."""


ANYWHERE = Slot("runs/reported", list[_Reported])
AT_STOP = Slot("runs/reported-at-stop", list[_Reported])


def record(checkout: Checkout, findings: list[Finding], tree: Tree | None = None) -> None:
    told = findings[:_MOST]
    lines = {path: files.read(checkout.root / path).splitlines() for path in {f.path for f in told}}
    entries = [
        _Reported(f, b"".join(lines[f.path][f.line - 1 : f.line]).decode(errors="replace"))
        for f in told
    ]
    if entries:
        for slot in (ANYWHERE, AT_STOP) if checkout.mode.is_of_a_turn else (ANYWHERE,):
            slot.write(checkout.store, entries, tree.id if tree else os.urandom(8).hex())


def during(
    project: Project, change: Change, slot: Slot[list[_Reported]] = ANYWHERE
) -> list[tuple[Finding, str]]:
    """What the gate reported in this turn, or on the tree that it began with."""
    store = project.checkout.store
    lists = [slot.read(store, change.before.id) or []]
    if change.since:
        lists += slot.values(store, since=change.since)
    return list(dict.fromkeys(entry for entries in lists for entry in entries))
