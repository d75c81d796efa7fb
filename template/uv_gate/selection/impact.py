"""The record of which test ran which function and opened which file, and how long each took.

The full check behind a turn renews it. It may be a few turns old, which costs at most a miss.
"""

from collections.abc import Iterable
from typing import NamedTuple

from uv_gate.base.node_id import NodeId
from uv_gate.base.slots import Slot
from uv_gate.project.checkout import Project
from uv_gate.testrun.report import Traced


class Impact(NamedTuple):
    seconds: dict[NodeId, float]
    """This is how long each test took, with the tracer on."""
    entries: dict[str, str]
    """This gives each `path::function` or file the positions of its tests in `seconds`.

    They are one text, parted by spaces, since a list of numbers would take several times as long
    to load.
    """

    def tests_of(self, entries: Iterable[str]) -> set[NodeId]:
        tests = list(self.seconds)
        positions = " ".join(self.entries.get(entry, "") for entry in entries)
        return {tests[int(position)] for position in positions.split()}

    def tests_of_module(self, path: str) -> set[NodeId]:
        return self.tests_of(entry for entry in self.entries if entry.startswith(f"{path}::"))


_IMPACT = Slot("runs/impact", Impact)


def load(project: Project) -> Impact:
    return _IMPACT.read(project.checkout.store, project.name) or Impact({}, {})


def save(project: Project, traced: Traced) -> None:
    positions = {test: str(position) for position, test in enumerate(traced.seconds)}
    entries = {
        entry: " ".join(positions[test] for test in tests if test in positions)
        for entry, tests in traced.tests.items()
    }
    _IMPACT.write(project.checkout.store, Impact(traced.seconds, entries), project.name)
