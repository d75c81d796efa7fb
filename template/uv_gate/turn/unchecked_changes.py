"""Name the changes that no check was seen to read, though compiled code or a program may do so.

To run the tests instead would make every question wait while a server writes its data.
"""

from collections.abc import Collection, Iterator

from uv_gate.base import paths
from uv_gate.base.finding import Finding, Severity
from uv_gate.git import ignored
from uv_gate.project import layout
from uv_gate.project.checkout import Checkout
from uv_gate.testrun import inputs
from uv_gate.turn import databases, overwritten_data
from uv_gate.turn.own_work import OwnWork


def remarks(checkout: Checkout, own: OwnWork, checked: Collection[str]) -> list[Finding]:
    """`checked` names the projects whose checks ran. An ignored folder stands for its files."""
    if own.turn.scope or not checkout.settings.wants("tests"):
        return []
    names = [*_ignored_by_git(checkout, own, checked), *_ignored_by_setting(checkout, own, checked)]
    return [Finding.remark("receipt", Severity.NOT_CHECKED, name) for name in names]


def _ignored_by_git(checkout: Checkout, own: OwnWork, checked: Collection[str]) -> Iterator[str]:
    """A database is named even after the checks, since not every loss in it can be seen."""
    if not own.beyond_git or own.authors.ran_no_command:
        return
    runs = list(filter(None, map(inputs.recorded, checkout.projects)))
    read = {path for run in runs for path in run.files}
    changed = _changed_data(checkout, own) - {path for run in runs for path in run.written}
    for place in own.now.ignored:
        inside = {path for path in changed if paths.is_within(path, place.rstrip("/"))}
        readers = layout.affected(checkout, own.change, [place]) if inside - read else []
        is_unchecked = any(project.name not in checked for project in readers)
        if is_unchecked or any(databases.is_one(f"{checkout.root}/{path}") for path in inside):
            yield place


def _changed_data(checkout: Checkout, own: OwnWork) -> set[str]:
    """What is gone has a notice of its own."""
    on_disk = ignored.files_in(checkout.root, own.now.ignored)
    return {
        path
        for path in map(paths.without_log_ending, own.beyond_git)
        if path in on_disk and not path.startswith(checkout.worktrees)
        if not overwritten_data.is_of_an_editor(path)
        if not paths.matches(path, checkout.settings.ignore)
    }


def _ignored_by_setting(checkout: Checkout, own: OwnWork, checked: Collection[str]) -> list[str]:
    """Compiled packages are everywhere and read no manual, so only other programs count here."""
    runs = (inputs.recorded(each) for each in checkout.projects if each.name not in checked)
    if not any(run and run.starts_other_programs for run in runs):
        return []
    return [path for path in own.change.paths if paths.matches(path, checkout.settings.ignore)]
