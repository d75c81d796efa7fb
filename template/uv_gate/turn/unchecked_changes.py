"""Name the changes that no check was seen to read, though compiled code or a program may do so.

To run the tests instead would make every question wait while a server writes its data.
"""

from collections.abc import Collection, Iterator

from uv_gate.base import paths
from uv_gate.base.finding import Finding, Severity
from uv_gate.git import ignored, stamps
from uv_gate.project import layout
from uv_gate.project.checkout import Checkout
from uv_gate.testrun import inputs
from uv_gate.turn import databases
from uv_gate.turn.own_work import OwnWork


def remarks(checkout: Checkout, own: OwnWork, checked: Collection[str]) -> list[Finding]:
    """`checked` names the projects whose checks ran."""
    if own.turn.scope:
        return []
    runs = {project.name: run for project in checkout.projects if (run := inputs.recorded(project))}
    data = _changed_data(checkout, own).difference(*(run.written for run in runs.values()))
    # Not every loss in a database can be seen, so it is named even after the checks.
    names = [path for path in sorted(data) if databases.is_one(f"{checkout.root}/{path}")]
    if checkout.settings.wants("tests"):
        unread = data.difference(names, *(run.files for run in runs.values()))
        names += _in_unchecked_projects(checkout, own, unread, checked)
        # Compiled packages are everywhere and read no manual, so only other programs count here.
        if any(run.starts_other_programs for name, run in runs.items() if name not in checked):
            ignore = checkout.settings.ignore
            names += (path for path in own.change.paths if paths.matches(path, ignore))
    return [Finding.remark("receipt", Severity.NOT_CHECKED, name) for name in names]


def _changed_data(checkout: Checkout, own: OwnWork) -> set[str]:
    """Return the changed files of which there is no copy. What is gone has its own notice."""
    if own.authors.ran_no_command:
        return set()
    earlier = own.change.before
    changed = {p for p in own.change.paths if p in earlier.files and not earlier.holds_content(p)}
    if own.beyond_git:
        on_disk = ignored.files_in(checkout.root, own.now.ignored)
        # Whoever only queries a database may leave an empty log.
        changed.update(
            paths.without_log_ending(path)
            for path in on_disk.keys() & own.beyond_git
            if stamps.size_in(on_disk[path]) or not path.endswith(paths.SQLITE_LOG)
        )
    return {
        path
        for path in changed
        if not path.startswith(checkout.worktrees) and not ignored.is_of_an_editor(path)
        if not paths.matches(path, checkout.settings.ignore)
    }


def _in_unchecked_projects(
    checkout: Checkout, own: OwnWork, unread: set[str], checked: Collection[str]
) -> Iterator[str]:
    """An ignored folder stands for the files in it."""
    for place in own.now.ignored:
        if any(paths.is_within(path, place.rstrip("/")) for path in unread):
            readers = layout.affected(checkout, own.change, [place])
            if any(project.name not in checked for project in readers):
                yield place
