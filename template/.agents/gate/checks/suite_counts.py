"""The counts of a project's latest test run, for the summary of `adopt` and `doctor`."""

from collections import Counter
from typing import NamedTuple

from gate.checks.lacking import Lack
from gate.workspace import debt
from gate.workspace.change import Tree
from gate.workspace.projects import Project
from gate.workspace.store import digest


class Counts(NamedTuple):
    state: str
    outcomes: Counter[str]
    lacks: list[Lack]


def state(project: Project, tree: Tree) -> str:
    """Without the files that `adopt` writes after its run."""
    contents = {p: entry for p, entry in tree.files.items() if p not in (debt.PATH, "AGENTS.md")}
    return digest(contents, project.environment.fingerprint)


def record(project: Project, tree: Tree, outcomes: dict[str, str], lacks: list[Lack]) -> None:
    counts = Counts(state(project, tree), Counter(outcomes.values()), lacks)
    project.checkout.store.write(f"runs/counts/{digest(project.name)}", counts._asdict())


def latest(project: Project) -> Counts:
    match project.checkout.store.read(f"runs/counts/{digest(project.name)}"):
        case {"state": str(known), "outcomes": dict(outcomes), "lacks": list(lacks)}:
            return Counts(known, Counter(outcomes), [Lack(*fields) for fields in lacks])
    return Counts("", Counter(), [])
