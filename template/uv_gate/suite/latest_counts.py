"""The counts of a project's latest test run, for the summary of `adopt` and `doctor`."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from uv_gate.base.slots import Slot
from uv_gate.base.store import digest
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Tree
from uv_gate.project import debt
from uv_gate.project.checkout import Project
from uv_gate.suite.lacking import Lack


class Counts(NamedTuple):
    state: str
    outcomes: Mapping[str, int]
    lacks: list[Lack]


_COUNTS = Slot("runs/counts", Counts)


def state(project: PreparedProject, tree: Tree) -> str:
    """Without the files that `adopt` writes after its run."""
    contents = {p: entry for p, entry in tree.files.items() if p not in (debt.PATH, "AGENTS.md")}
    return digest(contents, project.environment.fingerprint)


def record(
    project: PreparedProject, tree: Tree, outcomes: dict[str, str], lacks: list[Lack]
) -> None:
    counts = Counts(state(project, tree), Counter(outcomes.values()), lacks)
    _COUNTS.write(project.checkout.store, counts, project.name)


def latest(project: Project) -> Counts:
    return _COUNTS.read(project.checkout.store, project.name) or Counts("", {}, [])
