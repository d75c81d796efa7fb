"""The latest tree that passed its checks, which is where `check --changed` starts."""

import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from uv_gate.base import paths
from uv_gate.base.slots import Slot
from uv_gate.base.store import digest
from uv_gate.git.change import Change, Tree
from uv_gate.git.repository import GitError
from uv_gate.project import variable_changes
from uv_gate.project.checkout import Checkout, Project
from uv_gate.testrun import inputs
from uv_gate.verdict import scope


class _LastGreen(NamedTuple):
    files: dict[str, str]
    time: float
    settings: str
    variables: Mapping[str, str]
    ignored_fingerprint: str = ""
    due: Sequence[str] = ()
    """These projects have been red since, or no check has looked at their change."""


_LAST = Slot("runs/last-green", _LastGreen)


def note(
    checkout: Checkout, checked: list[str], ignored_fingerprint: str, *, is_green: bool
) -> None:
    due = set() if is_green else set(checked)
    if len(checked) < len(checkout.projects):
        _, affected = work_since(checkout)
        due |= {project.name for project in affected} - set(checked)
    last = _LAST.read(checkout.store)
    if is_green:
        settings, variables = digest(checkout.settings), variable_changes.variables()
        last = _LastGreen(
            checkout.tree.files, time.time(), settings, variables, ignored_fingerprint
        )
    if last:
        _LAST.write(checkout.store, last._replace(due=sorted(due)))


def work_since(checkout: Checkout) -> tuple[Change | None, list[Project]]:
    """Return the change since the last green tree, and the projects to check.

    If there is no such tree, the change is None and every project is to be checked.
    """
    everything, last = checkout.projects, _LAST.read(checkout.store)
    if not last or last.settings != digest(checkout.settings):
        return None, everything
    change = Change(Tree(checkout.repository, last.files), checkout.tree, last.time)
    try:
        change.before.fetch(list(filter(paths.is_python, change.paths)))
    except GitError:
        return None, everything
    affected = scope.affected(checkout, change, change.paths)
    return change, [each for each in everything if each in affected or _is_due(each, last)]


def _is_due(project: Project, last: _LastGreen) -> bool:
    has_the_same_data = project.checkout.has_ignored_files_as_in(last.ignored_fingerprint)
    if project.name in last.due or not has_the_same_data:
        return True
    if project.settings.wants("tests"):
        return not inputs.are_unchanged(project)
    return variable_changes.has_one_changed(project, last.variables)
