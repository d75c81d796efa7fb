"""The latest tree that passed its checks, which is where `check --changed` starts."""

import time

from gate.workspace import paths
from gate.workspace.change import Change, Tree
from gate.workspace.git import GitError
from gate.workspace.projects import Checkout, Project
from gate.workspace.store import digest

_NAME = "runs/last-green"


def note(checkout: Checkout, tree: Tree, checked: list[Project], *, is_green: bool) -> None:
    """A project that was red stays due, and so does one whose change no check has looked at."""
    _, due = (
        work_since(checkout, tree) if len(checked) < len(checkout.projects(tree)) else (None, [])
    )
    stored = checkout.store.read(_NAME)
    if is_green:
        stored = {"files": tree.files, "time": time.time(), "settings": digest(checkout.settings)}
    if isinstance(stored, dict):
        names = {p.name for p in due if p not in checked} | {
            p.name for p in checked if not is_green
        }
        checkout.store.write(_NAME, stored | {"due": sorted(names)})


def work_since(checkout: Checkout, now: Tree) -> tuple[Change | None, list[Project]]:
    """The change since then, and the projects to check. With no such tree, that is all of them."""
    everything = checkout.projects(now)
    match checkout.store.read(_NAME):
        case {"files": dict(files), "time": float(moment), "due": list(due), "settings": known} if (
            known == digest(checkout.settings)
        ):
            change = Change(Tree(checkout.repository, files), now, moment)
            try:
                change.before.fetch(list(filter(paths.is_python, change.paths)))
            except GitError:
                return None, everything
            touched = [p for p in change.paths if not paths.matches(p, checkout.settings.ignore)]
            affected = checkout.affected(change, touched)
            return change, [each for each in everything if each in affected or each.name in due]
    return None, everything
